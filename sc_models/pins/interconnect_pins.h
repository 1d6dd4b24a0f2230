// The interconnect with the ports of rtl/cbar_interconnect.sv. Each vector has `sizes.links` ports.
#pragma once

#include <memory>

#include "sc_models/pins/part_cores.h"
#include "sc_models/pins/sm_side.h"

namespace cbar {

// What InterconnectModel and its Verilated twin, InterconnectRtl, have in common.
class InterconnectPins : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clk_i{"clk_i"};
  sc_core::sc_in<bool> rst_ni{"rst_ni"};

  InVector<bool> up_valid_i{"up_valid_i"};
  OutVector<bool> up_ready_o{"up_ready_o"};
  InVector<UpMessage> up_i{"up_i"};
  OutVector<bool> down_valid_o{"down_valid_o"};
  InVector<bool> down_ready_i{"down_ready_i"};
  OutVector<SlotMask> down_slots_o{"down_slots_o"};
  sc_core::sc_out<DownMessage> down_o{"down_o"};  // Shared by all links. Its own `slots` are zero.
  InVector<SlotMask> begun_i{"begun_i"};

  sc_core::sc_in<bool> probe_valid_i{"probe_valid_i"};
  sc_core::sc_in<ClusterId> probe_i{"probe_i"};
  sc_core::sc_out<bool> cluster_reply_valid_o{"cluster_reply_valid_o"};
  sc_core::sc_out<ClusterReply> cluster_reply_o{"cluster_reply_o"};

  sc_core::sc_out<bool> idle_o{"idle_o"};

 protected:
  using MakeCore = std::unique_ptr<InterconnectCore>(const HardwareSizes&);
  InterconnectPins(const sc_core::sc_module_name& name, const HardwareSizes& sizes, MakeCore& make_core);

 private:
  void on_edge();
  InterconnectResponse tick();
  bool exists(ClusterId cluster, const sc_core::sc_object& port) const;

  std::unique_ptr<InterconnectCore> core_;
  unsigned clusters_;
  std::vector<UpLink> links_;
  bool started_ = false;
};

class InterconnectModel final : public InterconnectPins {
 public:
  InterconnectModel(const sc_core::sc_module_name& name, const HardwareSizes& sizes);
};

}  // namespace cbar
