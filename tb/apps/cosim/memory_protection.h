// The hart's physical memory protection. With machine mode alone, only an entry that is locked forbids anything.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace cbar {

class MemoryProtection {
 public:
  static constexpr unsigned kEntries = 16;
  static constexpr std::uint8_t kRead = 1, kWrite = 2, kExecute = 4;

  std::uint8_t config(unsigned entry) const { return configs_[entry]; }
  std::uint32_t address(unsigned entry) const { return addresses_[entry]; }
  bool enforced() const { return enforced_; }

  void set_config(unsigned entry, std::uint8_t value) {
    if (locked(entry)) return;
    configs_[entry] = value & (kLocked | kMode | kExecute | ((value & kRead) != 0 ? kRead | kWrite : 0));
    enforced_ |= locked(entry);
  }

  void set_address(unsigned entry, std::uint32_t value) {
    const bool bounds_a_locked_range = entry + 1 < kEntries && locked(entry + 1) && mode(entry + 1) == kTopOfRange;
    if (!locked(entry) && !bounds_a_locked_range) addresses_[entry] = value;
  }

  // The lowest entry that has any of the bytes decides, and it must have them all.
  bool allows(std::uint64_t first, unsigned bytes, std::uint8_t rights) const {
    for (unsigned entry = 0; entry < kEntries; ++entry) {
      const auto [begin, end] = range(entry);
      if (std::max(first, begin) >= std::min(first + bytes, end)) continue;
      return first >= begin && first + bytes <= end && (!locked(entry) || (configs_[entry] & rights) == rights);
    }
    return true;
  }

 private:
  static constexpr std::uint8_t kLocked = 0x80, kMode = 0x18, kTopOfRange = 0x08, kFourBytes = 0x10;

  bool locked(unsigned entry) const { return (configs_[entry] & kLocked) != 0; }
  std::uint8_t mode(unsigned entry) const { return configs_[entry] & kMode; }

  std::pair<std::uint64_t, std::uint64_t> range(unsigned entry) const {
    const std::uint64_t word = addresses_[entry];
    if (mode(entry) == 0) return {};
    if (mode(entry) == kTopOfRange) return {entry > 0 ? std::uint64_t{addresses_[entry - 1]} * 4 : 0, word * 4};
    const std::uint64_t size_bits = mode(entry) == kFourBytes ? 0 : word ^ (word + 1);
    return {(word & ~size_bits) * 4, ((word | size_bits) + 1) * 4};
  }

  std::array<std::uint8_t, kEntries> configs_{};
  std::array<std::uint32_t, kEntries> addresses_{};
  bool enforced_ = false;
};

}  // namespace cbar
