// The sizes of the barrier hardware: those that are settings, and those that the ports fix.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sc_models/ports/ids.h"

namespace cbar {

inline constexpr unsigned kNamedBarriers = 16;
inline constexpr unsigned kMaxRanks = 16;
inline constexpr unsigned kMaxLinks = 16;
inline constexpr unsigned kMaxLanes = 64;
inline constexpr unsigned kMaxWarps = 64;
inline constexpr unsigned kMaxSlots = 32;

inline constexpr unsigned kTagBits = 24;
inline constexpr unsigned kAddressBits = 18;
inline constexpr unsigned kCountBits = 24;    // Operation::count and Operation::value.
inline constexpr unsigned kIdBits = 8;        // Operation::id and Operation::rank.
inline constexpr unsigned kSyncKindBits = 5;  // Of the id, for a collective.

// Fits an operand into a field of a port, so that a value that is too large stays too large.
constexpr std::uint32_t saturate(std::uint64_t value, unsigned bits) {
  return static_cast<std::uint32_t>(std::min(value, low_bits(bits)));
}

struct HardwareSizes {
  unsigned sms = 16;
  unsigned links = 16;        // SMs on one interconnect. SM s is link s % links of interconnect s / links.
  unsigned lanes = 32;        // In a warp.
  unsigned warps = 64;        // In an SM.
  unsigned slots = 32;        // Blocks in an SM.
  unsigned block_warps = 32;  // In the largest block.

  constexpr unsigned interconnects() const { return (sms + links - 1) / links; }
  constexpr unsigned clusters() const { return links * slots; }  // Entries in one interconnect.
  constexpr LaneMask all_lanes() const { return low_bits(lanes); }
  constexpr bool operator==(const HardwareSizes&) const = default;
};

}  // namespace cbar
