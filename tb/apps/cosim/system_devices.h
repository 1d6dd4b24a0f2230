// The control processor's own devices: the console, the timers, the software interrupt, and the register that ends the
// run.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "sc_models/registers/register_file.h"
#include "tb/apps/cosim/cosim_end.h"

namespace cbar {

class SystemDevices : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<SystemDevices> socket{"socket"};
  tlm_utils::simple_target_socket<SystemDevices> clint_socket{"clint_socket"};
  sc_core::sc_out<bool> timer_interrupt{"timer_interrupt"};  // Of either timer.
  sc_core::sc_out<bool> software_interrupt{"software_interrupt"};

  SystemDevices(const sc_core::sc_module_name& name, CosimEnd& end);

  Cycle alarm() const;  // The cycle from which a timer interrupts.
  std::uint64_t real_time(Cycle now) const { return now + time_offset_; }

 private:
  SC_HAS_PROCESS(SystemDevices);

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug(tlm::tlm_generic_payload& payload);
  std::optional<std::uint32_t> read(std::uint32_t offset);
  bool write(std::uint32_t offset, std::uint32_t value);
  void clint_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned clint_debug(tlm::tlm_generic_payload& payload);
  std::optional<std::uint32_t> clint_read(std::uint32_t offset);
  bool clint_write(std::uint32_t offset, std::uint32_t value);
  void drive_interrupts();

  CosimEnd& end_;
  RegisterFile file_;
  RegisterFile clint_;
  std::uint64_t time_offset_ = 0;  // Of MTIME from the cycle.
  sc_core::sc_event written_;
};

}  // namespace cbar
