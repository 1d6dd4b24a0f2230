// Follows one unit: turns its commits into steps of the reference rules, and checks its events and faults.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tb/env/scoreboard/handshake_checker.h"
#include "tb/env/scoreboard/wake_checker.h"
#include "tb/env/scoreboard/word_checker.h"

namespace cbar {

class UnitChecker {
 public:
  UnitChecker(SmId sm, DeviceRules& rules, QueryBounds& bounds, const CheckClock& clock);

  WakeChecker& wakes() { return wakes_; }
  WordChecker& words() { return words_; }
  HandshakeChecker& handshakes() { return handshakes_; }

  void take_inputs(const SmOutputs& outputs, const SmInputs& inputs);

  // A step can wake another SM in the same cycle, so all units' commits come before any unit's results.
  void take_commit(const Commit& commit, const SmOutputs& outputs);
  void check_results(const SmOutputs& outputs);

  // What the rules decide for this SM.
  void expect(const Fault& fault) { faults_.push({fault, clock_->timer.mark()}); }
  void expect(const SlotEvent& event) { events_.push_back({{event}, clock_->timer.mark()}); }
  void expect_freeze(SlotId slot);
  // A faulted block that leaves before it has told the interconnect never does.
  void waive_freeze(SlotId slot) { freeze_due_[index(slot)].reset(); }

  // The command that the next command commit stands for.
  const Command* next_command() const { return commands_.empty() ? nullptr : &commands_.front().item; }

  void audit(const SmOutputs& outputs);
  // The cycle from which the unit owes something, if no input comes.
  Cycle next_due() const;

 private:
  struct ExpectedEvent {
    SlotEvent event;
    std::uint64_t unknown_bits = 0;
    bool has_timer = false;

    bool matches(const SlotEvent& seen) const;
  };

  template <class Input>
  Input take_input(Fifo<Owed<Input>>& queue, const Commit& commit);
  void commit_operation(const Commit& commit);
  void commit_command(const Commit& commit);
  void commit_mbarrier(const Commit& commit, const SmOutputs& outputs);
  bool check_dropped(const Commit& commit);
  void check_event(const SlotEvent& event);
  void check_fault(const Fault& fault);
  void check_waiting(WarpMask shown, WarpMask warps) const;

  BlockRules& block(SlotId slot) const { return rules_->block({sm_, slot}); }
  bool disturbed(SlotId slot) const { return block(slot).frozen() || (may_freeze_ & bit(slot)) != 0; }
  SlotMask disturbed_slots() const;
  WarpMask warps_outside(SlotMask slots) const;

  SmId sm_;
  DeviceRules* rules_;
  QueryBounds* bounds_;
  const CheckClock* clock_;
  WakeChecker wakes_;
  WordChecker words_;
  HandshakeChecker handshakes_;
  Fifo<Owed<Operation>> operations_;
  Fifo<Owed<Command>> commands_;
  Fifo<Owed<Fault>> faults_;
  std::vector<Owed<ExpectedEvent>> events_;
  SlotMask may_freeze_ = 0;  // Another block of their cluster has faulted.
  std::array<std::optional<ResponseTimer::Mark>, kMaxSlots> freeze_due_{};
};

}  // namespace cbar
