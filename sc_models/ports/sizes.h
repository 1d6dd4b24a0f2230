// The sizes of the barrier hardware: those that are settings, and those that the ports fix.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sc_models/ports/ids.h"
#include "sc_models/ports/opcodes.h"

namespace cbar {

inline constexpr unsigned kNamedBarriers = 16;
inline constexpr unsigned kMaxRanks = 16;
inline constexpr unsigned kMaxLinks = 16;
inline constexpr unsigned kMaxLanes = 64;
inline constexpr unsigned kMaxWarps = 64;
inline constexpr unsigned kMaxSlots = 32;
inline constexpr unsigned kMaxLinkStages = 15;
inline constexpr unsigned kMaxQueueDepth = 4;

inline constexpr unsigned kTagBits = 24;
inline constexpr unsigned kAddressBits = 18;
inline constexpr unsigned kCountBits = 24;    // Operation::count and Operation::value.
inline constexpr unsigned kIdBits = 8;        // Operation::id and Operation::rank.
inline constexpr unsigned kSyncKindBits = 5;  // Of the id, for a collective.

// Fits an operand into a field of a port, so that a value that is too large stays too large.
constexpr std::uint32_t saturate(std::uint64_t value, unsigned bits) {
  return static_cast<std::uint32_t>(std::min(value, low_bits(bits)));
}

// What a build may leave out or make smaller. docs/interfaces.md says what each changes.
struct HardwareOptions {
  bool mbarriers = true;
  bool warp_sync = true;
  bool groups = true;                     // The group barrier and the two queries.
  bool contexts = true;                   // Save and restore.
  bool snapshots = true;                  // Probes, and the registers that show their replies.
  bool input_queues = true;               // Without them, the interconnect grants one link at a time.
  unsigned queue_depth = kMaxQueueDepth;  // Of a unit's up, memory and mbarrier queues: 2 or 4.
  unsigned sync_masks = kMaxLanes;        // Different masks that the lanes of a warp may wait under: 2 to 64.

  constexpr bool has(Opcode opcode) const {
    return (mbarriers || !is_mbarrier(opcode)) && (warp_sync || !is_warp_sync(opcode)) &&
           (groups || !needs_groups(opcode));
  }
  constexpr bool operator==(const HardwareOptions&) const = default;
};

// The options by the names that users know them by.
struct OptionSwitch {
  const char* name;
  bool HardwareOptions::*member;
};

inline constexpr std::array kOptionSwitches = {OptionSwitch{"mbarriers", &HardwareOptions::mbarriers},
                                               OptionSwitch{"warp_sync", &HardwareOptions::warp_sync},
                                               OptionSwitch{"groups", &HardwareOptions::groups},
                                               OptionSwitch{"contexts", &HardwareOptions::contexts},
                                               OptionSwitch{"snapshots", &HardwareOptions::snapshots},
                                               OptionSwitch{"input_queues", &HardwareOptions::input_queues}};

// The register stages on each link of an interconnect, in one direction: a hex digit each, link 0 lowest.
struct LinkStages {
  std::uint64_t digits = 0;

  constexpr unsigned operator[](unsigned link) const { return digits >> 4 * link & kMaxLinkStages; }
  constexpr void set(unsigned link, unsigned stages) { digits ^= std::uint64_t{(*this)[link] ^ stages} << 4 * link; }
  constexpr bool operator==(const LinkStages&) const = default;
};

struct HardwareSizes {
  unsigned sms = 16;
  unsigned links = 16;        // SMs on one interconnect. SM s is link s % links of interconnect s / links.
  unsigned lanes = 32;        // In a warp.
  unsigned warps = 64;        // In an SM.
  unsigned slots = 32;        // Blocks in an SM.
  unsigned block_warps = 32;  // In the largest block.
  HardwareOptions options{};
  LinkStages up_stages{};  // From a unit to the interconnect.
  LinkStages down_stages{};

  constexpr bool has_stages(unsigned link) const { return up_stages[link] != 0 || down_stages[link] != 0; }
  constexpr unsigned interconnects() const { return (sms + links - 1) / links; }
  constexpr unsigned clusters() const { return links * slots; }  // Entries in one interconnect.
  constexpr LaneMask all_lanes() const { return low_bits(lanes); }
  constexpr bool operator==(const HardwareSizes&) const = default;
};

}  // namespace cbar
