// The unit's pipeline: its queues, the choice of the next step, and the outputs that are levels.
#include "sc_models/barrier/unit.h"

namespace cbar {
// Selection comes first because it must see the state at the start of the cycle. The outputs that `transfer` reads
// keep their old values until `drive_levels`.
void BarrierUnit::tick(const SmInputs& sm, const DownLink& link, std::optional<SlotId> probe, std::uint32_t time) {
  time_ = time;
  const Step next = select();

  outputs_.wake.reset();
  outputs_.event.reset();
  outputs_.fault.reset();
  outputs_.commit.reset();
  replies_.block.reset();
  replies_.named.reset();

  tables_.parked_waits.before_step(time);
  if (step_.valid) execute();
  tables_.parked_waits.after_step();

  latch(next);
  transfer(sm, link, probe);
  drive_levels();
}

BarrierUnit::Step BarrierUnit::select() const {
  // These steps may leave a follow-up, which nothing must overtake.
  const bool exit_is_executing = is_executing(UnitStep::kOperation) && operation_.opcode == Opcode::kExit;
  if (exit_is_executing || is_executing(UnitStep::kFollowUp) || is_executing(UnitStep::kProbe)) return {};
  if (const Step own = select_own_work(); own.valid) return own;

  const bool sm_step = sm_step_is_eligible();
  if (message_is_eligible() && !(sm_step && message_went_last_)) {
    return {.kind = UnitStep::kMessage, .slot = *Members<SlotId>(down_queue_.head().slots), .valid = true};
  }
  if (!sm_step) return {};
  if (issue_queue_.empty()) return {.kind = UnitStep::kCommand, .slot = command_queue_.head().slot, .valid = true};
  return {.kind = UnitStep::kOperation, .slot = issue_queue_.head().slot, .valid = true};
}

BarrierUnit::Step BarrierUnit::select_own_work() const {
  if (follow_up_) return {.kind = UnitStep::kFollowUp, .slot = follow_up_->slot, .valid = true};
  if (!probe_queue_.empty()) return {.kind = UnitStep::kProbe, .slot = probe_queue_.head(), .valid = true};
  if (mbarrier_engine_.can_step(step_.valid) && !is_executing(UnitStep::kMbarrier)) {
    return {.kind = UnitStep::kMbarrier, .slot = mbarrier_engine_.oldest().slot, .valid = true};
  }

  WarpMask to_scan = tables_.parked_waits.to_scan() & ~context_port_.held();
  if (is_executing(UnitStep::kVisit)) to_scan &= ~bit(step_.warp);
  if (to_scan != 0) return {.kind = UnitStep::kVisit, .warp = *Members<WarpId>(to_scan), .valid = true};

  if (context_port_.unsent() != 0 && up_queue_.has_room(step_.valid) && !is_executing(UnitStep::kNotice)) {
    return {.kind = UnitStep::kNotice, .slot = *Members<SlotId>(context_port_.unsent()), .valid = true};
  }
  return {};
}

bool BarrierUnit::message_is_eligible() const {
  if (down_queue_.empty()) return false;
  const DownKind kind = down_queue_.head().kind;
  if (kind == DownKind::kRemote) return mbarrier_engine_.has_room(step_.valid);
  if (kind == DownKind::kDrained) return mbarrier_engine_.empty() && !step_.valid;
  return true;
}

bool BarrierUnit::sm_step_is_eligible() const {
  if (!down_queue_.empty() && down_queue_.head().kind == DownKind::kDrained) return false;
  const bool up_has_room = up_queue_.has_room(step_.valid);
  if (issue_queue_.empty()) return !command_queue_.empty() && up_has_room;
  const Opcode opcode = issue_queue_.head().opcode;
  if (is_mbarrier(opcode) && !mbarrier_engine_.has_room(step_.valid)) return false;
  return up_has_room || !may_send(opcode);
}

// Takes the selected step out of its queue.
void BarrierUnit::latch(const Step& step) {
  step_ = step;
  if (is_executing(UnitStep::kOperation)) {
    operation_ = issue_queue_.head();
    issue_queue_.pop();
    message_went_last_ = false;
  } else if (is_executing(UnitStep::kCommand)) {
    command_ = command_queue_.head();
    command_queue_.pop();
    message_went_last_ = false;
  } else if (is_executing(UnitStep::kMessage)) {
    message_ = down_queue_.head();
    set_member(down_queue_.head().slots, step.slot, false);
    if (down_queue_.head().slots == 0) down_queue_.pop();
    message_went_last_ = true;
  } else if (is_executing(UnitStep::kProbe)) {
    probe_queue_.pop();
  }
}

void BarrierUnit::transfer(const SmInputs& sm, const DownLink& link, std::optional<SlotId> probe) {
  if (sm.issue && outputs_.issue_ready) issue_queue_.push(*sm.issue);
  if (sm.command && outputs_.command_ready) command_queue_.push(*sm.command);
  if (link.message && link_.down_ready && !sm.stall_down) down_queue_.push(*link.message);
  if (probe && sizes_.options.snapshots && probe_queue_.ready()) probe_queue_.push(*probe);
  if (sm.word) mbarrier_engine_.answer(*sm.word);

  if (link_.message && link.up_ready && !sm.stall_up) up_queue_.pop();
  if (outputs_.memory && !sm.stall_memory) mbarrier_engine_.request_taken();
}

void BarrierUnit::drive_levels() {
  link_.message.reset();
  if (!up_queue_.empty()) link_.message = up_queue_.head();
  link_.down_ready = down_queue_.ready();
  link_.begun = sizes_.options.groups ? tables_.cluster_barrier.begun() : 0;

  outputs_.memory.reset();
  if (mbarrier_engine_.has_request()) outputs_.memory = mbarrier_engine_.request();
  outputs_.issue_ready = issue_queue_.ready() && command_queue_.empty();
  outputs_.command_ready = command_queue_.ready();
  outputs_.waiting = tables_.waiting() & ~context_port_.held();
  outputs_.alarm = tables_.parked_waits.timer();
  outputs_.idle = !step_.valid && !outputs_.commit && !follow_up_ && issue_queue_.empty() && command_queue_.empty() &&
                  down_queue_.empty() && probe_queue_.empty() && up_queue_.empty() && mbarrier_engine_.empty() &&
                  context_port_.unsent() == 0 && is_subset(tables_.parked_waits.to_scan(), context_port_.held());
}

}  // namespace cbar
