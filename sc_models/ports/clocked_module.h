// What the cycle-accurate SystemC modules share: signals that carry the ports' records, and a clocked process that
// costs nothing while its module is idle.
#pragma once

#include <systemc>

#include "sc_models/ports/port_io.h"

namespace cbar {

// Lighter than sc_in and sc_out. They bind to any sc_signal.
template <class Value>
using InPort = sc_core::sc_port<sc_core::sc_signal_in_if<Value>>;
template <class Value>
using OutPort = sc_core::sc_port<sc_core::sc_signal_inout_if<Value>>;

template <class Value>
using Wire = sc_core::sc_signal<Value, sc_core::SC_UNCHECKED_WRITERS>;

// A module with a synchronous reset that follows the clock only while it is busy. A derived class adds the inputs that
// can end its sleep to `sensitive`.
class ClockedModule : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk{"clk"};
  sc_core::sc_in<bool> rst_n{"rst_n"};

 protected:
  using SC_CURRENT_USER_MODULE = ClockedModule;  // SystemC 2.3 needs SC_HAS_PROCESS, and 3.0 warns of it.

  explicit ClockedModule(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(run);
    sensitive << rst_n;
  }

  virtual void on_reset() = 0;
  virtual void on_clock() = 0;

  // Whether the next clock edge could change anything, with the inputs as they are.
  virtual bool busy() const = 0;

 private:
  // The clock is a dynamic trigger because the kernel visits every statically sensitive process on every edge.
  void run() {
    const bool running = rst_n.read();
    if (clk.posedge()) running ? on_clock() : on_reset();
    if (!running || busy()) next_trigger(clk.posedge_event());
  }
};

}  // namespace cbar
