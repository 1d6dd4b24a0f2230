#include "sc_models/tlm/tlm_engine.h"

#include <algorithm>
#include <utility>

#include "sc_models/tlm/tlm_unit.h"

namespace cbar {
namespace {

class TlmEngine final : public Engine, private RuleEffects {
 public:
  explicit TlmEngine(const HardwareSizes& sizes)
      : rules_(sizes, *this), driven_(sizes.sms), scheduled_((sizes.sms + kWordBits - 1) / kWordBits) {
    clear();
  }

  const HardwareSizes& sizes() const override { return rules_.sizes(); }
  Cycle now() const override { return now_; }
  void reset() override { clear(); }
  std::span<const SmId> active() const override { return active_; }
  const SmOutputs& outputs(SmId sm) const override { return units_[index(sm)].outputs(); }
  const BusOutputs& bus() const override { return bus_; }
  void inspect(SmId sm, SlotId slot, SlotState& state) const override { rules_.inspect({sm, slot}, now_, state); }

  void tick(const CycleInputs& inputs) override {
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
    return busy ? now_ : std::max(alarm_, now_);
  }

  void skip_to(Cycle cycle) override {
    if (cycle <= now_) return;
    now_ = cycle;
    active_.clear();
  }

 private:
  static constexpr unsigned kWordBits = 64;
  static constexpr SmInputs kUndriven{};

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
  BusOutputs bus_;
  Cycle now_ = 0;
  Cycle alarm_ = kNever;  // The earliest of the units'.
};

}  // namespace

std::unique_ptr<Engine> make_tlm_engine(const HardwareSizes& sizes, bool /*registers*/) {
  return std::make_unique<TlmEngine>(sizes);
}

}  // namespace cbar
