// The barrier hardware of a device behind TLM-2.0 sockets, for virtual platforms. docs/tlm.md has its address map and
// says how a waiter is woken.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <memory>
#include <systemc>
#include <tlm>

#include "sc_models/reference/device_rules.h"  // For SlotStage.
#include "sc_models/tlm/engine_runner.h"
#include "sc_models/tlm/phase_target.h"
#include "sc_models/tlm/tlm_engine.h"
#include "sc_models/tlm/tlm_windows.h"

namespace cbar {

class TlmBarrier : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<TlmBarrier> bus{"bus"};
  tlm::tlm_initiator_socket<64> memory{"memory"};  // To the shared memories, for mbarrier words.
  sc_core::sc_out<bool> interrupt{"interrupt"};
  // Active low. It may be left unbound.
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> rst_n{"rst_n"};

  // With the `tlm` engine, which has the barrier registers if the SMs fill exactly one interconnect. A size that the
  // hardware cannot have, or a period of zero, is reported as /cbar/size and thrown as std::invalid_argument.
  TlmBarrier(const sc_core::sc_module_name& name, const HardwareSizes& sizes, const sc_core::sc_time& period);

  // With any engine, such as one from make_engine. A transaction may then take delta cycles.
  TlmBarrier(const sc_core::sc_module_name& name, std::unique_ptr<Engine> engine, const sc_core::sc_time& period);

  // Does what a pulse on `rst_n` does. Any process may call it.
  void reset() { runner_.reset(); }

  // Notified when lanes of the warp are woken, when its block starts, and at a reset.
  const sc_core::sc_event& woken(SmId sm, WarpId warp) const { return runner_.windows().woken(sm, warp); }
  // Notified for each event of the slot, for each fault or warning found in it, and at a reset.
  const sc_core::sc_event& changed(SmId sm, SlotId slot) const { return runner_.windows().changed(sm, slot); }

 private:
  enum class Timing : bool { kLoose, kApproximate };

  void register_callbacks();
  void check(const HardwareSizes& sizes, const sc_core::sc_time& period) const;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  void watch_reset();
  bool in_reset() const { return rst_n.size() != 0 && !rst_n->read(); }

  void execute_in_phases(tlm::tlm_generic_payload& payload);
  void execute(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay, Timing timing);
  bool has_register_at(std::uint64_t address);
  tlm::tlm_response_status probe(std::uint64_t address);
  void access_register(tlm::tlm_generic_payload& payload);
  tlm::tlm_response_status access_window(tlm::tlm_generic_payload& payload);
  tlm::tlm_response_status submit(const WindowAddress& at);

  EngineRunner runner_;
  PhaseTarget phases_{"phases", [this](auto& payload) { execute_in_phases(payload); },
                      [this](auto&... call) { return bus->nb_transport_bw(call...); }};
};

}  // namespace cbar
