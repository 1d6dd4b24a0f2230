// The memory that the processor reaches without the bus.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

namespace cbar {

class PlainMemory {
 public:
  struct Region {
    std::uint32_t base = 0;
    std::span<std::uint8_t> bytes;
  };

  void add(Region region) { regions_.push_back(region); }
  const std::vector<Region>& regions() const { return regions_; }

  // From an address to the end of its region; empty if it is in none.
  std::span<std::uint8_t> from(std::uint32_t address) const {
    for (const Region& region : regions_) {
      if (address - region.base < region.bytes.size()) return region.bytes.subspan(address - region.base);
    }
    return {};
  }

  template <class Value>
  std::optional<Value> read(std::uint32_t address) const {
    const std::span<std::uint8_t> bytes = from(address);
    Value value{};
    if (bytes.size() < sizeof value) return std::nullopt;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  template <class Value>
  bool write(std::uint32_t address, const Value& value) const {
    const std::span<std::uint8_t> bytes = from(address);
    if (bytes.size() >= sizeof value) std::memcpy(bytes.data(), &value, sizeof value);
    return bytes.size() >= sizeof value;
  }

 private:
  std::vector<Region> regions_;
};

}  // namespace cbar
