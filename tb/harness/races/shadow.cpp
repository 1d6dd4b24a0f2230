#include "tb/harness/races/shadow.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace cbar {
namespace {

static_assert(sizeof(Access) == 64);

unsigned highest_byte(ByteMask bytes) {
  const auto high = static_cast<std::uint64_t>(bytes >> 64);
  return high != 0 ? 63 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(bytes)) - 1;
}

// Of two that agree in this, the later races with all that the earlier would.
auto pattern_of(const Access& a) {
  return std::tuple(a.bytes, a.block, a.agent, a.lanes, a.origin, a.stride, a.use, a.scope, bool{a.strong},
                    bool{a.observes}, bool{a.joint});
}

std::uint64_t hash_of(const Access& access) {
  constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  const std::uint64_t who = access.block << 40 ^ std::uint64_t{access.agent} << 32 ^ access.lanes;
  return (who * kMultiplier + lowest_byte(access.bytes)) * kMultiplier;
}

}  // namespace

unsigned lowest_byte(ByteMask bytes) {
  const auto low = static_cast<std::uint64_t>(bytes);
  return low != 0 ? lowest_bit(low) : 64 + lowest_bit(static_cast<std::uint64_t>(bytes >> 64));
}

ByteMask Access::bytes_of(unsigned lane) const {
  return stride == 0 ? bytes : bytes & byte_range(origin + static_cast<int>(lane) * stride, size);
}

std::uint32_t Access::lanes_at(ByteMask some) const {
  if (stride == 0) return lanes;
  const auto lane_at = [this](int byte) { return (byte - origin - (stride < 0 ? size - 1 : 0)) / stride; };
  const auto [first, last] = std::minmax({lane_at(lowest_byte(some)), lane_at(highest_byte(some))});
  return lanes & low_bits(last + 1) & ~low_bits(first);
}

void Shadow::turn_to(std::uint64_t page_number) {
  page_number_ = page_number;
  page_ = &pages_[page_number];
}

void Shadow::clear() { *this = Shadow(depth_); }

// Runs when the list is full, and leaves room for half as many again, so that an access costs a constant time.
void Shadow::compact(ShadowLine& line, std::vector<Access>& list) const {
  constexpr unsigned kHashBits = 9;
  std::array<std::uint16_t, 1U << kHashBits> distances{};  // From the end, of an access that is kept.
  auto kept = list.end();
  ByteMask covered = 0;
  for (auto access = list.end(); access != list.begin();) {
    std::uint16_t& alike = distances[hash_of(*--access) >> (64 - kHashBits)];
    if (alike != 0 && pattern_of(*(list.end() - alike)) == pattern_of(*access)) continue;
    if (static_cast<std::size_t>(list.end() - kept) >= depth_ && (access->bytes & ~covered) == 0) {
      line.lost_same_value |= access->same_value;
      continue;
    }
    covered |= access->bytes;
    *--kept = *access;
    alike = list.end() - kept;
  }
  list.erase(list.begin(), kept);
  if (list.size() * 3 > list.capacity() * 2) list.reserve(list.size() * 2);
}

}  // namespace cbar
