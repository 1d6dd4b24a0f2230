#include "sc_models/tlm/phase_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sc_models/tlm/timed_outputs.h"

namespace cbar {

PhaseTarget::PhaseTarget(const sc_core::sc_module_name& name, Execute execute, Backward backward)
    : sc_module(name), execute_(std::move(execute)), backward_(std::move(backward)) {
  SC_HAS_PROCESS(PhaseTarget);
  SC_THREAD(run);
}

tlm::tlm_sync_enum PhaseTarget::forward(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& phase,
                                        const sc_core::sc_time& delay) {
  if (phase > tlm::END_RESP) return tlm::TLM_ACCEPTED;  // An ignorable phase.
  if (phase == tlm::BEGIN_REQ && request_ == nullptr) {
    if (payload.has_mm()) payload.acquire();
    request_ = &payload;
    request_begins_ = sc_core::sc_time_stamp() + delay;
    called_.notify(sc_core::SC_ZERO_TIME);
    return tlm::TLM_ACCEPTED;
  }
  if (phase == tlm::END_RESP && response_ == &payload) {
    end_response(delay);
    return tlm::TLM_COMPLETED;
  }
  const char* why = phase == tlm::BEGIN_REQ  ? "before END_REQ of the request before it"
                    : phase == tlm::END_RESP ? "for a transaction that has no response in progress"
                                             : "on the forward path";
  const std::string message = fmt::format("{}: {} came {}", get_parent_object()->name(), phase.get_name(), why);
  SC_REPORT_ERROR("/cbar/protocol", message.c_str());
  payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  return tlm::TLM_COMPLETED;
}

void PhaseTarget::run() {
  for (;;) {
    while (request_ == nullptr || response_ != nullptr) wait(called_);
    const sc_core::sc_time start = std::max(request_begins_, response_ends_);
    if (start > sc_core::sc_time_stamp()) wait(time_until(start));
    execute_(*request_);
    respond(*std::exchange(request_, nullptr));
  }
}

void PhaseTarget::respond(tlm::tlm_generic_payload& payload) {
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay;
  backward_(payload, phase, delay);

  response_ = &payload;
  phase = tlm::BEGIN_RESP;
  delay = sc_core::SC_ZERO_TIME;
  const tlm::tlm_sync_enum answer = backward_(payload, phase, delay);
  const bool ended = answer == tlm::TLM_COMPLETED || (answer == tlm::TLM_UPDATED && phase == tlm::END_RESP);
  if (ended && response_ != nullptr) end_response(delay);
}

void PhaseTarget::end_response(const sc_core::sc_time& delay) {
  response_ends_ = sc_core::sc_time_stamp() + delay;
  tlm::tlm_generic_payload& payload = *std::exchange(response_, nullptr);
  if (payload.has_mm()) payload.release();
  called_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace cbar
