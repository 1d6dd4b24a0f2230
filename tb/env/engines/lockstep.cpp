#include "tb/env/engines/lockstep.h"

#include <algorithm>
#include <sstream>
#include <string>

#include "sc_models/ports/field_printer.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/reference/port_tracker.h"

namespace cbar {
namespace {

// Narrows a difference down to the first field that has one, and words it. Empty if there is none.
template <class Value>
std::string describe_difference(const std::string& signal, const Value& model, const Value& rtl) {
  if (model == rtl) return {};
  std::string found;
  if constexpr (PortRecord<Value>) {
    const auto look = [&](const char* field, const auto& in_model, const auto& in_rtl) {
      if (found.empty()) found = describe_difference(signal.empty() ? field : signal + '.' + field, in_model, in_rtl);
    };
    for_each_field(look, model, rtl);
  } else if constexpr (requires { model.has_value(); }) {
    if (model && rtl) found = describe_difference(signal, *model, *rtl);
  } else if constexpr (requires { model.begin(); }) {
    for (std::size_t at = 0; model.size() == rtl.size() && at < model.size() && found.empty(); ++at) {
      found = describe_difference(signal + '[' + std::to_string(at) + ']', model[at], rtl[at]);
    }
  }
  if (!found.empty()) return found;

  std::ostringstream text;
  print_field(text << signal << " is ", model);
  print_field(text << " in the model and ", rtl);
  return text.str() + " in the RTL";
}

// Follows one SM's ports to know which of its slots are worth comparing.
class SlotWatch {
 public:
  // An accepted command.
  void see(const Command& command, const HardwareOptions& options) {
    if (command.kind == CommandKind::kResume) restoring_ &= ~bit(command.slot);
    if (!places_block(command, options)) return;
    if (command.kind == CommandKind::kLoad) restoring_ |= bit(command.slot);
    warps_[index(command.slot)] = command.place.warps;
  }

  // Returns the slots to compare in this cycle.
  SlotMask see(const SmOutputs& out) {
    if (out.commit) touched_ |= out.commit->step == UnitStep::kVisit ? woken_slots(out) : bit(out.commit->slot);
    SlotMask quiet = 0;
    if (out.idle) quiet = ~restoring_;
    if (out.event && out.event->kind == SlotEventKind::kQuiet) quiet = bit(out.event->slot);
    const SlotMask due = touched_ & quiet;
    touched_ &= ~due;
    return due;
  }

 private:
  SlotMask woken_slots(const SmOutputs& out) const {
    SlotMask slots = 0;
    for (unsigned slot = 0; out.wake && slot < kMaxSlots; ++slot) {
      if ((warps_[slot] & out.wake->warps) != 0) slots |= bit(slot);
    }
    return slots;
  }

  SlotMask touched_ = 0;
  SlotMask restoring_ = 0;  // Half a context has no defined state.
  std::array<WarpMask, kMaxSlots> warps_{};
};

// The model answers the caller, since the RTL has just been found to say the same.
class Lockstep final : public ForwardingEngine {
 public:
  Lockstep(std::unique_ptr<Engine> model, std::unique_ptr<Engine> rtl)
      : ForwardingEngine(std::move(model)), rtl_(std::move(rtl)), watches_(sizes().sms) {}

  void reset() override {
    model().reset();
    rtl_->reset();
    std::fill(watches_.begin(), watches_.end(), SlotWatch{});
    for (unsigned sm = 0; sm < sizes().sms; ++sm) compare_outputs(static_cast<SmId>(sm));
    compare_bus();
  }

  void tick(const CycleInputs& inputs) override {
    for (const SmInputs& in : inputs.sms) {
      if (in.command && model().outputs(in.sm).command_ready) watches_[index(in.sm)].see(*in.command, sizes().options);
    }
    if (const auto taken = taken_control(model(), inputs)) {
      watches_[index(taken->sm)].see(taken->command, sizes().options);
    }
    model().tick(inputs);
    rtl_->tick(inputs);

    const std::span<const SmId> in_model = model().active();
    const std::span<const SmId> in_rtl = rtl_->active();
    active_.clear();
    std::set_union(in_model.begin(), in_model.end(), in_rtl.begin(), in_rtl.end(), std::back_inserter(active_));
    for (const SmId sm : active_) compare_outputs(sm);
    compare_bus();
    for (const SmId sm : active_) compare_quiet_slots(sm);
    compare_next_activity();
  }

  void skip_to(Cycle cycle) override {
    if (cycle > now()) active_.clear();
    model().skip_to(cycle);
    rtl_->skip_to(cycle);
  }

 private:
  Engine& model() const { return inner(); }

  void compare_outputs(SmId sm) const {
    const SmOutputs& in_model = model().outputs(sm);
    const SmOutputs& in_rtl = rtl_->outputs(sm);
    if (in_model != in_rtl) fail("SM " + std::to_string(index(sm)), describe_difference("", in_model, in_rtl));
  }

  void compare_bus() const {
    if (model().bus() != rtl_->bus()) fail("the bus", describe_difference("", model().bus(), rtl_->bus()));
  }

  // Only this shows the idle and alarm outputs of the interconnect and the registers.
  void compare_next_activity() const {
    const Cycle in_model = model().next_activity();
    const Cycle in_rtl = rtl_->next_activity();
    if (in_model != in_rtl) fail("when the clock must run", describe_difference("the next cycle", in_model, in_rtl));
  }

  void compare_quiet_slots(SmId sm) {
    for (const auto slot : Members<SlotId>(watches_[index(sm)].see(model().outputs(sm)))) {
      model().inspect(sm, slot, model_state_);
      rtl_->inspect(sm, slot, rtl_state_);
      if (model_state_ == rtl_state_) continue;
      fail("SM " + std::to_string(index(sm)),
           describe_difference("slot[" + std::to_string(index(slot)) + ']', model_state_, rtl_state_));
    }
  }

  [[noreturn]] void fail(const std::string& where, const std::string& difference) const {
    throw CheckFailure("model and RTL disagree in cycle " + std::to_string(now()) + " on " + where + ": " + difference);
  }

  std::unique_ptr<Engine> rtl_;
  std::vector<SlotWatch> watches_;  // For each SM.
  std::vector<SmId> active_;        // In either engine.
  SlotState model_state_;
  SlotState rtl_state_;
};

}  // namespace

std::unique_ptr<Engine> make_lockstep(std::unique_ptr<Engine> model, std::unique_ptr<Engine> rtl) {
  return std::make_unique<Lockstep>(std::move(model), std::move(rtl));
}

}  // namespace cbar
