// The target's side of the four phases of the TLM-2.0 base protocol. It serves one request at a time: END_REQ waits
// until that request has been executed, and the next is not begun before END_RESP.
#pragma once

#include <functional>
#include <systemc>
#include <tlm>

namespace cbar {

class PhaseTarget : public sc_core::sc_module {
 public:
  // Runs in a thread, sets the response status, and returns at the time of the response.
  using Execute = std::function<void(tlm::tlm_generic_payload&)>;
  using Backward = std::function<tlm::tlm_sync_enum(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_core::sc_time&)>;

  PhaseTarget(const sc_core::sc_module_name& name, Execute execute, Backward backward);

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& phase,
                             const sc_core::sc_time& delay);

 private:
  void run();
  void respond(tlm::tlm_generic_payload& payload);
  void end_response(const sc_core::sc_time& delay);

  Execute execute_;
  Backward backward_;
  tlm::tlm_generic_payload* request_ = nullptr;   // From BEGIN_REQ to END_REQ.
  tlm::tlm_generic_payload* response_ = nullptr;  // From BEGIN_RESP to END_RESP.
  sc_core::sc_time request_begins_;
  sc_core::sc_time response_ends_;
  sc_core::sc_event called_;
};

}  // namespace cbar
