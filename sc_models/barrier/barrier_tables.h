// The parts of a unit that hold its blocks' barrier state, and that state in the form that all engines share.
#pragma once

#include "sc_models/barrier/cluster_barrier.h"
#include "sc_models/barrier/lane_gather.h"
#include "sc_models/barrier/named_barriers.h"
#include "sc_models/barrier/parked_waits.h"
#include "sc_models/barrier/warp_sync.h"

namespace cbar {

struct BarrierTables {
  ClusterBarrier cluster_barrier;
  ParkedWaits parked_waits;
  WarpSync warp_sync;
  LaneGather lane_gather;
  NamedBarriers named_barriers;

  WarpMask waiting() const {
    return lane_gather.gathering() | warp_sync.syncing() | named_barriers.waiting() | cluster_barrier.waiting();
  }

  // All of a block but its warps.
  void read(SlotId slot, BlockState& state) const {
    named_barriers.read(slot, state);
    cluster_barrier.read(slot, state);
  }

  void write(SlotId slot, const BlockState& state) {
    named_barriers.write(slot, state);
    cluster_barrier.write(slot, state);
  }

  [[gnu::always_inline]] void read(WarpId warp, WarpState& state, std::uint32_t time) const {
    state.live = lane_gather.live(warp);
    state.gather = lane_gather.gathered(warp);
    state.park = parked_waits.read(warp, time);
    warp_sync.read(warp, state);
    named_barriers.read(warp, state);
    cluster_barrier.read(warp, state);
  }

  void write(SlotId slot, WarpId warp, const WarpState& state, std::uint32_t time) {
    lane_gather.set_live(warp, state.live);
    lane_gather.keep(warp, state.gather);
    parked_waits.write(warp, state.park, time);
    warp_sync.write(warp, state);
    named_barriers.write(slot, warp, state);
    cluster_barrier.write(warp, state);
  }
};

}  // namespace cbar
