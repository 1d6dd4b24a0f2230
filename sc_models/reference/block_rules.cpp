// What the operations do. The order of the checks is the precedence of their faults.
#include "sc_models/reference/block_rules.h"

#include <algorithm>

#include "sc_models/reference/mbarrier_rules.h"

namespace cbar {
namespace {

Reduction reduction_of(Opcode opcode) {
  constexpr std::array kReductions{Reduction::kPopc, Reduction::kAnd, Reduction::kOr};
  return is_reduction(opcode) ? kReductions[index(opcode) - index(Opcode::kRedPopc)] : Reduction::kNone;
}

std::uint32_t result_of(const NamedState& round) {
  if (round.reduction == Reduction::kAnd) return round.sum == 0 ? 1 : 0;
  if (round.reduction == Reduction::kOr) return round.sum != 0 ? 1 : 0;
  return round.sum;
}

GatherState as_gather(const Operation& operation, unsigned lanes_in_warp) {
  const bool named = is_named(operation.opcode);
  return {.lanes = operation.lanes,
          .votes = is_reduction(operation.opcode) ? operation.mask & operation.lanes : 0,
          .opcode = operation.opcode,
          .id = named ? operation.id : BarrierId{},
          .target = static_cast<std::uint8_t>(named && operation.has_count ? operation.count / lanes_in_warp : 0),
          .aligned = operation.aligned,
          .tag = operation.tag};
}

// Why two sets of lanes of one warp cannot wait together.
std::optional<FaultKind> check_lanes(const GatherState& first, const GatherState& next) {
  const bool same_opcode = first.opcode == next.opcode;
  const bool same_barrier = first.id == next.id && (same_opcode || (is_named(first.opcode) && is_named(next.opcode)));
  if (!same_barrier || ((first.aligned || next.aligned) && first.tag != next.tag)) return FaultKind::kDivergentBarrier;
  if (first.target != next.target) return FaultKind::kCountMismatch;
  if (reduction_of(first.opcode) != reduction_of(next.opcode)) return FaultKind::kMixedReduction;
  return std::nullopt;
}

GatherState merged(GatherState first, const GatherState& next) {
  first.lanes |= next.lanes;
  first.votes |= next.votes;
  if (first.opcode != next.opcode) first.opcode = Opcode::kSync;
  return first;
}

// The fault or warning that a warp meets when it joins an open round.
std::optional<FaultKind> check_round(const NamedState& round, const NamedState& arrival) {
  if (round.target != arrival.target) return FaultKind::kCountMismatch;
  if (round.reduction != arrival.reduction) return FaultKind::kMixedReduction;
  if ((round.seen & arrival.seen) != 0) return FaultKind::kArrivedTwice;
  if (round.target == 0 && round.aligned && arrival.aligned && round.tag != arrival.tag) {
    return FaultKind::kDifferentSites;
  }
  return std::nullopt;
}

}  // namespace

std::optional<FaultKind> BlockRules::check_operands(const Operation& operation) const {
  if (is_named(operation.opcode)) {
    if (index(operation.id) >= kNamedBarriers) return FaultKind::kBadBarrierId;
    const std::uint32_t count = operation.has_count ? operation.count : 0;
    const bool good = count == 0 ? waits_for_others(operation.opcode)
                                 : count % sizes_.lanes == 0 && count <= sizes_.block_warps * sizes_.lanes;
    if (!good) return FaultKind::kBadCount;
  }
  const bool owes_wait = (sets_.owes_wait & bit(operation.warp)) != 0;
  if (operation.opcode == Opcode::kClusterArrive && owes_wait) return FaultKind::kDoubleArrive;
  if (operation.opcode == Opcode::kClusterWait && !owes_wait) return FaultKind::kWaitWithoutArrive;
  return std::nullopt;
}

void BlockRules::gather(const Operation& operation) {
  if (const auto fault = check_operands(operation)) return report(*fault, operation);
  WarpLanes& lanes = warp(operation.warp);
  GatherState gathered = as_gather(operation, sizes_.lanes);
  if (lanes.gather.lanes != 0) {
    if (const auto fault = check_lanes(lanes.gather, gathered)) return report(*fault, operation);
    gathered = merged(lanes.gather, gathered);
  }
  if (gathered.lanes == lanes.live) return arrive(gathered, operation);
  lanes.gather = gathered;
  sets_.gathering |= bit(operation.warp);
}

void BlockRules::arrive(const GatherState& gathered, const Operation& last) {
  const WarpMask self = bit(last.warp);
  if (is_named(gathered.opcode)) {
    arrive_at_named(gathered, last);
    if (frozen_) return;
  } else if (gathered.opcode == Opcode::kGroupSync) {
    sets_.group_wait |= self;
  } else if (gathered.opcode == Opcode::kClusterArrive) {
    sets_.arrived |= self;
    sets_.owes_wait |= self;
    wake_warps(self);
  } else if (round_ended_for(last.warp)) {
    sets_.owes_wait &= ~self;
    wake_warps(self);
  } else {
    sets_.cluster_wait |= self;
  }
  warp(last.warp).gather = {};
  sets_.gathering &= ~self;
}

void BlockRules::arrive_at_named(const GatherState& gathered, const Operation& last) {
  NamedRound& round = named_[index(gathered.id)];
  NamedState& state = round.state;
  const NamedState arrival{.target = gathered.target,
                           .reduction = reduction_of(gathered.opcode),
                           .aligned = last.aligned,
                           .tag = last.tag,
                           .seen = bit(numbers_[index(last.warp)])};
  if (state.arrivals == 0) {
    state = arrival;
  } else if (const auto fault = check_round(state, arrival)) {
    report(*fault, last);
    if (frozen_) return;
  }

  ++state.arrivals;
  state.seen |= arrival.seen;
  if (state.reduction != Reduction::kNone) {
    state.sum += std::popcount(state.reduction == Reduction::kAnd ? gathered.lanes & ~gathered.votes : gathered.votes);
  }
  const WarpMask self = bit(last.warp);
  const bool complete = state.target == 0 ? (round.waiters | self) == sets_.live : state.arrivals == state.target;
  if (!complete && gathered.opcode == Opcode::kArrive) return wake_warps(self);
  round.waiters |= self;
  sets_.named_wait |= self;
  if (complete) end_named_round(round);
}

void BlockRules::end_named_round(NamedRound& round) {
  wake_warps(round.waiters, result_of(round.state));
  sets_.named_wait &= ~round.waiters;
  round.state = {};
  round.waiters = 0;
}

[[gnu::noinline]] void BlockRules::warp_sync(const Operation& operation) {
  SyncState caller{.mask = operation.mask};
  if (operation.opcode == Opcode::kCollective) caller.kind = index(operation.id);
  constexpr OperandInfo kKind = opcode_info(Opcode::kCollective).operand("id");
  if (!kKind.allows(caller.kind)) return report(FaultKind::kBadBarrierId, operation);
  if (!is_subset(operation.lanes, operation.mask)) return report(FaultKind::kBadMask, operation);
  WarpLanes& lanes = warp(operation.warp);
  if (operation.lanes == (operation.mask & lanes.live)) return wake_lanes(operation, 0);
  if (exceeds_masks(lanes.syncs, caller.mask, sizes_.options.sync_masks)) return report(FaultKind::kBadMask, operation);
  auto same =
      std::find_if(lanes.syncs.begin(), lanes.syncs.end(), [&](const SyncState& sync) { return sync.meets(caller); });
  if (same == lanes.syncs.end()) same = lanes.syncs.insert(same, caller);
  same->lanes |= operation.lanes;
  end_complete_syncs(operation.warp);
}

void BlockRules::end_complete_syncs(WarpId id) {
  WarpLanes& lanes = warp(id);
  const auto complete = [&](const SyncState& sync) { return is_subset(sync.mask & lanes.live, sync.lanes); };
  for (const SyncState& sync : lanes.syncs) {
    if (complete(sync)) effects_->wake(address_, {bit(id), sync.lanes, 0});
  }
  std::erase_if(lanes.syncs, complete);
  sets_.syncing = lanes.syncs.empty() ? sets_.syncing & ~bit(id) : sets_.syncing | bit(id);
}

[[gnu::noinline]] void BlockRules::exit(const Operation& operation) {
  WarpLanes& lanes = warp(operation.warp);
  lanes.live &= ~operation.lanes;
  if (lanes.live == 0) return exit_warp(operation);
  const GatherState gathered = lanes.gather;
  if (gathered.lanes != lanes.live) return end_complete_syncs(operation.warp);
  arrive(gathered, {.warp = operation.warp, .aligned = gathered.aligned, .tag = gathered.tag, .lanes = gathered.lanes});
}

void BlockRules::exit_warp(const Operation& operation) {
  sets_.live &= ~bit(operation.warp);
  if (exited()) {
    if (open_barriers() != 0) report(FaultKind::kIncompleteBarrier, operation);
  } else if (sets_.named_wait == sets_.live) {
    for (NamedRound& round : named_) {
      if (round.state.target == 0 && round.waiters == sets_.live) end_named_round(round);
    }
  }
}

void BlockRules::end_cluster_round() {
  ++rounds_;
  wake_warps(sets_.cluster_wait);
  sets_.owes_wait &= ~sets_.cluster_wait;
  sets_.arrived = 0;
  sets_.cluster_wait = 0;
}

void BlockRules::end_group_round() {
  wake_warps(sets_.group_wait);
  sets_.group_wait = 0;
}

std::optional<std::uint64_t> BlockRules::serve(const MbarrierRequest& request, std::uint64_t word, Cycle now) {
  const Operation& operation = request.operation;
  const MbarrierOutcome outcome =
      request.too_late ? MbarrierOutcome{.fault = FaultKind::kExitedBlockAccess} : apply_to_mbarrier(operation, word);
  if (outcome.fault) report(*outcome.fault, operation, request.origin);
  if (frozen_) return std::nullopt;
  if (outcome.phase_ended) pass_parked_waits(operation.address, now);

  const bool may_park = operation.opcode == Opcode::kMbarTryWait && operation.value != 0;
  if (may_park && outcome.result == 0 && (sets_.parked & bit(operation.warp)) == 0) {
    warp(operation.warp).park = {operation.lanes, operation.address, now + operation.value};
    sets_.parked |= bit(operation.warp);
  } else if (request.origin == place_.rank) {
    wake_lanes(operation, outcome.result);
  }
  return outcome.write;
}

void BlockRules::pass_parked_waits(std::uint32_t address, Cycle now) {
  for (const WarpId id : Members<WarpId>(sets_.parked)) {
    ParkedWait& park = warp(id).park;
    if (park.address == address && !park.passed()) park.passed_at = now;
  }
}

void BlockRules::unpark(WarpId id) {
  warp(id).park = {};
  sets_.parked &= ~bit(id);
}

void BlockRules::wake_lanes(const Operation& operation, std::uint32_t result) {
  if (operation.lanes != 0) effects_->wake(address_, {bit(operation.warp), operation.lanes, result});
}

void BlockRules::wake_warps(WarpMask warps, std::uint32_t result) {
  if (warps != 0 && !frozen_) effects_->wake(address_, {warps, sizes_.all_lanes(), result});
}

[[gnu::noinline]] void BlockRules::report(FaultKind kind, const Operation& operation, Rank origin) {
  if (!is_warning(kind)) freeze();
  effects_->fault(address_, {kind, address_.slot, origin, operation.warp, operation.tag, operation.lanes});
}

}  // namespace cbar
