#include "tb/env/scoreboard/unit_checker.h"

#include <fmt/core.h>

#include <algorithm>

namespace cbar {
namespace {

constexpr unsigned kTimerShift = 32;  // Of the time-out in a `park` word.

// The bits of a context word that a message or a scan can change, and that may therefore lag unless the block is
// quiet.
std::uint64_t bits_in_flux(ContextPart part) {
  constexpr std::uint64_t kRounds = 0xffff;
  constexpr std::uint64_t kClusterFlags = 0x1e0;
  if (part == ContextPart::kBlock) return kRounds;
  return part == ContextPart::kFlags ? kClusterFlags : 0;
}

}  // namespace

bool UnitChecker::ExpectedEvent::matches(const SlotEvent& seen) const {
  if (!has_timer) return ((seen.data ^ event.data) & ~unknown_bits) == 0;
  const auto [low, high] = std::minmax({seen.data >> kTimerShift, event.data >> kTimerShift});
  return ((seen.data ^ event.data) & low_bits(kTimerShift)) == 0 && high - low <= kTimerSlack;
}

UnitChecker::UnitChecker(SmId sm, DeviceRules& rules, QueryBounds& bounds, const CheckClock& clock)
    : sm_(sm),
      rules_(&rules),
      bounds_(&bounds),
      clock_(&clock),
      wakes_(sm, rules, bounds, clock),
      words_(sm, clock),
      handshakes_(sm, clock) {}

void UnitChecker::take_inputs(const SmOutputs& outputs, const SmInputs& inputs) {
  if (inputs.issue && outputs.issue_ready) operations_.push({*inputs.issue, clock_->timer.mark()});
  if (inputs.command && outputs.command_ready) commands_.push({*inputs.command, clock_->timer.mark()});
  if (inputs.word) words_.take_answer(*inputs.word);
}

void UnitChecker::take_commit(const Commit& commit, const SmOutputs& outputs) {
  if (index(commit.slot) >= rules_->sizes().slots && commit.step != UnitStep::kProbe) {
    fail_check(*clock_, {sm_}, "a commit names no slot", "a slot that exists", spell_out(commit));
  }
  if (commit.step == UnitStep::kOperation) return commit_operation(commit);
  if (commit.step == UnitStep::kCommand) return commit_command(commit);
  if (commit.step == UnitStep::kMbarrier) return commit_mbarrier(commit, outputs);
  // The rules have done the other steps already, as part of those that caused them.
  if (commit.dropped) check_dropped(commit);
}

template <class Input>
Input UnitChecker::take_input(Fifo<Owed<Input>>& queue, const Commit& commit) {
  if (queue.empty() || queue.front().item.slot != commit.slot) {
    fail_check(*clock_, {sm_, commit.slot}, "a commit is not of the oldest input",
               queue.empty() ? "no commit" : spell_out(queue.front().item), spell_out(commit));
  }
  const Input input = queue.pop().item;
  if (const auto reason = rules_->misuse(sm_, input); !reason.empty()) {
    fail_check(*clock_, {sm_, commit.slot}, fmt::format("an input breaks the protocol of the ports: {}", reason),
               "no such input", spell_out(input));
  }
  return input;
}

void UnitChecker::commit_operation(const Commit& commit) {
  const Operation operation = take_input(operations_, commit);
  if (check_dropped(commit)) return;
  const BlockRules& caller = block(commit.slot);
  const bool may_lag = is_among<Opcode::kClusterTest, Opcode::kClusterStatus>(operation.opcode);
  if (may_lag && rules_->sizes().options.has(operation.opcode)) {
    return wakes_.expect_answer(caller, operation);
  }
  if (operation.opcode == Opcode::kClusterArrive || operation.opcode == Opcode::kExit) {
    bounds_->note_arrival_or_exit(caller);
  }
  rules_->operate(sm_, operation);
}

void UnitChecker::commit_command(const Commit& commit) {
  const Command command = take_input(commands_, commit);
  rules_->command(sm_, command, clock_->executed());
  if (needs_contexts(command.kind) && !rules_->sizes().options.contexts) return;
  const BlockRules& target = block(commit.slot);
  if (command.kind == CommandKind::kLaunch || command.kind == CommandKind::kResume) bounds_->note_join(target);
  if (command.kind == CommandKind::kFree) may_freeze_ &= ~bit(commit.slot);
  if (command.kind != CommandKind::kSave) return;

  ExpectedEvent& saved = events_.back().item;
  const bool still = target.stage() == SlotStage::kLoaded || target.stage() == SlotStage::kQuiet;
  if (!still || disturbed(commit.slot)) saved.unknown_bits = bits_in_flux(command.part);
  saved.has_timer = command.part == ContextPart::kPark;
}

void UnitChecker::commit_mbarrier(const Commit& commit, const SmOutputs& outputs) {
  auto [request, word] = words_.take_commit(commit);
  if (check_dropped(commit)) return;
  // If the block exited while a remote operation was on its way, either may have been first.
  const BlockRules& holder = block(commit.slot);
  if (holder.exited() && request.origin != holder.place().rank && outputs.fault &&
      outputs.fault->kind == FaultKind::kExitedBlockAccess) {
    request.too_late = true;
  }
  if (const auto written = rules_->serve(request, word, clock_->executed())) {
    words_.expect(WordRequest{true, commit.slot, request.operation.address, *written});
  }
}

bool UnitChecker::check_dropped(const Commit& commit) {
  BlockRules& target = block(commit.slot);
  if (commit.dropped) {
    if (!disturbed(commit.slot)) {
      fail_check(*clock_, {sm_, commit.slot}, "a step is dropped in a cluster that has no fault or abort",
                 "the step takes effect", spell_out(commit));
    }
    target.freeze();
  } else if (disturbed(commit.slot)) {
    const auto& due = freeze_due_[index(commit.slot)];
    if (target.frozen() || (due && clock_->timer.expired(*due))) {
      fail_check(*clock_, {sm_, commit.slot}, "a step takes effect in a frozen cluster", "the step is dropped",
                 spell_out(commit));
    }
  }
  return commit.dropped;
}

void UnitChecker::expect_freeze(SlotId slot) {
  auto& due = freeze_due_[index(slot)];
  if (!due || (may_freeze_ & bit(slot)) == 0) due = clock_->timer.mark();
  may_freeze_ |= bit(slot);
}

void UnitChecker::check_results(const SmOutputs& outputs) {
  if (outputs.fault) check_fault(*outputs.fault);
  if (outputs.event) check_event(*outputs.event);
  if (outputs.wake) wakes_.check(*outputs.wake);
  handshakes_.note_readiness(outputs);
}

void UnitChecker::check_fault(const Fault& fault) {
  if (faults_.empty() || faults_.front().item != fault) {
    fail_check(*clock_, {sm_, fault.slot, fault.warp}, "a fault or warning is wrong",
               faults_.empty() ? "none" : spell_out(faults_.front().item), spell_out(fault));
  }
  faults_.pop();
}

void UnitChecker::check_event(const SlotEvent& event) {
  const auto owed = std::find_if(events_.begin(), events_.end(), [&](const auto& candidate) {
    return candidate.item.event.slot == event.slot && candidate.item.event.kind == event.kind;
  });
  if (owed == events_.end() || !owed->item.matches(event)) {
    fail_check(*clock_, {sm_, event.slot}, owed == events_.end() ? "an event is not due" : "an event has wrong data",
               owed == events_.end() ? "no such event" : spell_out(owed->item.event), spell_out(event));
  }
  events_.erase(owed);

  const BlockRules& target = block(event.slot);
  const bool aborted = event.kind == SlotEventKind::kFreed && target.stage() == SlotStage::kAborting;
  if (aborted || event.kind == SlotEventKind::kQuiet) {
    const bool excused = disturbed(event.slot);
    if (!excused) wakes_.check_none_owed(target.place().warps, event);
    wakes_.forget(target.place().warps);
    words_.drain(event, excused);
    if (aborted) may_freeze_ &= ~bit(event.slot);
  }
  rules_->acknowledge(sm_, event);
}

SlotMask UnitChecker::disturbed_slots() const {
  SlotMask slots = 0;
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) {
    if (disturbed(slot)) slots |= bit(slot);
  }
  return slots;
}

WarpMask UnitChecker::warps_outside(SlotMask slots) const {
  WarpMask warps = low_bits(kMaxWarps);
  for (const SlotId slot : Members<SlotId>(slots)) warps &= ~block(slot).place().warps;
  return warps;
}

void UnitChecker::audit(const SmOutputs& outputs) {
  const auto audit_oldest = [this](const auto& queue, std::string_view what) {
    if (queue.empty() || !clock_->timer.expired(queue.front().since)) return;
    fail_overdue(*clock_, {sm_, queue.front().item.slot}, what, spell_out(queue.front().item));
  };
  audit_oldest(faults_, "a fault or warning");
  audit_oldest(operations_, "the commit of an operation");
  audit_oldest(commands_, "the commit of a command");
  const SlotMask excused = disturbed_slots();
  const WarpMask warps = warps_outside(excused);
  words_.audit(excused);
  wakes_.audit(warps);
  if (!events_.empty() && clock_->timer.expired(events_.front().since)) {
    const SlotEvent& event = events_.front().item.event;
    fail_overdue(*clock_, {sm_, event.slot}, "an event", spell_out(event));
  }
  handshakes_.audit();
  if (outputs.idle) check_waiting(outputs.waiting, warps & ~wakes_.owed());
}

void UnitChecker::check_waiting(WarpMask shown, WarpMask warps) const {
  WarpMask expected = 0;
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) expected |= block(slot).waiting();
  if (((expected ^ shown) & warps) == 0) return;
  fail_check(*clock_, {sm_}, "`waiting` is wrong", fmt::format("{:#x}", expected & warps),
             fmt::format("{:#x}", shown & warps));
}

Cycle UnitChecker::next_due() const {
  const SlotMask excused = disturbed_slots();
  const bool owes = !operations_.empty() || !commands_.empty() || !faults_.empty() || !events_.empty() ||
                    words_.owes(excused) || handshakes_.owes();
  return owes ? clock_->now : wakes_.next_due(warps_outside(excused));
}

}  // namespace cbar
