// A block's state as others see it: set up, converted to and from the shared form, and in snapshots.
#include <algorithm>

#include "sc_models/reference/block_rules.h"

namespace cbar {

BlockRules::BlockRules(const HardwareSizes& sizes, SlotAddress address, RuleEffects& effects)
    : sizes_(sizes), address_(address), effects_(&effects) {}

void BlockRules::clear() {
  stage_ = SlotStage::kFree;
  frozen_ = false;
  rounds_ = 0;
  place_ = {};
  sets_ = {};
  warps_.clear();
  named_ = {};
}

void BlockRules::load(const BlockPlace& place) {
  stage_ = SlotStage::kLoaded;
  place_ = place;
  std::uint8_t count = 0;
  for (const unsigned id : Members(place.warps)) numbers_[id] = count++;
  warps_.resize(count);
}

void BlockRules::make_live(LaneMask last_warp) {
  for (WarpLanes& lanes : warps_) lanes.live = sizes_.all_lanes();
  warps_.back().live &= last_warp;
  sets_.live = place_.warps;
}

void BlockRules::export_state(Cycle now, BlockState& state) const {
  state.rounds = rounds_;
  state.warps.resize(warps_.size());
  for (const WarpId id : Members<WarpId>(place_.warps)) {
    const WarpLanes& lanes = warp(id);
    const auto in = [id](WarpMask set) { return (set & bit(id)) != 0; };
    const auto remaining = static_cast<std::uint32_t>(std::max(lanes.park.deadline, now) - now);
    WarpState& out = state.warps[numbers_[index(id)]];
    out = {.live = lanes.live,
           .named_wait = in(sets_.named_wait),
           .arrived = in(sets_.arrived),
           .owes_wait = in(sets_.owes_wait),
           .cluster_wait = in(sets_.cluster_wait),
           .group_wait = in(sets_.group_wait),
           .gather = lanes.gather,
           .park = {lanes.park.lanes, lanes.park.address, remaining, lanes.park.passed()},
           .syncs = lanes.syncs};
    std::sort(out.syncs.begin(), out.syncs.end(),
              [](const SyncState& a, const SyncState& b) { return lowest_bit(a.lanes) < lowest_bit(b.lanes); });
  }
  for (std::uint8_t id = 0; id < kNamedBarriers; ++id) {
    state.named[id] = named_[id].state;
    for (const unsigned waiter : Members(named_[id].waiters)) state.warps[numbers_[waiter]].wait_id = BarrierId{id};
  }
}

void BlockRules::import_state(Cycle now, const BlockState& state) {
  rounds_ = state.rounds;
  sets_ = {};
  for (unsigned id = 0; id < kNamedBarriers; ++id) named_[id] = {state.named[id]};
  for (const WarpId id : Members<WarpId>(place_.warps)) {
    const WarpState& from = state.warps.at(numbers_[index(id)]);
    WarpLanes& lanes = warp(id);
    lanes = {.live = from.live, .gather = from.gather, .syncs = from.syncs};
    if (const ParkState& park = from.park; park.lanes != 0) {
      lanes.park = {park.lanes, park.address, now + park.remaining, park.passed ? now : kNever};
    }
    const auto add_if = [id](bool member, WarpMask& set) { set |= member ? bit(id) : 0; };
    add_if(from.live != 0, sets_.live);
    add_if(from.gather.lanes != 0, sets_.gathering);
    add_if(!from.syncs.empty(), sets_.syncing);
    add_if(from.named_wait, sets_.named_wait);
    add_if(from.named_wait, named_.at(index(from.wait_id)).waiters);
    add_if(from.arrived, sets_.arrived);
    add_if(from.owes_wait, sets_.owes_wait);
    add_if(from.cluster_wait, sets_.cluster_wait);
    add_if(from.group_wait, sets_.group_wait);
    add_if(from.park.lanes != 0, sets_.parked);
  }
}

LaneMask BlockRules::running_lanes(WarpId id) const {
  if ((whole_waits() & bit(id)) != 0) return 0;
  const WarpLanes& lanes = warp(id);
  LaneMask running = lanes.live & ~lanes.gather.lanes & ~lanes.park.lanes;
  for (const SyncState& sync : lanes.syncs) running &= ~sync.lanes;
  return running;
}

Cycle BlockRules::next_due() const {
  Cycle due = kNever;
  for (const WarpId id : Members<WarpId>(held() ? 0 : sets_.parked)) due = std::min(due, warp(id).park.due());
  return due;
}

std::uint16_t BlockRules::open_barriers() const {
  std::uint16_t open = 0;
  for (unsigned id = 0; id < kNamedBarriers; ++id) {
    if (named_[id].state.arrivals != 0) open |= bit(id);
  }
  return open;
}

BlockReply BlockRules::block_reply() const {
  return {.occupied = stage_ != SlotStage::kFree,
          .frozen = frozen_,
          .phase = (rounds_ & 1) != 0,
          .rounds = rounds_,
          .open = open_barriers(),
          .place = place_,
          .live = sets_.live,
          .gathering = sets_.gathering,
          .arrived = sets_.arrived,
          .cluster_wait = sets_.cluster_wait,
          .group_wait = sets_.group_wait,
          .parked = sets_.parked};
}

NamedReply BlockRules::named_reply(BarrierId id) const {
  const NamedRound& round = named_.at(index(id));
  return {id, round.state.arrivals, round.state.target, round.waiters};
}

}  // namespace cbar
