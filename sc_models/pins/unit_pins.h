// The barrier unit of one SM with the ports of rtl/cbar_unit.sv. docs/systemc.md says how to use it.
#pragma once

#include <memory>

#include "sc_models/pins/duty_monitor.h"
#include "sc_models/pins/part_cores.h"
#include "sc_models/pins/sm_side.h"

namespace cbar {

// What UnitModel and its Verilated twin, UnitRtl, have in common.
class UnitPins : public sc_core::sc_module, public SmSide<sc_core::sc_in, sc_core::sc_out> {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<bool> rst_ni{"rst_ni"};
  sc_core::sc_in<std::uint32_t> time_i{"time_i"};

  // Interconnect.
  sc_core::sc_out<bool> up_valid_o{"up_valid_o"};
  sc_core::sc_in<bool> up_ready_i{"up_ready_i"};
  sc_core::sc_out<UpMessage> up_o{"up_o"};
  sc_core::sc_in<bool> down_valid_i{"down_valid_i"};
  sc_core::sc_out<bool> down_ready_o{"down_ready_o"};
  sc_core::sc_in<SlotMask> down_slots_i{"down_slots_i"};
  sc_core::sc_in<DownMessage> down_i{"down_i"};  // Its own `slots` are ignored.
  sc_core::sc_out<SlotMask> begun_o{"begun_o"};

  // Registers.
  sc_core::sc_in<bool> probe_valid_i{"probe_valid_i"};
  sc_core::sc_in<SlotId> probe_i{"probe_i"};
  sc_core::sc_out<bool> block_reply_valid_o{"block_reply_valid_o"};
  sc_core::sc_out<BlockReply> block_reply_o{"block_reply_o"};
  sc_core::sc_out<bool> named_reply_valid_o{"named_reply_valid_o"};
  sc_core::sc_out<NamedReply> named_reply_o{"named_reply_o"};

  // Binds the ports of SmSide.
  void bind(SmSignals& signals);

 protected:
  using MakeCore = std::unique_ptr<UnitCore>(const HardwareSizes&);
  UnitPins(const sc_core::sc_module_name& name, const HardwareSizes& sizes, MakeCore& make_core);

 private:
  void on_edge();
  UnitStimulus read_inputs();
  void check_probe(std::optional<SlotId>& probe);
  void write_outputs();

  std::unique_ptr<UnitCore> core_;
  unsigned slots_;
  bool answers_probes_;
  DutyMonitor duties_;
  UnitResponse shown_;
  std::optional<std::uint32_t> last_time_;  // Of the last edge; nothing before the start.
  bool probing_ = false;
};

class UnitModel final : public UnitPins {
 public:
  UnitModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes);
};

}  // namespace cbar
