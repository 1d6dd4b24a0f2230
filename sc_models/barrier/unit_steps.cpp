// What each step of the unit does: it asks the parts, and turns their answers into wakes, faults and messages.
#include "sc_models/barrier/unit.h"

namespace cbar {

void BarrierUnit::execute() {
  Commit commit{.step = step_.kind, .slot = step_.slot};
  switch (step_.kind) {
    case UnitStep::kOperation:
      commit.dropped = execute_operation(operation_);
      break;
    case UnitStep::kCommand:
      execute_command(command_);
      break;
    case UnitStep::kMessage:
      commit.dropped = execute_message(message_);
      break;
    case UnitStep::kMbarrier:
      commit.origin = mbarrier_engine_.oldest().origin;
      commit.dropped = execute_mbarrier(mbarrier_engine_.oldest());
      mbarrier_engine_.retire();
      break;
    case UnitStep::kVisit:
      outputs_.wake = tables_.parked_waits.scan(step_.warp, context_port_.held(), time_);
      break;
    case UnitStep::kFollowUp:
      if (follow_up_) execute_follow_up(*follow_up_);
      break;
    case UnitStep::kNotice:
      if (context_port_.take_unsent_fault(step_.slot)) send({.kind = UpKind::kFault});
      break;
    case UnitStep::kProbe:
      execute_probe();
      break;
  }
  outputs_.commit = commit;
}

// ---- Operations

bool BarrierUnit::execute_operation(const Operation& op) {
  if (context_port_.frozen(op.slot)) return true;
  if (const Finding finding = perform(op)) raise(*finding, placement().rank, op.warp, op.lanes, op.tag);
  return false;
}

Finding BarrierUnit::perform(const Operation& op) {
  if (!sizes_.options.has(op.opcode)) return kNotBuiltIn;
  if (gathers_lanes(op.opcode)) return gather_lanes(op);
  if (is_mbarrier(op.opcode)) return start_mbarrier(op);
  if (is_exit(op.opcode)) return exit_lanes(op);
  if (is_warp_sync(op.opcode)) return sync_lanes(op);

  const bool round_is_over = tables_.cluster_barrier.round_is_over(op.warp);
  if (op.opcode == Opcode::kClusterTest) {
    wake_lanes(op.warp, op.lanes, round_is_over ? 1 : 0);
  } else {
    send({.kind = UpKind::kQuery,
          .phase = tables_.cluster_barrier.phase(op.slot) != round_is_over,
          .errand = {.warp = op.warp, .lanes = op.lanes}});
  }
  return {};
}

Finding BarrierUnit::gather_lanes(const Operation& op) {
  GatherState gather{.lanes = op.lanes, .opcode = op.opcode, .aligned = op.aligned, .tag = op.tag};
  if (is_named(op.opcode)) {
    if (const Finding finding = NamedBarriers::check_operands(op, sizes_)) return finding;
    gather.id = op.id;
    if (op.has_count) gather.target = op.count / sizes_.lanes;
    if (is_reduction(op.opcode)) gather.votes = op.mask & op.lanes;
  } else if (const Finding finding = tables_.cluster_barrier.check_alternation(op)) {
    return finding;
  }

  if (const Finding finding = tables_.lane_gather.merge(op.warp, gather)) return finding;
  if (gather.lanes == tables_.lane_gather.live(op.warp)) return arrive(op.warp, gather);
  tables_.lane_gather.keep(op.warp, gather);
  return {};
}

Finding BarrierUnit::arrive(WarpId warp, const GatherState& arrival) {
  Finding finding;
  if (is_named(arrival.opcode)) {
    const NamedBarriers::Outcome outcome = tables_.named_barriers.arrive(block(), warp, arrival);
    wake_warps(outcome.woken, outcome.result);
    finding = outcome.finding;
  } else {
    const BlockStanding before = tables_.cluster_barrier.standing(block());
    if (tables_.cluster_barrier.arrive(step_.slot, warp, arrival.opcode)) wake_warps(bit(warp));
    report(before);
  }
  if (!is_fault(finding)) tables_.lane_gather.empty(warp);
  return finding;
}

Finding BarrierUnit::sync_lanes(const Operation& op) {
  const auto kind = static_cast<std::uint8_t>(op.opcode == Opcode::kCollective ? op.id : BarrierId{});
  if (kind >> kSyncKindBits != 0) return FaultKind::kBadBarrierId;
  if (!is_subset(op.lanes, op.mask)) return FaultKind::kBadMask;
  const SyncState party{op.mask & sizes_.all_lanes(), op.lanes, kind};
  const LaneMask live = tables_.lane_gather.live(op.warp);
  const bool converged = is_subset(party.mask & live, party.lanes);
  if (!converged && exceeds_masks(tables_.warp_sync.pending(op.warp), party.mask, sizes_.options.sync_masks)) {
    return FaultKind::kBadMask;
  }
  wake_lanes(op.warp, tables_.warp_sync.join(op.warp, party, live));
  return {};
}

Finding BarrierUnit::exit_lanes(const Operation& op) {
  const BlockStanding before = tables_.cluster_barrier.standing(block());
  const LaneMask left = tables_.lane_gather.live(op.warp) & ~op.lanes;
  tables_.lane_gather.set_live(op.warp, left);
  if (left != 0) {
    const LaneMask syncing = tables_.warp_sync.syncing_lanes(op.warp);
    if (left == tables_.lane_gather.gathered(op.warp).lanes) leave_follow_up(FollowUp::Kind::kGather, op.warp);
    if (syncing != 0) leave_follow_up(FollowUp::Kind::kSync, op.warp, syncing);
    return {};
  }

  report(before);
  const WarpMask live = block().live;
  if (live == 0 && tables_.named_barriers.open_ids(op.slot) != 0) return FaultKind::kIncompleteBarrier;
  if (live != 0 && is_subset(live, tables_.named_barriers.waiting())) leave_follow_up(FollowUp::Kind::kNamed);
  return {};
}

Finding BarrierUnit::start_mbarrier(const Operation& op) {
  if (const Finding finding = MbarrierEngine::check_operands(op, placement())) return finding;
  const Errand request{op.opcode, op.warp, op.tag, op.count, op.value, op.address, op.lanes};
  if (op.rank == placement().rank) {
    mbarrier_engine_.enter(
        {.request = request, .slot = op.slot, .origin = op.rank, .no_complete = op.no_complete, .parity = op.parity});
  } else {
    send({.kind = UpKind::kRemote, .target = op.rank, .errand = request});
    wake_lanes(op.warp, op.lanes);
  }
  return {};
}

// ---- The unit's own work

bool BarrierUnit::execute_mbarrier(const MbarrierJob& job) {
  if (context_port_.frozen(job.slot)) return true;
  const Errand& request = job.request;
  const MbarrierEngine::Outcome outcome = mbarrier_engine_.step();
  if (outcome.finding) raise(*outcome.finding, job.origin, request.warp, request.lanes, request.tag);
  if (outcome.phase_ended) tables_.parked_waits.end_phase(placement().warps, request.address);
  if (job.remote || is_fault(outcome.finding)) return false;

  const bool failed_try = request.opcode == Opcode::kMbarTryWait && outcome.result == 0;
  if (!failed_try || !tables_.parked_waits.park(request, time_))
    wake_lanes(request.warp, request.lanes, outcome.result);
  return false;
}

void BarrierUnit::execute_follow_up(FollowUp work) {
  follow_up_.reset();
  switch (work.kind) {
    case FollowUp::Kind::kGather: {
      const GatherState gather = tables_.lane_gather.gathered(work.warp);
      const Finding finding = arrive(work.warp, gather);
      if (finding) raise(*finding, placement().rank, work.warp, gather.lanes, gather.tag);
      break;
    }
    case FollowUp::Kind::kSync: {
      const SyncState party = tables_.warp_sync.party_of(work.warp, lowest_bit(work.remaining));
      wake_lanes(work.warp, tables_.warp_sync.join(work.warp, party, tables_.lane_gather.live(work.warp)));
      work.remaining &= ~party.lanes;
      break;
    }
    case FollowUp::Kind::kNamed: {
      const NamedBarriers::Outcome outcome = tables_.named_barriers.complete_after_exit(block());
      wake_warps(outcome.woken, outcome.result);
      break;
    }
    case FollowUp::Kind::kReply: {
      const BarrierId id = *Members<BarrierId>(work.remaining);
      replies_.named = tables_.named_barriers.reply(work.slot, id);
      work.remaining &= ~bit(id);
      break;
    }
  }
  if (work.remaining != 0) follow_up_ = work;
}

void BarrierUnit::execute_probe() {
  const BlockView probed = block();
  BlockReply reply{.occupied = context_port_.occupied(probed.slot),
                   .frozen = context_port_.frozen(probed.slot),
                   .open = tables_.named_barriers.open_ids(probed.slot),
                   .place = placement(),
                   .live = probed.live,
                   .gathering = tables_.lane_gather.gathering() & probed.warps,
                   .parked = tables_.parked_waits.parked() & probed.warps};
  tables_.cluster_barrier.describe(probed, reply);
  replies_.block = reply;
  if (reply.open != 0) leave_follow_up(FollowUp::Kind::kReply, {}, reply.open);
}

// ---- Commands

void BarrierUnit::execute_command(const Command& command) {
  if (needs_contexts(command.kind) && !sizes_.options.contexts) {
    outputs_.fault = Fault{kNotBuiltIn, command.slot};
    return;
  }
  switch (command.kind) {
    case CommandKind::kLaunch:
      return launch(command);
    case CommandKind::kQuiesce:
      context_port_.quiesce(command.slot);
      return send({.kind = UpKind::kLeave});
    case CommandKind::kAbort:
      context_port_.abort(command.slot);
      return send({.kind = UpKind::kLeave});
    case CommandKind::kFree:
      return free();
    case CommandKind::kSave:
      return announce(SlotEventKind::kSaved, context_port_.save(command, tables_, time_));
    case CommandKind::kLoad:
      return context_port_.load(command.slot, command.place);
    case CommandKind::kRestore:
      return context_port_.restore(command, tables_, time_);
    case CommandKind::kResume:
      return resume();
  }
}

void BarrierUnit::launch(const Command& command) {
  context_port_.load(command.slot, command.place);
  for (const auto warp : Members<WarpId>(command.place.warps)) {
    const bool highest = command.place.warps >> index(warp) == 1;
    tables_.lane_gather.set_live(warp, highest ? command.data & sizes_.all_lanes() : sizes_.all_lanes());
  }
  resume();
}

void BarrierUnit::resume() {
  const BlockStanding standing = tables_.cluster_barrier.standing(block());
  tables_.cluster_barrier.resume(block());
  context_port_.rejoin(step_.slot);
  send({.kind = UpKind::kJoin,
        .arrived = standing.arrived,
        .group_arrived = standing.group_arrived,
        .exited = standing.exited,
        .phase = tables_.cluster_barrier.phase(step_.slot),
        .slot = step_.slot,
        .cluster_size = placement().cluster_size,
        .group_size = placement().group_size});
}

void BarrierUnit::free() {
  context_port_.free(step_.slot, tables_);
  announce(SlotEventKind::kFreed);
}

// ---- Messages

bool BarrierUnit::execute_message(const DownMessage& message) {
  const SlotId slot = step_.slot;
  const bool frozen = context_port_.frozen(slot);
  switch (message.kind) {
    case DownKind::kRelease:
      if (!frozen) release(message);
      return frozen;
    case DownKind::kAnswer:
      if (!frozen) wake_lanes(message.errand.warp, message.errand.lanes, message.status);
      return frozen;
    case DownKind::kRemote:
      if (!frozen) accept_remote(message);
      return frozen;
    case DownKind::kStart:
      context_port_.start(slot);
      tables_.parked_waits.rescan(placement().warps);
      announce(SlotEventKind::kStarted);
      break;
    case DownKind::kFreeze:
      context_port_.freeze(slot);
      break;
    case DownKind::kDrained:
      context_port_.hold(slot);
      context_port_.aborting(slot) ? free() : announce(SlotEventKind::kQuiet);
      break;
  }
  return false;
}

void BarrierUnit::release(const DownMessage& message) {
  WarpMask woken = 0;
  if (message.opened) woken |= tables_.cluster_barrier.open_cluster(block());
  if (has_member(message.group_ranks, placement().rank)) woken |= tables_.cluster_barrier.open_group(block());
  wake_warps(woken);
}

void BarrierUnit::accept_remote(const DownMessage& message) {
  mbarrier_engine_.enter({.request = message.errand,
                          .slot = step_.slot,
                          .origin = message.origin,
                          .remote = true,
                          .too_late = block().live == 0});
}

// ---- What a step can do

BlockView BarrierUnit::block() const {
  return {step_.slot, placement().warps, placement().warps & tables_.lane_gather.live_warps()};
}

void BarrierUnit::wake_warps(WarpMask warps, std::uint32_t result) {
  if (warps != 0) outputs_.wake = Wake{warps, sizes_.all_lanes(), result};
}

void BarrierUnit::wake_lanes(WarpId warp, LaneMask lanes, std::uint32_t result) {
  if (lanes != 0) outputs_.wake = Wake{bit(warp), lanes, result};
}

void BarrierUnit::raise(FaultKind kind, Rank origin, WarpId warp, LaneMask lanes, Tag tag) {
  outputs_.fault = Fault{kind, step_.slot, origin, warp, tag, lanes};
  if (!is_warning(kind)) context_port_.latch_fault(step_.slot);
}

void BarrierUnit::announce(SlotEventKind kind, std::uint64_t data) {
  outputs_.event = SlotEvent{kind, step_.slot, data};
}

void BarrierUnit::send(UpMessage message) {
  message.cluster = placement().cluster;
  message.rank = placement().rank;
  up_queue_.push(message);
}

// Tells the interconnect what this step has made true of the block.
void BarrierUnit::report(const BlockStanding& before) {
  const BlockStanding news = tables_.cluster_barrier.standing(block()).since(before);
  if (!news.any()) return;
  send({.kind = UpKind::kArrive, .arrived = news.arrived, .group_arrived = news.group_arrived, .exited = news.exited});
}

void BarrierUnit::leave_follow_up(FollowUp::Kind kind, WarpId warp, std::uint64_t remaining) {
  follow_up_ = FollowUp{kind, step_.slot, warp, remaining};
}

}  // namespace cbar
