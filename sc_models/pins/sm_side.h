// The ports between an SM and its unit, under the RTL's names. A unit has each of them once, the top has a vector of
// each, and SmSignals has a signal for each.
#pragma once

#include <tuple>

#include "sc_models/ports/port_io.h"

namespace cbar {

template <template <class> class In, template <class> class Out>
struct SmSide {
  // Warp schedulers.
  In<bool> issue_valid_i{"issue_valid_i"};
  Out<bool> issue_ready_o{"issue_ready_o"};
  In<Operation> issue_i{"issue_i"};
  Out<bool> wake_valid_o{"wake_valid_o"};
  Out<Wake> wake_o{"wake_o"};

  // Dispatcher.
  In<bool> command_valid_i{"command_valid_i"};
  Out<bool> command_ready_o{"command_ready_o"};
  In<Command> command_i{"command_i"};
  Out<bool> event_valid_o{"event_valid_o"};
  Out<SlotEvent> event_o{"event_o"};
  Out<bool> fault_valid_o{"fault_valid_o"};
  Out<Fault> fault_o{"fault_o"};

  // Shared memory.
  Out<bool> memory_valid_o{"memory_valid_o"};
  In<bool> memory_ready_i{"memory_ready_i"};
  Out<WordRequest> memory_o{"memory_o"};
  In<bool> word_valid_i{"word_valid_i"};
  In<std::uint64_t> word_i{"word_i"};

  // Checkers and the clock gate.
  Out<WarpMask> waiting_o{"waiting_o"};
  Out<bool> commit_valid_o{"commit_valid_o"};
  Out<Commit> commit_o{"commit_o"};
  Out<bool> idle_o{"idle_o"};
  Out<bool> alarm_valid_o{"alarm_valid_o"};
  Out<std::uint32_t> alarm_o{"alarm_o"};
};

// Calls `visit` for each port of one SmSide, or of several side by side.
template <class Visit, class... Sides>
void for_each_sm_port(const Visit& visit, Sides&... sides) {
  visit(sides.issue_valid_i...), visit(sides.issue_ready_o...), visit(sides.issue_i...);
  visit(sides.wake_valid_o...), visit(sides.wake_o...);
  visit(sides.command_valid_i...), visit(sides.command_ready_o...), visit(sides.command_i...);
  visit(sides.event_valid_o...), visit(sides.event_o...), visit(sides.fault_valid_o...), visit(sides.fault_o...);
  visit(sides.memory_valid_o...), visit(sides.memory_ready_i...), visit(sides.memory_o...);
  visit(sides.word_valid_i...), visit(sides.word_i...);
  visit(sides.waiting_o...), visit(sides.commit_valid_o...), visit(sides.commit_o...);
  visit(sides.idle_o...), visit(sides.alarm_valid_o...), visit(sides.alarm_o...);
}

template <class Value>
using InVector = sc_core::sc_vector<sc_core::sc_in<Value>>;
template <class Value>
using OutVector = sc_core::sc_vector<sc_core::sc_out<Value>>;
template <class Value>
using PinSignal = sc_core::sc_signal<Value, sc_core::SC_MANY_WRITERS>;

// Saves declaring and binding a signal for each port.
struct SmSignals : sc_core::sc_module, SmSide<PinSignal, PinSignal> {
  explicit SmSignals(const sc_core::sc_module_name& name) : sc_module(name) {}
};

inline void sc_trace(sc_core::sc_trace_file* file, const SmSignals& signals, const std::string& name) {
  for_each_sm_port([&](const auto& signal) { sc_trace(file, signal.read(), name + '.' + signal.basename()); }, signals);
}

// A valid bit and its payload, which is zero while the bit is low.
template <class Valid, class Payload>
auto read_offer(const Valid& valid, const Payload& payload) {
  return valid.read() ? std::optional(payload.read()) : std::nullopt;
}

template <class Valid, class Payload, class Value>
void write_offer(Valid& valid, Payload& payload, const std::optional<Value>& offer) {
  valid.write(offer.has_value());
  payload.write(offer.value_or(Value{}));
}

// `pick` gives the SM's own port of each member of `side`.
template <class Side, class Pick>
SmInputs read_sm_inputs(Side& side, const Pick& pick) {
  return {.issue = read_offer(pick(side.issue_valid_i), pick(side.issue_i)),
          .command = read_offer(pick(side.command_valid_i), pick(side.command_i)),
          .word = read_offer(pick(side.word_valid_i), pick(side.word_i)),
          .stall_memory = !pick(side.memory_ready_i).read()};
}

// `Outputs` is SmOutputs or UnitOutputs.
template <class Side, class Pick, class Outputs>
void write_sm_outputs(Side& side, const Pick& pick, const Outputs& outputs) {
  pick(side.issue_ready_o).write(outputs.issue_ready);
  pick(side.command_ready_o).write(outputs.command_ready);
  pick(side.waiting_o).write(outputs.waiting);
  pick(side.idle_o).write(outputs.idle);
  write_offer(pick(side.wake_valid_o), pick(side.wake_o), outputs.wake);
  write_offer(pick(side.event_valid_o), pick(side.event_o), outputs.event);
  write_offer(pick(side.fault_valid_o), pick(side.fault_o), outputs.fault);
  write_offer(pick(side.memory_valid_o), pick(side.memory_o), outputs.memory);
  write_offer(pick(side.commit_valid_o), pick(side.commit_o), outputs.commit);
  write_offer(pick(side.alarm_valid_o), pick(side.alarm_o), outputs.alarm);
}

}  // namespace cbar
