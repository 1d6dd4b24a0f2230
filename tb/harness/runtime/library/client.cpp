#include "tb/harness/runtime/library/client.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "tb/harness/runtime/fat_binary.h"
#include "tb/harness/runtime/library/graph.h"

namespace cbar::cuda {
namespace {

// Its handlers at exit would only ask for the device again.
[[noreturn]] void end_process() {
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

const char* variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value != nullptr) return value;
  std::fputs("error: this program has loaded cbar's CUDA library; start it with cbar exec, and keep its environment\n",
             stderr);
  end_process();
}

int connect_to_device() {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(variable(kSocketVariable)).copy(address.sun_path, sizeof address.sun_path - 1);
  const int number = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(number, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) end_process();
  return number;
}

char* pointer_to(std::uint64_t address) { return std::bit_cast<char*>(address); }

Error wait_unless_in(std::optional<Stream> stream, Error error) {
  return error != Error::kSuccess || stream ? error : ask(Synchronize{Stream{}});
}

using enum Error;

}  // namespace

Reply call(const Request& request, std::string_view data) {
  static const int socket = connect_to_device();
  static std::mutex turn;
  const std::lock_guard lock(turn);
  std::optional<Reply> reply = send_request(socket, request, data) ? receive_reply(socket) : std::nullopt;
  if (!reply) end_process();
  if (!reply->printed.empty()) {
    std::fwrite(reply->printed.data(), 1, reply->printed.size(), stdout);
    std::fflush(stdout);
  }
  return *std::move(reply);
}

void refuse(std::string_view message) {
  call(Refuse{}, message);
  end_process();
}

Error map_shared(std::uint64_t address, std::size_t bytes) {
  static const int file = open(variable(kMemoryVariable), O_RDWR | O_CLOEXEC);
  const void* const mapped = mmap(pointer_to(address), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
                                  file, static_cast<off_t>(address));
  return require_that(mapped == pointer_to(address), kOutOfMemory);
}

Error allocate(std::uint64_t* address, std::size_t bytes, MemoryKind kind) {
  const Error error = give_value(address, call(Allocate{bytes, kind}));
  return error != kSuccess || kind == MemoryKind::kDevice ? error : map_shared(*address, bytes);
}

Error allocate_lines(std::uint64_t* address, std::size_t* pitch, Extent extent) {
  constexpr std::size_t kAlignment = 512;
  if (give(pitch, (extent.width + kAlignment - 1) / kAlignment * kAlignment) != kSuccess) return kInvalidValue;
  std::size_t bytes = 0;
  return __builtin_mul_overflow(*pitch, extent.height, &bytes) ? kOutOfMemory
                                                               : allocate(address, bytes, MemoryKind::kDevice);
}

Error release(std::uint64_t address, std::optional<Stream> stream) {
  if (address == 0) return kSuccess;
  const Reply freed = call(Free{address, stream});
  if (freed.error == kSuccess && static_cast<MemoryKind>(freed.values[1]) != MemoryKind::kDevice)
    munmap(pointer_to(address), freed.values[0]);
  return freed.error;
}

Error find_mapped(std::uint64_t* address, std::uint64_t host) {
  if (!is_device_address(host))
    refuse("a kernel cannot reach memory from cudaHostRegister under cbar; allocate it with cudaHostAlloc");
  return give(address, host);
}

Error copy(Lines to, Lines from, Extent extent, std::optional<Stream> stream) {
  if (extent.width == 0 || extent.height == 0) return kSuccess;
  if (to.address == 0 || from.address == 0) return kInvalidValue;
  const Stream queue = stream.value_or(Stream{});
  const bool from_device = is_device_address(from.address);
  if (stream && !(from_device && is_device_address(to.address)) && call(DescribeStream{queue}).values[2] != 0) {
    return capture_on_host(queue, [=](Stream in) { return copy(to, from, extent, in); });
  }
  if (is_device_address(to.address)) {
    if (from_device) return wait_unless_in(stream, ask(Copy{queue, to, from, extent}));
    const std::string_view lines(pointer_to(from.address), (extent.height - 1) * from.pitch + extent.width);
    // A size that is wrong for the device may be too much to read from the host.
    const Reply room = call(FindAllocation{to.address});
    if (room.error != kSuccess) return room.error;
    if (room.values[1] / extent.height < extent.width) return kInvalidValue;
    return wait_unless_in(stream, call(Copy{queue, to, {0, from.pitch}, extent}, lines).error);
  }
  const Reply reply = from_device ? call(Read{queue, from, extent}) : call(Synchronize{queue});
  if (from_device) from = {address_of(reply.data.data()), extent.width};
  for (std::uint64_t line = 0; line < extent.height && reply.error == kSuccess; ++line) {
    std::memmove(pointer_to(to.address + line * to.pitch), pointer_to(from.address + line * from.pitch), extent.width);
  }
  return reply.error;
}

Error fill(Lines to, std::string_view pattern, Extent extent, std::optional<Stream> stream) {
  if (extent.width == 0 || extent.height == 0) return kSuccess;
  if (to.address % pattern.size() != 0) return kInvalidValue;
  return wait_unless_in(stream, call(Fill{stream.value_or(Stream{}), to, extent}, pattern).error);
}

Error read_file(std::string& contents, const char* path) {
  if (path == nullptr) return kInvalidValue;
  struct stat status = {};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return kFileNotFound;  // A device may never end.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "rbe"), std::fclose);
  contents.resize(status.st_size);
  return require_that(file && std::fread(contents.data(), 1, contents.size(), file.get()) == contents.size(),
                      kFileNotFound);
}

Error load_module(Module* module, const void* image) {
  struct Wrapper {
    std::uint32_t magic;
    std::uint32_t version;
    const void* image;
  };
  constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
  if (image == nullptr) return kInvalidValue;
  std::string_view bytes = static_cast<const char*>(image);
  if (bytes.starts_with(kWrapperMagic)) return load_module(module, static_cast<const Wrapper*>(image)->image);
  if (bytes.starts_with(bytes_of(FatBinaryHeader::kMagic))) {
    const auto header = value_in<FatBinaryHeader>({bytes.data(), sizeof(FatBinaryHeader)});
    bytes = {bytes.data(), header.header_bytes + header.entry_bytes};
  } else if (bytes.starts_with(ELFMAG)) {
    // A cubin ends in its two tables.
    const auto header = value_in<Elf64_Ehdr>({bytes.data(), sizeof(Elf64_Ehdr)});
    bytes = {bytes.data(), std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                    header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
  }
  return give_value(module, call(LoadModule{}, bytes));
}

// The others are hints, or let a kernel start early, which it need not.
Launch with_attributes(Launch launch, std::span<const LaunchAttribute> attributes) {
  enum { kCooperative = 2, kCluster = 4, kProgrammaticEvent = 7, kPriority = 8, kCompletionEvent = 12 };
  for (const LaunchAttribute& attribute : attributes) {
    const std::string_view value = bytes_of(attribute.value);
    if (attribute.id == kCooperative) launch.cooperative = value_in<int>(value) != 0;
    if (attribute.id == kCluster) launch.cluster = value_in<Dim3>(value);
    if (attribute.id == kPriority) launch.priority = value_in<int>(value);
    if (attribute.id == kProgrammaticEvent || attribute.id == kCompletionEvent)
      refuse("cbar lacks the launch attributes that record an event; use cudaEventRecord");
  }
  return launch;
}

Error pack_parameters(std::string& parameters, Kernel kernel, void** arguments, void** extra) {
  constexpr std::uint64_t kBuffer = 1;
  constexpr std::uint64_t kBufferSize = 2;
  const Reply slots = call(GetParameters{kernel});
  if (slots.error != kSuccess) return slots.error;
  parameters.assign(slots.values[0], '\0');
  const char* buffer = nullptr;
  std::size_t buffer_bytes = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    if (address_of(extra[0]) == kBuffer) buffer = static_cast<const char*>(extra[1]);
    if (address_of(extra[0]) == kBufferSize) buffer_bytes = *static_cast<const std::size_t*>(extra[1]);
  }
  for (std::size_t at = 0; at < slots.data.size(); at += sizeof(ParameterSlot)) {
    const auto [offset, bytes] = value_in<ParameterSlot>(slots.data, at);
    if (arguments == nullptr && (buffer == nullptr || offset + bytes > buffer_bytes)) return kInvalidValue;
    std::memcpy(&parameters[offset], arguments != nullptr ? *arguments++ : buffer + offset, bytes);
  }
  return kSuccess;
}

Error launch(const Launch& launch, void** arguments, void** extra) {
  std::string parameters;
  const Error error = pack_parameters(parameters, launch.kernel, arguments, extra);
  return error != kSuccess ? error : call(launch, parameters).error;
}

}  // namespace cbar::cuda
