// The barrier state of one block, in a form that does not depend on where the block is or on which engine holds it.
// A field that has no meaning at the moment is zero, so equal states compare equal.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "sc_models/ports/sizes.h"
#include "sc_models/ports/transactions.h"

namespace cbar {

enum class Reduction : std::uint8_t { kNone, kPopc, kAnd, kOr };

// One round of a named barrier. It is open while `arrivals` is not zero.
struct NamedState {
  std::uint8_t target = 0;  // In warps; zero stands for all live warps.
  std::uint8_t arrivals = 0;
  Reduction reduction{};
  bool aligned = false;   // Of the first arrival.
  std::uint16_t sum = 0;  // Lanes that voted true; for kAnd, false.
  Tag tag = 0;            // Of the first arrival.
  WarpMask seen = 0;      // The warps that have arrived, numbered within the block.

  bool operator==(const NamedState&) const = default;
};

// Lanes that wait for the rest of their warp, and the operation that they came with.
struct GatherState {
  LaneMask lanes = 0;
  LaneMask votes = 0;
  Opcode opcode{};
  BarrierId id{};
  std::uint8_t target = 0;
  bool aligned = false;
  Tag tag = 0;

  bool operator==(const GatherState&) const = default;
};

// Lanes that wait in a warp sync under one mask and of one kind.
struct SyncState {
  LaneMask mask = 0;
  LaneMask lanes = 0;
  std::uint8_t kind = 0;  // The id of a kCollective; zero for kWarpSync.

  bool meets(const SyncState& other) const { return mask == other.mask && kind == other.kind; }
  bool operator==(const SyncState&) const = default;
};

// Whether lanes that come with `mask` would make more than `limit` different masks pending in a warp.
inline bool exceeds_masks(const std::vector<SyncState>& pending, LaneMask mask, unsigned limit) {
  if (pending.size() < limit || std::ranges::find(pending, mask, &SyncState::mask) != pending.end()) return false;
  const auto is_first_of_its_mask = [&](const SyncState& sync) {
    return &*std::ranges::find(pending, sync.mask, &SyncState::mask) == &sync;
  };
  return std::ranges::count_if(pending, is_first_of_its_mask) >= limit;
}

// Lanes that are suspended in a try_wait.
struct ParkState {
  LaneMask lanes = 0;
  std::uint32_t address = 0;
  std::uint32_t remaining = 0;  // Cycles to the time-out.
  bool passed = false;          // The phase has ended, and the lanes are about to be woken.

  bool operator==(const ParkState&) const = default;
};

struct WarpState {
  LaneMask live = 0;
  bool named_wait = false;
  BarrierId wait_id{};
  bool arrived = false;    // In the cluster round that is open.
  bool owes_wait = false;  // Has arrived, in this round or the one before, and its wait has not returned.
  bool cluster_wait = false;
  bool group_wait = false;
  GatherState gather;
  ParkState park;
  std::vector<SyncState> syncs;  // In the order of their lowest lanes.

  bool operator==(const WarpState&) const = default;
};

struct BlockState {
  std::uint16_t rounds = 0;  // Cluster rounds that have ended, modulo 2^16.
  std::array<NamedState, kNamedBarriers> named{};
  std::vector<WarpState> warps;

  bool phase() const { return (rounds & 1) != 0; }
  bool operator==(const BlockState&) const = default;
};

// What a slot holds. For a free slot everything is zero or empty.
struct SlotState {
  bool occupied = false;
  bool frozen = false;
  BlockPlace place;
  BlockState block;

  bool operator==(const SlotState&) const = default;
};

}  // namespace cbar
