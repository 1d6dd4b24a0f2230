// The names of SMs, slots, warps and clusters as types that cannot be swapped, and sets of them as bit masks.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace cbar {

enum class SmId : std::uint16_t {};
enum class SlotId : std::uint8_t {};      // A block's number in its SM.
enum class WarpId : std::uint8_t {};      // A warp's number in its SM, not in its block.
enum class BarrierId : std::uint8_t {};   // A named barrier of a block.
enum class ClusterId : std::uint16_t {};  // A cluster's entry in its interconnect.
enum class Rank : std::uint8_t {};        // A block's number in its cluster.

// The number behind an id or an enumerator.
template <class Id>
requires std::is_enum_v<Id>
constexpr unsigned index(Id id) { return static_cast<unsigned>(id); }

using LaneMask = std::uint64_t;
using WarpMask = std::uint64_t;
using SlotMask = std::uint32_t;
using RankMask = std::uint16_t;
using Tag = std::uint32_t;  // Names the instruction that an operation came from. The hardware only compares it.
using Cycle = std::uint64_t;

inline constexpr Cycle kNever = std::numeric_limits<Cycle>::max();

constexpr std::uint64_t bit(unsigned position) { return std::uint64_t{1} << position; }

template <class Id>
requires std::is_enum_v<Id>
constexpr std::uint64_t bit(Id id) { return bit(index(id)); }

constexpr std::uint64_t low_bits(unsigned count) { return count >= 64 ? ~std::uint64_t{0} : bit(count) - 1; }
constexpr unsigned lowest_bit(std::uint64_t mask) { return std::countr_zero(mask); }
constexpr bool is_subset(std::uint64_t part, std::uint64_t whole) { return (part & ~whole) == 0; }

// The positions of a mask's set bits, lowest first: `for (WarpId warp : Members<WarpId>(mask))`.
template <class Id = unsigned>
class Members {
 public:
  constexpr explicit Members(std::uint64_t mask) : mask_(mask) {}

  constexpr Members begin() const { return *this; }
  constexpr Members end() const { return Members(0); }
  constexpr Id operator*() const { return static_cast<Id>(lowest_bit(mask_)); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const Members&) const = default;

 private:
  std::uint64_t mask_;
};

}  // namespace cbar
