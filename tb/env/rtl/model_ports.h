// What both engines do to their Verilated models. Most of it concerns the ports that cbar_unit has once and cbar_top
// has for each SM, under the same names.
#pragma once

#include <optional>

#include "tb/env/rtl/packing.h"
#include "tb/env/rtl/rtl_context.h"

namespace cbar {

template <class Model>
void set_clock(Model& model, bool high) {
  model.clk_i = high;
  model.eval();
}

template <class Model>
void add_to_trace(Model& model, RtlContext& context) {
  if constexpr (kBuiltFeatures.trace) {
    context.connect_to_trace([&model](VerilatedVcdC& trace) { model.trace(&trace, 99); });
  }
}

template <class Port>
bool flag_at(const Port& port, unsigned element) {
  return packing::get_bits(port, element, 1) != 0;
}

template <class Record, class Valid, class Port>
void drive_offer(Valid& valid, Port& port, unsigned element, const std::optional<Record>& offer) {
  packing::set_bits(valid, element, 1, offer.has_value());
  if (offer) packing::pack(port, element, *offer);
}

template <class Record, class Valid, class Port>
void sample_offer(const Valid& valid, const Port& port, unsigned element, std::optional<Record>& offer) {
  if (flag_at(valid, element)) {
    packing::unpack(port, element, offer.emplace());
  } else {
    offer.reset();
  }
}

template <class Model>
void drive_sm_ports(Model& model, unsigned sm, const SmInputs& inputs) {
  drive_offer(model.issue_valid_i, model.issue_i, sm, inputs.issue);
  drive_offer(model.command_valid_i, model.command_i, sm, inputs.command);
  packing::set_bits(model.memory_ready_i, sm, 1, !inputs.stall_memory);
  packing::set_bits(model.word_valid_i, sm, 1, inputs.word.has_value());
  if (inputs.word) packing::set_bits(model.word_i, sm * 64, 64, *inputs.word);
}

// `Outputs` is SmOutputs or UnitOutputs.
template <class Model, class Outputs>
void sample_sm_ports(const Model& model, unsigned sm, Outputs& outputs) {
  outputs.issue_ready = flag_at(model.issue_ready_o, sm);
  outputs.command_ready = flag_at(model.command_ready_o, sm);
  outputs.idle = flag_at(model.idle_o, sm);
  outputs.waiting = packing::get_bits(model.waiting_o, sm * packing::kWarps, packing::kWarps);
  outputs.alarm.reset();
  if (flag_at(model.alarm_valid_o, sm)) outputs.alarm = packing::get_bits(model.alarm_o, sm * 32, 32);
  sample_offer(model.wake_valid_o, model.wake_o, sm, outputs.wake);
  sample_offer(model.event_valid_o, model.event_o, sm, outputs.event);
  sample_offer(model.fault_valid_o, model.fault_o, sm, outputs.fault);
  sample_offer(model.commit_valid_o, model.commit_o, sm, outputs.commit);
  sample_offer(model.memory_valid_o, model.memory_o, sm, outputs.memory);
}

// What the interconnect offers on one link.
template <class Valid, class Slots, class Message>
void sample_down(const Valid& valid, const Slots& slots, const Message& message, unsigned link, SmOutputs& outputs) {
  sample_offer(flag_at(valid, link), message, 0, outputs.down);
  if (outputs.down) outputs.down->slots = packing::get_bits(slots, link * packing::kSlots, packing::kSlots);
}

// The first cycle, from `now` on, in which the 32-bit time has reached an alarm.
inline Cycle alarm_cycle(Cycle now, std::uint32_t alarm) {
  return now + std::max(static_cast<std::int32_t>(alarm - static_cast<std::uint32_t>(now)), 0);
}

}  // namespace cbar
