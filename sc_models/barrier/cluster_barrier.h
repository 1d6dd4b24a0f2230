// A unit's share of the cluster and group barriers. It counts each block's warps, so that the block reports once a
// round, and remembers for each warp whether it is between its arrive and its wait.
#pragma once

#include <array>

#include "sc_models/barrier/step_types.h"
#include "sc_models/ports/probes.h"

namespace cbar {

// What the interconnect needs to know about a block.
struct BlockStanding {
  bool arrived = false;
  bool group_arrived = false;
  bool exited = false;

  bool any() const { return arrived || group_arrived || exited; }

  // What has become true since `before`.
  BlockStanding since(const BlockStanding& before) const {
    return {arrived && !before.arrived, group_arrived && !before.group_arrived, exited && !before.exited};
  }
};

class ClusterBarrier {
 public:
  WarpMask waiting() const { return cluster_wait_ | group_wait_; }
  SlotMask begun() const { return begun_; }
  bool phase(SlotId slot) const { return (rounds_[index(slot)] & 1) != 0; }

  // Whether the warp's wait would return at once.
  bool round_is_over(WarpId warp) const { return has_member(owes_wait_ & ~arrived_, warp); }

  BlockStanding standing(const BlockView& block) const {
    return {.arrived = (arrived_ & block.warps) != 0 && is_subset(block.live, arrived_),
            .group_arrived = block.live != 0 && is_subset(block.live, group_wait_),
            .exited = block.live == 0};
  }

  Finding check_alternation(const Operation& op) const {
    const bool owes_wait = has_member(owes_wait_, op.warp);
    if (op.opcode == Opcode::kClusterArrive && owes_wait) return FaultKind::kDoubleArrive;
    if (op.opcode == Opcode::kClusterWait && !owes_wait) return FaultKind::kWaitWithoutArrive;
    return {};
  }

  // A warp whose live lanes have all gathered. Returns whether it goes on.
  bool arrive(SlotId slot, WarpId warp, Opcode opcode) {
    if (opcode == Opcode::kClusterArrive) {
      arrived_ |= bit(warp);
      owes_wait_ |= bit(warp);
      set_member(begun_, slot, !phase(slot));
      return true;
    }
    if (opcode == Opcode::kGroupSync) {
      group_wait_ |= bit(warp);
      return false;
    }
    const bool late = round_is_over(warp);
    set_member(owes_wait_, warp, !late);
    set_member(cluster_wait_, warp, !late);
    return late;
  }

  // The two halves of a release. Each returns the warps to wake.
  WarpMask open_cluster(const BlockView& block) {
    const WarpMask woken = cluster_wait_ & block.warps;
    ++rounds_[index(block.slot)];
    arrived_ &= ~block.warps;
    cluster_wait_ &= ~woken;
    owes_wait_ &= ~woken;
    return woken;
  }

  WarpMask open_group(const BlockView& block) {
    const WarpMask woken = group_wait_ & block.warps;
    group_wait_ &= ~woken;
    return woken;
  }

  // Makes the slot's `begun` wire fit a block that is about to join.
  void resume(const BlockView& block) {
    set_member(begun_, block.slot, phase(block.slot) != ((arrived_ & block.warps) != 0));
  }

  void describe(const BlockView& block, BlockReply& reply) const {
    reply.phase = phase(block.slot);
    reply.rounds = rounds_[index(block.slot)];
    reply.arrived = arrived_ & block.warps;
    reply.cluster_wait = cluster_wait_ & block.warps;
    reply.group_wait = group_wait_ & block.warps;
  }

  void read(SlotId slot, BlockState& state) const { state.rounds = rounds_[index(slot)]; }
  void write(SlotId slot, const BlockState& state) { rounds_[index(slot)] = state.rounds; }

  void read(WarpId warp, WarpState& state) const {
    state.arrived = has_member(arrived_, warp);
    state.owes_wait = has_member(owes_wait_, warp);
    state.cluster_wait = has_member(cluster_wait_, warp);
    state.group_wait = has_member(group_wait_, warp);
  }

  void write(WarpId warp, const WarpState& state) {
    set_member(arrived_, warp, state.arrived);
    set_member(owes_wait_, warp, state.owes_wait);
    set_member(cluster_wait_, warp, state.cluster_wait);
    set_member(group_wait_, warp, state.group_wait);
  }

 private:
  WarpMask arrived_ = 0;
  WarpMask owes_wait_ = 0;
  WarpMask cluster_wait_ = 0;
  WarpMask group_wait_ = 0;
  SlotMask begun_ = 0;
  std::array<std::uint16_t, kMaxSlots> rounds_{};
};

}  // namespace cbar
