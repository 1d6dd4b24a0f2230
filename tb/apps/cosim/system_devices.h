// The control processor's own devices: the console, the timer, and the register that ends the run.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "sc_models/registers/register_file.h"
#include "tb/apps/cosim/cosim_end.h"

namespace cbar {

class SystemDevices : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<SystemDevices> socket{"socket"};
  sc_core::sc_out<bool> timer_interrupt{"timer_interrupt"};

  SystemDevices(const sc_core::sc_module_name& name, CosimEnd& end);

  Cycle alarm() const;  // kNever while the timer is off.

 private:
  SC_HAS_PROCESS(SystemDevices);

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug(tlm::tlm_generic_payload& payload);
  std::optional<std::uint32_t> read(std::uint32_t offset);
  bool write(std::uint32_t offset, std::uint32_t value);
  void run_timer();

  CosimEnd& end_;
  RegisterFile file_;
  sc_core::sc_event written_;
};

}  // namespace cbar
