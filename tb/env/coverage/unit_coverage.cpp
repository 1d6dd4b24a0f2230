#include "tb/env/coverage/unit_coverage.h"

#include <utility>

#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/reference/port_tracker.h"

namespace cbar {
namespace {

using enum CoverGroup;

CoverAmount amount(std::uint64_t value, std::uint64_t least, std::uint64_t most) {
  if (value == least) return CoverAmount::kLeast;
  return value == most ? CoverAmount::kMost : CoverAmount::kBetween;
}

CoverFamily family(Opcode opcode) {
  if (opcode == Opcode::kExit) return CoverFamily::kExit;
  if (is_warp_sync(opcode)) return CoverFamily::kWarpSync;
  if (is_named(opcode)) return CoverFamily::kNamed;
  return is_mbarrier(opcode) ? CoverFamily::kMbarrier : CoverFamily::kCluster;
}

CoverNearness nearness(const Operation& first, const Operation& second) {
  if (first.warp == second.warp) return CoverNearness::kSameWarp;
  return first.slot == second.slot ? CoverNearness::kSameBlock : CoverNearness::kOtherBlock;
}

CoverFlow flow(bool stalled, bool ready) {
  if (stalled) return CoverFlow::kStalled;
  return ready ? CoverFlow::kTaken : CoverFlow::kRefused;
}

template <class Item>
std::optional<Item> take_oldest(std::deque<Item>& items) {
  if (items.empty()) return std::nullopt;
  const Item oldest = items.front();
  items.pop_front();
  return oldest;
}

}  // namespace

void UnitCoverage::see_inputs(const SmInputs& inputs, const SmOutputs& outputs) {
  if (inputs.issue) sample_(kOffer, 0, outputs.issue_ready);
  if (inputs.issue && outputs.issue_ready) operations_.push_back(*inputs.issue);
  if (inputs.command) sample_(kOffer, 1, outputs.command_ready);
  if (inputs.command && outputs.command_ready) commands_.push_back(*inputs.command);
  if (inputs.word) --reads_;
}

void UnitCoverage::see_outputs(const SmOutputs& outputs, const SmInputs& inputs) {
  if (outputs.memory) {
    sample_(kMemory, outputs.memory->write, inputs.stall_memory);
    if (!inputs.stall_memory) see_request(*outputs.memory);
  }
  if (outputs.up) {
    sample_(kUp, outputs.up->kind, flow(inputs.stall_up, outputs.up_ready));
    see_up(*outputs.up);
  }
  if (outputs.down) {
    sample_(kDown, outputs.down->kind, flow(inputs.stall_down, outputs.down_ready));
    if (!inputs.stall_down && outputs.down_ready) see_down(*outputs.down);
  }
}

void UnitCoverage::see_request(const WordRequest& request) {
  if (!request.write && ++reads_ == sizes_.options.queue_depth) sample_(kFull, CoverResource::kReads);
  if (!request.write || !MbarrierWord::is_set_up(request.data)) return;
  widths_.see_write(request.data);
  const MbarrierWord word = MbarrierWord::decode(request.data);
  sample_(kMbarrierWord, amount(word.pending, 0, MbarrierWord::kLimit), (word.tx >= 0) + (word.tx > 0), word.phase);
}

void UnitCoverage::see_up(const UpMessage& message) {
  widths_.see_up(message);
  const unsigned flags = message.arrived + 2 * message.group_arrived + 4 * message.exited;
  if (message.kind == UpKind::kJoin) sample_(kJoin, flags, message.phase);
  if (message.kind == UpKind::kArrive) sample_(kReport, flags);
}

void UnitCoverage::see_down(const DownMessage& message) {
  if (message.slots == 0) return;
  messages_.push_back(message);
  const BlockPlace& place = places_[lowest_bit(message.slots)];
  if (message.kind == DownKind::kAnswer) see_status(place, message.status);
  if (message.kind != DownKind::kRelease) return;
  const unsigned barriers = message.opened + 2 * (message.group_ranks != 0);
  sample_(kRelease, amount(place.cluster_size, 1, kMaxRanks), barriers - 1, !std::has_single_bit(message.slots));
}

void UnitCoverage::see_status(const BlockPlace& place, std::uint32_t status) {
  const std::uint64_t groups = low_bits(place.cluster_size / std::max<unsigned>(place.group_size, 1));
  sample_(kStatus, amount(status >> kMaxRanks, 0, groups), amount(status & low_bits(kMaxRanks), 0, groups));
}

void UnitCoverage::see_step(const SmOutputs& outputs, Cycle cycle) {
  if (!outputs.commit) return;
  const Commit& commit = *outputs.commit;
  const bool follows = last_step_.cycle == cycle - 1;
  if (follows) sample_(kStepPair, last_step_.step, commit.step);
  switch (commit.step) {
    case UnitStep::kOperation:
      if (const auto operation = take_oldest(operations_)) {
        see_operation(*operation, outputs, follows && last_step_.step == UnitStep::kOperation);
      }
      break;
    case UnitStep::kCommand:
      if (const auto command = take_oldest(commands_)) see_command(*command, outputs);
      break;
    case UnitStep::kMbarrier:
      if (const auto access = take_oldest(accesses_); access && !commit.dropped) see_access(*access, outputs);
      break;
    case UnitStep::kMessage:
      see_message(commit);
      break;
    case UnitStep::kFollowUp:
      see_follow_up(outputs);
      break;
    case UnitStep::kVisit:
      if (outputs.wake) sample_(kUnpark, outputs.wake->result);
      break;
    default:
      break;
  }
  if (outputs.wake) widths_.see_wake(*outputs.wake);
  if (stops_cluster(outputs)) frozen_ |= bit(outputs.fault->slot);
  if (outputs.event && outputs.event->kind == SlotEventKind::kFreed) {
    occupied_ &= ~bit(outputs.event->slot);
    frozen_ &= ~bit(outputs.event->slot);
  }
  last_step_ = {commit.step, cycle};
}

void UnitCoverage::see_operation(const Operation& operation, const SmOutputs& outputs, bool after_operation) {
  const Opcode opcode = operation.opcode;
  const Operation before = std::exchange(last_operation_, operation);
  if (outputs.commit && outputs.commit->dropped) return sample_(kOutcome, opcode, CoverOutcome::kDropped);
  widths_.see_operation(operation, outputs);
  if (outputs.fault) sample_(kFault, outputs.fault->kind, opcode);
  if (stops_cluster(outputs)) return;

  LaneMask& live = live_[index(operation.warp)];
  const CoverLanes lanes = operation.lanes == live ? CoverLanes::kAll : CoverLanes::kSome;
  sample_(kOperation, opcode, operation.lanes == 0 ? CoverLanes::kCopy : lanes);
  sample_(kOutcome, opcode, outputs.wake ? CoverOutcome::kWakes : CoverOutcome::kSilent);
  if (after_operation) sample_(kOperationPair, family(before.opcode), family(opcode), nearness(before, operation));
  if (opcode == Opcode::kExit) {
    live &= ~operation.lanes;
    exit_has_woken_ = false;
  }
  if (is_mbarrier(opcode) && operation.rank == places_[index(operation.slot)].rank) accesses_.push_back({opcode});
  if (!outputs.wake) return;

  sample_(kAnswer, opcode, outputs.wake->result != 0);
  if (!is_named(opcode)) return;
  // An `arrive` wakes its own warp whether or not the round is complete.
  const unsigned woken = std::popcount(outputs.wake->warps);
  if (opcode == Opcode::kArrive && woken == 1 && operation.count != sizes_.lanes) return;
  const bool counted = operation.has_count && operation.count != 0;
  const unsigned warps = counted ? operation.count / sizes_.lanes : woken;
  sample_(kNamedRound, opcode, counted, amount(warps, 1, sizes_.block_warps));
  sample_(kNamedId, operation.id, counted);
}

void UnitCoverage::see_follow_up(const SmOutputs& outputs) {
  if (outputs.fault) sample_(kExitFault, outputs.fault->kind);
  if (!outputs.wake) return;
  CoverExitWake what = outputs.wake->lanes == sizes_.all_lanes() ? CoverExitWake::kGather : CoverExitWake::kWarpSync;
  if (live_[index(last_operation_.warp)] == 0) what = CoverExitWake::kNamed;
  sample_(kExitWake, what, std::exchange(exit_has_woken_, true));
}

void UnitCoverage::see_access(const Access& access, const SmOutputs& outputs) {
  if (outputs.fault) sample_(kMbarrierFault, outputs.fault->kind, access.opcode, access.remote);
  if (stops_cluster(outputs)) return;
  sample_(kMbarrier, access.opcode, access.remote, !accesses_.empty());
  if (outputs.wake) sample_(kAnswer, access.opcode, outputs.wake->result != 0);
}

void UnitCoverage::see_message(const Commit& commit) {
  if (messages_.empty()) return;
  DownMessage& message = messages_.front();
  if (message.opened && !commit.dropped) widths_.see_round(commit.slot);
  if (message.kind == DownKind::kFreeze) frozen_ |= bit(commit.slot);
  if (message.kind == DownKind::kRemote && !commit.dropped) accesses_.push_back({message.errand.opcode, true});
  message.slots &= message.slots - 1;
  if (message.slots == 0) messages_.pop_front();
}

void UnitCoverage::see_command(const Command& command, const SmOutputs& outputs) {
  if (outputs.fault) return;  // It was left out.
  widths_.see_command(command);
  sample_(kCommand, command.kind, (frozen_ & bit(command.slot)) != 0);
  if (command.kind == CommandKind::kLaunch || command.kind == CommandKind::kLoad) see_block(command);
  if (command.kind == CommandKind::kSave && outputs.event) sample_(kContext, command.part, outputs.event->data != 0);
  if (command.kind != CommandKind::kRestore) return;
  sample_(kContext, command.part, 2);
  if (command.part == ContextPart::kLive) live_[index(command.warp)] = command.data;
}

void UnitCoverage::see_block(const Command& command) {
  const BlockPlace& place = places_[index(command.slot)] = command.place;
  const bool launch = command.kind == CommandKind::kLaunch;
  for (const unsigned warp : Members(place.warps)) live_[warp] = launch ? sizes_.all_lanes() : 0;
  occupied_ |= bit(command.slot);
  WarpMask taken = 0;
  for (const unsigned slot : Members(occupied_)) taken |= places_[slot].warps;
  if (occupied_ == low_bits(sizes_.slots)) sample_(kFull, CoverResource::kSlots);
  if (taken == low_bits(sizes_.warps)) sample_(kFull, CoverResource::kWarps);
  if (!launch) return;
  live_[std::bit_width(place.warps) - 1] &= command.data;
  sample_(kBlock, amount(std::popcount(place.warps), 1, sizes_.block_warps), command.data != sizes_.all_lanes(),
          place.cluster_size > 1);
}

}  // namespace cbar
