#include "tb/env/scoreboard/scoreboard.h"

#include <algorithm>
#include <utility>

#include "sc_models/ports/control.h"
#include "sc_models/ports/forwarding_engine.h"
#include "tb/env/scoreboard/unit_checker.h"

namespace cbar {
namespace {

// What is owed is looked over this often, rather than in every cycle.
constexpr std::uint64_t kAuditInterval = ResponseTimer::kBusyCycles / 4;

class Scoreboard final : public ForwardingEngine, private RuleEffects {
 public:
  explicit Scoreboard(std::unique_ptr<Engine> engine)
      : ForwardingEngine(std::move(engine)), rules_(inner().sizes(), *this), bounds_(rules_, clock_.timer) {
    forget_everything();
  }

  void reset() override {
    inner().reset();
    forget_everything();
  }

  void tick(const CycleInputs& inputs) override {
    const bool stalled = take_inputs(unit_inputs_.of(inner(), inputs));
    inner().tick(inputs);
    ++clock_.now;
    const bool busy = check_outputs();
    if (stalled) return;
    busy ? clock_.timer.pass_busy_cycle() : clock_.timer.pass_quiet_cycles(1);
    audit_if_time();
  }

  // An engine that has lost something says that it has nothing to do. It is ticked anyway, until that is found out.
  Cycle next_activity() const override {
    const Cycle own = inner().next_activity();
    if (own <= clock_.now + ResponseTimer::kQuietCycles || awaiting_memory_ != 0) return own;
    Cycle due = kNever;
    for (const UnitChecker& checker : units_) due = std::min(due, checker.next_due());
    return due == kNever ? own : std::min(own, std::max(due, clock_.now) + ResponseTimer::kQuietCycles);
  }

  void skip_to(Cycle cycle) override {
    inner().skip_to(cycle);
    if (cycle <= clock_.now) return;
    if (awaiting_memory_ == 0) clock_.timer.pass_quiet_cycles(std::min(cycle - clock_.now, ResponseTimer::kBusyCycles));
    clock_.now = cycle;
    audit_if_time();
  }

 private:
  UnitChecker& unit(SmId sm) { return units_[index(sm)]; }

  void forget_everything() {
    rules_.reset();
    clock_.now = inner().now();
    units_.clear();
    for (unsigned sm = 0; sm < rules_.sizes().sms; ++sm) {
      units_.emplace_back(static_cast<SmId>(sm), rules_, bounds_, clock_);
    }
    driven_.assign(units_.size(), &kUndriven);
    holding_.clear();
    awaiting_memory_ = 0;
  }

  // Returns whether the environment holds anything up in this cycle.
  bool take_inputs(const CycleInputs& inputs) {
    for (const SmInputs& driven : inputs.sms) {
      driven_.at(index(driven.sm)) = &driven;
      unit(driven.sm).take_inputs(inner().outputs(driven.sm), driven);
      if (driven.word) --awaiting_memory_;
    }
    bool stalled = awaiting_memory_ != 0;
    for (const SmId sm : inner().active()) {
      const SmOutputs& shown = inner().outputs(sm);
      const SmInputs& driven = *driven_[index(sm)];
      if (shown.memory && !driven.stall_memory) {
        unit(sm).words().take_access(*shown.memory);
        if (!shown.memory->write) ++awaiting_memory_;
      }
      if (unit(sm).handshakes().take_inputs(shown, driven)) stalled = true;
      if (unit(sm).handshakes().holds_offer()) holding_.push_back(sm);
    }
    for (const SmInputs& driven : inputs.sms) driven_[index(driven.sm)] = &kUndriven;
    return stalled;
  }

  // Returns whether any unit has committed a step.
  bool check_outputs() {
    for (const SmId sm : holding_) unit(sm).handshakes().check_offers(inner().outputs(sm));
    holding_.clear();
    bool busy = false;
    const std::span<const SmId> active = inner().active();
    for (const SmId sm : active) {
      const SmOutputs& shown = inner().outputs(sm);
      if (!shown.commit) continue;
      busy = true;
      if (shown.commit->step == UnitStep::kCommand) waive_freezes(sm);
      unit(sm).take_commit(*shown.commit, shown);
    }
    for (const SmId sm : active) unit(sm).check_results(inner().outputs(sm));
    return busy;
  }

  void waive_freezes(SmId sm) {
    const Command* command = unit(sm).next_command();
    const bool leaves = command && (command->kind == CommandKind::kQuiesce || command->kind == CommandKind::kAbort);
    if (!leaves || !rules_.misuse(sm, *command).empty()) return;
    const BlockRules& leaver = rules_.block({sm, command->slot});
    if (!leaver.frozen()) return;
    for (const BlockRules* member : rules_.cluster_of(leaver).blocks()) {
      unit(member->address().sm).waive_freeze(member->address().slot);
    }
  }

  void audit_if_time() {
    if (clock_.timer.since(audited_) < kAuditInterval) return;
    audited_ = clock_.timer.mark();
    for (unsigned sm = 0; sm < units_.size(); ++sm) units_[sm].audit(inner().outputs(static_cast<SmId>(sm)));
  }

  void wake(SlotAddress at, const Wake& wake) override { unit(at.sm).wakes().expect(rules_.block(at), wake); }
  void fault(SlotAddress at, const Fault& fault) override { unit(at.sm).expect(fault); }
  void event(SlotAddress at, const SlotEvent& event) override { unit(at.sm).expect(event); }
  void request(const MbarrierRequest& request) override { unit(request.holder.sm).words().expect(request); }
  void spread_fault(SlotAddress at) override { unit(at.sm).expect_freeze(at.slot); }
  void drain(SlotAddress at, const SlotEvent& event) override {
    unit(at.sm).wakes().fix_answers(rules_.block(at));
    unit(at.sm).expect(event);
  }

  UnitInputs unit_inputs_;
  CheckClock clock_;
  DeviceRules rules_;
  QueryBounds bounds_;
  std::vector<UnitChecker> units_;
  std::vector<const SmInputs*> driven_;
  std::vector<SmId> holding_;     // Units with an offer that was not taken.
  unsigned awaiting_memory_ = 0;  // Reads without an answer.
  ResponseTimer::Mark audited_{};
};

}  // namespace

std::unique_ptr<Engine> with_scoreboard(std::unique_ptr<Engine> engine) {
  return std::make_unique<Scoreboard>(std::move(engine));
}

}  // namespace cbar
