// Turns lanes into warps. It knows each warp's live lanes, and collects those that come to a named, cluster or group
// barrier until all of them are there.
#pragma once

#include <array>

#include "sc_models/barrier/step_types.h"

namespace cbar {

class LaneGather {
 public:
  LaneMask live(WarpId warp) const { return live_[index(warp)]; }
  WarpMask live_warps() const { return live_warps_; }
  WarpMask gathering() const { return gathering_; }
  const GatherState& gathered(WarpId warp) const { return gathers_[index(warp)]; }

  void set_live(WarpId warp, LaneMask lanes) {
    live_[index(warp)] = lanes;
    set_member(live_warps_, warp, lanes != 0);
  }

  // Adds the lanes that came earlier to `gather`, unless they came for something else. Changes no state.
  Finding merge(WarpId warp, GatherState& gather) const {
    if (!has_member(gathering_, warp)) return {};
    const GatherState& first = gathered(warp);
    if (const Finding finding = conflict(first, gather)) return finding;

    gather.lanes |= first.lanes;
    gather.votes |= first.votes;
    if (gather.opcode != first.opcode) gather.opcode = Opcode::kSync;  // Some sync and some arrive, so all wait.
    if (gather.lanes != live(warp)) {
      gather.aligned = first.aligned;
      gather.tag = first.tag;
    }
    return {};
  }

  void keep(WarpId warp, const GatherState& gather) {
    gathers_[index(warp)] = gather;
    set_member(gathering_, warp, gather.lanes != 0);
  }

  void empty(WarpId warp) {
    if (has_member(gathering_, warp)) keep(warp, {});
  }

 private:
  static Finding conflict(const GatherState& first, const GatherState& next) {
    const bool same_opcode = first.opcode == next.opcode;
    const bool same_barrier = first.id == next.id && (same_opcode || (is_named(first.opcode) && is_named(next.opcode)));
    const bool misaligned = (first.aligned || next.aligned) && first.tag != next.tag;
    if (misaligned || !same_barrier) return FaultKind::kDivergentBarrier;
    if (first.target != next.target) return FaultKind::kCountMismatch;
    if (!same_opcode && (is_reduction(first.opcode) || is_reduction(next.opcode))) return FaultKind::kMixedReduction;
    return {};
  }

  WarpMask live_warps_ = 0;
  WarpMask gathering_ = 0;
  std::array<LaneMask, kMaxWarps> live_{};
  std::array<GatherState, kMaxWarps> gathers_{};
};

}  // namespace cbar
