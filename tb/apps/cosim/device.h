// The GPU on the bus: a bridge from TLM-2.0 to the engine's APB pins, the dispatcher's registers, and a thread that
// keeps the harness in step with SystemC's time.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "tb/apps/cosim/command_guard.h"
#include "tb/apps/cosim/cosim_end.h"
#include "tb/apps/cosim/dispatcher_registers.h"

namespace cbar {

class CosimDevice : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<CosimDevice> barrier_socket{"barrier_socket"};
  tlm_utils::simple_target_socket<CosimDevice> dispatcher_socket{"dispatcher_socket"};
  tlm_utils::simple_initiator_socket<CosimDevice> dma_socket{"dma_socket"};  // Reads launches, by DMI.
  sc_core::sc_out<bool> interrupt{"interrupt"};                              // Of either block of registers.

  // `engine` has registers, and `gpu` runs on it.
  CosimDevice(const sc_core::sc_module_name& name, CommandGuard& engine, Gpu& gpu, std::vector<PtxModule> modules,
              CosimEnd& end);

  DispatcherRegisters& dispatcher() { return dispatcher_; }

  // Why kernels that still run will never interrupt, if that is so. It may take several calls to find out.
  std::optional<std::string> look_for_hang();

 private:
  SC_HAS_PROCESS(CosimDevice);

  void run();
  void catch_up();
  template <class Access>
  void serve(sc_core::sc_time& delay, Access access);
  void barrier_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void dispatcher_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned barrier_debug(tlm::tlm_generic_payload& payload);
  unsigned dispatcher_debug(tlm::tlm_generic_payload& payload);
  std::optional<std::uint32_t> transfer(ApbRequest request);
  std::span<const std::uint8_t> memory_from(std::uint64_t address);

  CommandGuard& engine_;
  Gpu& gpu_;
  CosimEnd& end_;
  DispatcherRegisters dispatcher_;
  sc_core::sc_mutex ticking_;  // A tick takes delta cycles, in which another thread could start one.
  sc_core::sc_event accessed_;
};

}  // namespace cbar
