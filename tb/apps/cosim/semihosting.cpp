#include "tb/apps/cosim/semihosting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

namespace cbar {
namespace {

enum Operation : std::uint32_t {
  kOpen = 0x01,
  kClose = 0x02,
  kWriteCharacter = 0x03,
  kWriteText = 0x04,
  kWrite = 0x05,
  kRead = 0x06,
  kReadCharacter = 0x07,
  kIsError = 0x08,
  kIsTerminal = 0x09,
  kSeek = 0x0a,
  kLength = 0x0c,
  kRemove = 0x0e,
  kRename = 0x0f,
  kClock = 0x10,
  kTime = 0x11,
  kErrno = 0x13,
  kCommandLine = 0x15,
  kHeapInfo = 0x16,
  kExit = 0x18,
  kExitWithStatus = 0x20,
  kElapsed = 0x30,
  kTickFrequency = 0x31,
};

constexpr std::array<std::uint32_t, 3> kCall = {0x01f01013, 0x00100073, 0x40705013};
constexpr std::array kModes = {"r", "r+", "w", "w+", "a", "a+"};  // Each is there twice: as text, and binary.
constexpr std::uint32_t kApplicationExit = 0x20026;
constexpr Cycle kCyclesPerSecond = 1'000'000'000;

struct BadPointer : std::runtime_error {
  using runtime_error::runtime_error;
};

bool is_console(const std::FILE* file) { return file == stdin || file == stdout || file == stderr; }

}  // namespace

bool Semihosting::is_call(std::uint32_t pc) const {
  return memory_.read<std::array<std::uint32_t, 3>>(pc - 4) == kCall;
}

std::uint32_t Semihosting::call(std::uint32_t operation, std::uint32_t parameter, Cycle now) {
  try {
    errno = 0;
    const std::int64_t result = serve(operation, parameter, now);
    if (result < 0) error_ = errno;
    return result;
  } catch (const BadPointer& bad) {
    end_.finish({RunStatus::kFault, "firmware_trap", fmt::format("semihosting call {:#x} {}", operation, bad.what())});
    return 0;
  }
}

// The time is the simulation's, so that runs repeat. No call starts a program on the host.
std::int64_t Semihosting::serve(std::uint32_t operation, std::uint32_t parameter, Cycle now) {
  switch (operation) {
    case kOpen:
      return open(text(parameter, 0, 2), word(parameter, 1));
    case kClose:
    case kWrite:
    case kRead:
    case kIsTerminal:
    case kSeek:
    case kLength:
      return serve_file(operation, parameter);
    case kWriteCharacter:
      return std::putchar(bytes(parameter, 1)[0]);
    case kWriteText:
      while (const std::uint8_t character = bytes(parameter++, 1)[0]) std::putchar(character);
      return 0;
    case kReadCharacter:
      return std::getchar();
    case kIsError:
      return static_cast<std::int32_t>(word(parameter, 0)) < 0;
    case kRemove:
      return std::remove(text(parameter, 0, 1).c_str());
    case kRename:
      return std::rename(text(parameter, 0, 1).c_str(), text(parameter, 2, 3).c_str());
    case kClock:
      return now / (kCyclesPerSecond / 100);
    case kTime:
      return now / kCyclesPerSecond;
    case kErrno:
      return error_;
    case kCommandLine:  // It is empty.
      std::ranges::fill(bytes(word(parameter, 0), 1), 0);
      std::ranges::fill(bytes(parameter + 4, 4), 0);
      return 0;
    case kHeapInfo:  // Zeros leave the heap and the stack to the linker script.
      std::ranges::fill(bytes(word(parameter, 0), 16), 0);
      return 0;
    case kExit:
      return exit(parameter, 0);
    case kExitWithStatus:
      return exit(word(parameter, 0), static_cast<std::int32_t>(word(parameter, 1)));
    case kElapsed:
      std::memcpy(bytes(parameter, sizeof now).data(), &now, sizeof now);
      return 0;
    case kTickFrequency:
      return kCyclesPerSecond;
  }
  errno = ENOSYS;
  return -1;
}

// A read or a write returns the number of bytes that it has left undone.
std::int64_t Semihosting::serve_file(std::uint32_t operation, std::uint32_t parameter) {
  const auto found = files_.find(word(parameter, 0));
  if (found == files_.end()) {
    errno = error_ = EBADF;
    return operation == kRead || operation == kWrite ? std::int64_t{word(parameter, 2)} : -1;
  }
  std::FILE* file = found->second.get();
  if (operation == kClose) return files_.erase(found->first) - 1;
  if (operation == kIsTerminal) return is_console(file);
  if (operation == kSeek) return std::fseek(file, word(parameter, 1), SEEK_SET);
  if (operation == kLength) {
    const long position = std::ftell(file);
    const long length = !is_console(file) && std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1;
    return length >= 0 && std::fseek(file, position, SEEK_SET) == 0 ? length : -1;
  }
  const std::span<std::uint8_t> data = bytes(word(parameter, 1), word(parameter, 2));
  if (data.empty()) return 0;
  const std::size_t done = operation == kRead ? std::fread(data.data(), 1, data.size(), file)
                                              : std::fwrite(data.data(), 1, data.size(), file);
  if (done < data.size()) error_ = errno;
  return data.size() - done;
}

std::int64_t Semihosting::open(const std::string& name, std::uint32_t mode) {
  errno = EINVAL;
  if (mode / 2 >= kModes.size()) return -1;
  File file(nullptr, [](std::FILE* own) { return is_console(own) ? 0 : std::fclose(own); });
  if (name == ":tt") {
    file.reset(std::array{stdin, stdout, stderr}[mode / 4]);
  } else if (name == ":semihosting-features") {
    if (mode < 2) file.reset(fmemopen(features_.data(), features_.size(), "r"));
  } else {
    file.reset(std::fopen(name.c_str(), kModes[mode / 2]));
    if (file) std::setbuf(file.get(), nullptr);  // The firmware's library has buffers of its own.
  }
  if (!file) return -1;
  std::uint32_t handle = 1;
  while (files_.contains(handle)) ++handle;
  files_.emplace(handle, std::move(file));
  return handle;
}

std::int64_t Semihosting::exit(std::uint32_t reason, std::int32_t status) {
  end_.exit(reason == kApplicationExit || status != 0 ? status : 1);
  return 0;
}

std::span<std::uint8_t> Semihosting::bytes(std::uint32_t address, std::uint32_t count) const {
  const std::span<std::uint8_t> rest = memory_.from(address);
  if (rest.size() < count) throw BadPointer(fmt::format("needs {} bytes at {:#010x}, outside memory", count, address));
  return rest.first(count);
}

std::uint32_t Semihosting::word(std::uint32_t block, unsigned number) const {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes(block + number * sizeof value, sizeof value).data(), sizeof value);
  return value;
}

std::string Semihosting::text(std::uint32_t block, unsigned number, unsigned length_number) const {
  const std::span<std::uint8_t> name = bytes(word(block, number), word(block, length_number));
  return {name.begin(), name.end()};
}

}  // namespace cbar
