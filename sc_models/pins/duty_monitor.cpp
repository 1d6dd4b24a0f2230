#include "sc_models/pins/duty_monitor.h"

#include <fmt/core.h>

#include <sstream>

#include "sc_models/ports/port_io.h"

namespace cbar {
namespace {

// The C++ fields are wider than the wires.
std::string_view misfit(const Operation& operation) {
  if (operation.tag > low_bits(kTagBits)) return "the tag does not fit in its 24 bits";
  if ((operation.count | operation.value) > low_bits(kCountBits) || operation.address > low_bits(kAddressBits)) {
    return "an operand does not fit in its bits, and has not been saturated";
  }
  return {};
}

std::string_view misfit(const Command& /*command*/) { return {}; }

}  // namespace

const HardwareSizes& checked_sizes(const sc_core::sc_object& module, const HardwareSizes& sizes) {
  if (const std::string error = size_error(sizes); !error.empty()) report_size(module, error);
  return sizes;
}

void report_size(const sc_core::sc_object& module, std::string_view error) {
  const std::string message = fmt::format("{}: {}", module.name(), error);
  SC_REPORT_ERROR("/cbar/size", message.c_str());
  throw std::invalid_argument(message);
}

void report_duty(const sc_core::sc_object& port, std::string_view duty) {
  SC_REPORT_ERROR("/cbar/duty", fmt::format("{}: {}", port.name(), duty).c_str());
}

template <class Request>
void DutyMonitor::take(const sc_core::sc_object& port, SmId sm, std::optional<Request>& request) {
  if (!request) return;
  std::string_view duty = misfit(*request);
  if (duty.empty()) duty = broken_duty(tracker_, sm, *request);
  if (duty.empty()) return tracker_.accept(sm, *request);
  std::ostringstream text;
  text << duty << ": " << *request;
  request.reset();
  report_duty(port, text.str());
}

void DutyMonitor::check(const sc_core::sc_object& port, const ControlOffer& taken) {
  std::optional command = taken.command;
  take(port, taken.sm, command);
}

void DutyMonitor::check_taken(const Ports& ports, SmInputs& inputs) {
  if (inputs.issue) inputs.issue->mask &= tracker_.sizes().all_lanes();
  take(ports.issue, inputs.sm, inputs.issue);
  take(ports.command, inputs.sm, inputs.command);
  if (!inputs.word) return;
  unsigned& unanswered = unanswered_[index(inputs.sm)];
  if (unanswered == 0) {
    inputs.word.reset();
    report_duty(ports.word, "a word answers no read of an earlier cycle");
  } else {
    --unanswered;
  }
}

}  // namespace cbar
