// The units, their interconnect and the registers, with the ports of rtl/cbar_top.sv. Each vector has a port for each
// SM.
#pragma once

#include <functional>
#include <memory>

#include "sc_models/pins/duty_monitor.h"
#include "sc_models/pins/sm_side.h"

namespace cbar {

// TopModel and its Verilated twin, TopRtl, differ only in their engine. Any other with registers serves too.
class TopPins : public sc_core::sc_module, public SmSide<InVector, OutVector> {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<bool> rst_ni{"rst_ni"};
  sc_core::sc_in<bool> clock_gating_i{"clock_gating_i"};  // It changes no output, so it is not read.
  sc_core::sc_in<std::uint32_t> time_i{"time_i"};

  // APB, and the interrupt.
  sc_core::sc_in<bool> psel_i{"psel_i"};
  sc_core::sc_in<bool> penable_i{"penable_i"};
  sc_core::sc_in<bool> pwrite_i{"pwrite_i"};
  sc_core::sc_in<std::uint32_t> pstrb_i{"pstrb_i"};
  sc_core::sc_in<std::uint32_t> paddr_i{"paddr_i"};  // The low 12 bits count.
  sc_core::sc_in<std::uint32_t> pwdata_i{"pwdata_i"};
  sc_core::sc_out<bool> pready_o{"pready_o"};
  sc_core::sc_out<bool> pslverr_o{"pslverr_o"};
  sc_core::sc_out<std::uint32_t> prdata_o{"prdata_o"};
  sc_core::sc_out<bool> interrupt_o{"interrupt_o"};

  InVector<bool> stall_up_i{"stall_up_i"};
  InVector<bool> stall_down_i{"stall_down_i"};

  // Unlike the RTL's, these speak for the units too: the clock may stop while idle, until an input or the alarm.
  sc_core::sc_out<bool> shared_idle_o{"shared_idle_o"};
  sc_core::sc_out<bool> shared_alarm_valid_o{"shared_alarm_valid_o"};
  sc_core::sc_out<std::uint32_t> shared_alarm_o{"shared_alarm_o"};

  // `make_engine` gets `sizes` with a link for each SM.
  using MakeEngine = std::function<std::unique_ptr<Engine>(const HardwareSizes&)>;
  TopPins(const sc_core::sc_module_name& name, HardwareSizes sizes, const MakeEngine& make_engine);

  // Binds one SM's ports of SmSide.
  void bind(unsigned sm, SmSignals& signals);

  // For a look inside, as with `inspect`.
  const Engine& engine() const { return *engine_; }

 private:
  void run();
  void follow_time();
  void read_inputs();
  void write_outputs();

  std::unique_ptr<Engine> engine_;
  DutyMonitor duties_;
  CycleInputs inputs_;
};

class TopModel final : public TopPins {
 public:
  TopModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes);
};

}  // namespace cbar
