#include "sc_models/tlm/tlm_engine.h"

#include <algorithm>
#include <utility>

#include "sc_models/ports/control.h"
#include "sc_models/registers/barrier_registers.h"
#include "sc_models/tlm/tlm_unit.h"

namespace cbar {
namespace {

class TlmEngine final : public RulesEngine, private RuleEffects {
 public:
  TlmEngine(const HardwareSizes& sizes, bool registers)
      : rules_(sizes, *this), driven_(sizes.sms), scheduled_((sizes.sms + kWordBits - 1) / kWordBits) {
    if (registers) registers_.emplace(sizes);
    clear();
  }

  const DeviceRules& rules() const override { return rules_; }
  const HardwareSizes& sizes() const override { return rules_.sizes(); }
  Cycle now() const override { return now_; }
  void reset() override { clear(); }
  std::span<const SmId> active() const override { return active_; }
  const SmOutputs& outputs(SmId sm) const override { return units_[index(sm)].outputs(); }
  const BusOutputs& bus() const override { return registers_ ? registers_->bus() : kNoBus; }
  void inspect(SmId sm, SlotId slot, SlotState& state) const override { rules_.inspect({sm, slot}, now_, state); }

  std::optional<std::uint32_t> peek(std::uint32_t offset) override {
    return registers_ ? std::optional(registers_->peek(now_, offset)) : std::nullopt;
  }

  std::optional<ControlOffer> control_offer() const override {
    return registers_ ? registers_->control_offer() : std::nullopt;
  }

  // The path of a common operation is inlined whole. `noinline`, here and in TlmUnit, keeps the rare ones out.
  [[gnu::flatten]] void tick(const CycleInputs& from_sms) override {
    const CycleInputs& inputs = registers_ ? unit_inputs_.of(*this, from_sms) : from_sms;
    if (registers_) tick_registers(*registers_, inputs.bus);
    for (const SmInputs& driven : inputs.sms) {
      driven_.at(index(driven.sm)) = &driven;
      schedule(driven.sm);
    }
    if (alarm_ <= now_) ring_alarms();
    // Units step in ascending order, which is how a reader of `commit` orders the steps of one cycle.
    active_.clear();
    for (unsigned word = 0; word < scheduled_.size(); ++word) {
      for (const unsigned sm : Members(scheduled_[word])) active_.push_back(static_cast<SmId>(word * kWordBits + sm));
      scheduled_[word] = 0;
    }
    for (const SmId sm : active_) tick_unit(sm);
    ++now_;
  }

  Cycle next_activity() const override {
    const bool busy = std::any_of(scheduled_.begin(), scheduled_.end(), [](std::uint64_t word) { return word != 0; });
    if (busy || (registers_ && !active_.empty())) return now_;
    return std::max(std::min(alarm_, registers_ ? registers_->next_activity(now_) : kNever), now_);
  }

  void skip_to(Cycle cycle) override {
    if (cycle <= now_) return;
    now_ = cycle;
    active_.clear();
  }

 private:
  static constexpr unsigned kWordBits = 64;
  static constexpr BusOutputs kNoBus{};

  void clear() {
    rules_.reset();
    units_.clear();
    active_.clear();
    for (unsigned number = 0; number < rules_.sizes().sms; ++number) {
      active_.push_back(static_cast<SmId>(number));
      units_.emplace_back(active_.back(), rules_);
    }
    std::fill(driven_.begin(), driven_.end(), &kUndriven);
    std::fill(scheduled_.begin(), scheduled_.end(), 0);
    alarm_ = kNever;
    if (registers_) registers_->reset();
    named_replies_ = {};
  }

  // A probe is answered from the rules in the cycle in which it is sent.
  [[gnu::noinline]] void tick_registers(BarrierRegisters& registers, const std::optional<ApbRequest>& bus) {
    for (const SmId sm : active_) registers.observe(sm, outputs(sm), false);
    RegisterInputs inputs{.bus = bus, .control_taken = unit_inputs_.has_control()};
    const RegisterProbes& probes = registers.probes();
    if (probes.cluster) inputs.cluster = rules_.cluster_reply(0, *probes.cluster);
    if (probes.slot) {
      const BlockRules& block = rules_.block({probes.sm, *probes.slot});
      inputs.block = block.block_reply();
      for (const BarrierId id : Members<BarrierId>(inputs.block->open)) named_replies_.push(block.named_reply(id));
    } else if (!named_replies_.empty()) {
      inputs.named = named_replies_.pop();
    }
    registers.tick(now_, inputs);
  }

  void schedule(SmId sm) { scheduled_[index(sm) / kWordBits] |= bit(index(sm) % kWordBits); }

  void tick_unit(SmId sm) {
    TlmUnit& unit = units_[index(sm)];
    const Cycle old_alarm = unit.alarm();
    const SmInputs& inputs = *std::exchange(driven_[index(sm)], &kUndriven);
    if (const auto sender = unit.tick(inputs, now_)) units_[index(*sender)].count_served_request();
    if (unit.needs_tick()) schedule(sm);
    if (unit.alarm() < alarm_) {
      alarm_ = unit.alarm();
    } else if (old_alarm == alarm_ && unit.alarm() != old_alarm) {
      find_alarm();
    }
  }

  void ring_alarms() {
    for (unsigned sm = 0; sm < units_.size(); ++sm) {
      if (units_[sm].alarm() <= now_) schedule(static_cast<SmId>(sm));
    }
  }

  void find_alarm() {
    alarm_ = kNever;
    for (const TlmUnit& unit : units_) alarm_ = std::min(alarm_, unit.alarm());
  }

  TlmUnit& rouse(SmId sm) {
    schedule(sm);
    return units_[index(sm)];
  }

  void wake(SlotAddress block, const Wake& wake) override { rouse(block.sm).add_wake(block.slot, wake); }
  void fault(SlotAddress block, const Fault& fault) override { rouse(block.sm).add_fault(fault); }
  void event(SlotAddress block, const SlotEvent& event) override { rouse(block.sm).add_event(event); }
  void drain(SlotAddress block, const SlotEvent& event) override { rouse(block.sm).add_drain(event); }
  void spread_fault(SlotAddress block) override { rouse(block.sm).freeze(block.slot); }
  void request(const MbarrierRequest& request) override {
    units_[index(request.sender)].count_sent_request();
    rouse(request.holder.sm).add_request(request);
  }

  DeviceRules rules_;
  std::vector<TlmUnit> units_;
  std::vector<const SmInputs*> driven_;
  std::vector<std::uint64_t> scheduled_;  // One bit for each unit that the next tick visits.
  std::vector<SmId> active_;
  std::optional<BarrierRegisters> registers_;
  UnitInputs unit_inputs_;
  Fifo<NamedReply> named_replies_;
  Cycle now_ = 0;
  Cycle alarm_ = kNever;  // The earliest of the units'.
};

}  // namespace

std::unique_ptr<RulesEngine> make_rules_engine(const HardwareSizes& sizes, bool registers) {
  return std::make_unique<TlmEngine>(sizes, registers);
}

}  // namespace cbar
