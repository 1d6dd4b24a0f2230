#include "tb/harness/runtime/allocations.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "tb/harness/runtime/device_properties.h"
#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

constexpr std::uint64_t kGap = 1 << 20;

}  // namespace

Allocations::Allocations(GlobalMemory& memory)
    : memory_(&memory), file_(memfd_create("cbar", MFD_CLOEXEC), "memfd_create") {
  checked(ftruncate(file_.number(), kLastAddress), "cannot size the memory that the program shares");
}

Allocations::~Allocations() {
  for (const auto& [address, bytes] : shared_) munmap(bytes.data(), bytes.size());
}

std::string Allocations::shared_file() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.number()); }

std::uint64_t Allocations::allocate(std::uint64_t bytes, MemoryKind kind) try {
  require(bytes != 0);
  require(bytes <= kDeviceBytes - used_bytes_, Error::kOutOfMemory);
  const std::uint64_t address = memory_->allocate(fmt::format("allocation {}", ++count_), bytes, kGap).address;
  require(is_device_address(address + bytes), Error::kOutOfMemory);
  if (kind != MemoryKind::kDevice) share(address, bytes, {});
  kinds_[address] = kind;
  used_bytes_ += bytes;
  return address;
} catch (const std::bad_alloc&) {
  throw Refusal{Error::kOutOfMemory};
}

void Allocations::share(std::uint64_t address, std::uint64_t bytes, std::span<const std::uint8_t> contents) {
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), static_cast<off_t>(address));
  require(mapped != MAP_FAILED, Error::kOutOfMemory);
  const std::span shared = shared_[address] = {static_cast<std::uint8_t*>(mapped), bytes};
  std::ranges::copy(contents, shared.begin());
  memory_->rebind(address, shared.data());
}

void Allocations::make_managed(std::uint64_t variable) {
  const std::span<const std::uint8_t> bytes = memory_->at_or_below(variable)->bytes;
  if (!shared_.contains(variable)) share(variable, bytes.size(), bytes);
}

void Allocations::free(std::uint64_t address) {
  require(kinds_.erase(address) != 0);
  used_bytes_ -= find(address).bytes;
  memory_->free(address);
  if (const auto shared = shared_.extract(address)) {
    madvise(shared.mapped().data(), shared.mapped().size(), MADV_REMOVE);
    munmap(shared.mapped().data(), shared.mapped().size());
  }
}

Allocations::Allocation Allocations::find(std::uint64_t address) const {
  require(memory_->find(address, 1) != nullptr);
  const GlobalBuffer& buffer = *memory_->at_or_below(address);
  const auto kind = kinds_.find(buffer.address);
  const MemoryKind of_variable = shared_.contains(buffer.address) ? MemoryKind::kManaged : MemoryKind::kDevice;
  return {buffer.address, buffer.bytes.size(), kind != kinds_.end() ? kind->second : of_variable};
}

std::uint8_t* Allocations::host(Lines lines, Extent extent) const {
  require(extent.width <= kDeviceBytes && (lines.pitch == 0 || extent.height - 1 <= kDeviceBytes / lines.pitch));
  std::uint8_t* const first = memory_->find(lines.address, (extent.height - 1) * lines.pitch + extent.width);
  require(first != nullptr);
  return first;
}

}  // namespace cbar::cuda
