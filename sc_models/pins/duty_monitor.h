// Holds whoever drives a pin-level module to its duties, and reports what it breaks as an error of SystemC.
#pragma once

#include <stdexcept>
#include <string_view>
#include <systemc>
#include <vector>

#include "sc_models/reference/port_duties.h"

namespace cbar {

// `sizes`, if the hardware can have them. If not, reports /cbar/size.
const HardwareSizes& checked_sizes(const sc_core::sc_object& module, const HardwareSizes& sizes);

// Throws even if the report's handler returns, because the module cannot be built.
[[noreturn]] void report_size(const sc_core::sc_object& module, std::string_view error);

// Calls a function that throws std::invalid_argument for sizes that it cannot serve, and reports those.
template <class Make>
auto make_or_report(const sc_core::sc_object& module, const Make& make, const HardwareSizes& sizes) {
  checked_sizes(module, sizes);
  try {
    return make(sizes);
  } catch (const std::invalid_argument& error) {
    report_size(module, error.what());
  }
}

// Reports /cbar/duty.
void report_duty(const sc_core::sc_object& port, std::string_view duty);

class DutyMonitor {
 public:
  // The ports of one SM that a report may name.
  struct Ports {
    const sc_core::sc_object& issue;
    const sc_core::sc_object& command;
    const sc_core::sc_object& word;
  };

  explicit DutyMonitor(const HardwareSizes& sizes) : tracker_(sizes), unanswered_(sizes.sms) {}

  void reset() { *this = DutyMonitor(tracker_.sizes()); }

  // In each cycle, this comes first for all SMs: one may react to what another's unit shows.
  // `Outputs` is SmOutputs or UnitOutputs.
  template <class Outputs>
  void observe(SmId sm, const Outputs& shown) {
    if (shown.wake || shown.event) tracker_.observe(sm, {.wake = shown.wake, .event = shown.event});
  }

  // An input that breaks a duty is removed, in case the report's handler returns.
  template <class Outputs>
  void check(const Ports& ports, const Outputs& shown, SmInputs& inputs) {
    if (!shown.issue_ready) inputs.issue.reset();
    if (!shown.command_ready) inputs.command.reset();
    check_taken(ports, inputs);
    if (shown.memory && !shown.memory->write && !inputs.stall_memory) ++unanswered_[index(inputs.sm)];
  }

  // A command that came through the registers. It is too late to remove.
  void check(const sc_core::sc_object& port, const ControlOffer& taken);

 private:
  void check_taken(const Ports& ports, SmInputs& inputs);
  template <class Request>
  void take(const sc_core::sc_object& port, SmId sm, std::optional<Request>& request);

  PortTracker tracker_;
  std::vector<unsigned> unanswered_;  // Each SM's reads.
};

}  // namespace cbar
