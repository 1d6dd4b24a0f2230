// One interconnect and the units on its links, wired up. The signals that lead outside are public: an SM writes
// `from_sm` and reads `to_sm`, and the registers use the probes and the replies.
#pragma once

#include "sc_models/barrier/unit_module.h"
#include "sc_models/interconnect/interconnect_module.h"

namespace cbar {

class BarrierFabric : public sc_core::sc_module {
 public:
  // A unit and the signals on its ports.
  struct Node : sc_core::sc_module {
    Node(const sc_core::sc_module_name& name, const HardwareSizes& sizes);

    Wire<SmInputs> from_sm{"from_sm"};
    Wire<UnitOutputs> to_sm{"to_sm"};
    Wire<UpLink> up{"up"};
    Wire<DownLink> down{"down"};
    Wire<std::optional<SlotId>> probe{"probe"};
    Wire<UnitReplies> replies{"replies"};
    UnitModule unit;
  };

  sc_core::sc_in<bool> clk{"clk"};
  sc_core::sc_in<bool> rst_n{"rst_n"};
  sc_core::sc_in<std::uint32_t> time{"time"};  // The cycle number.

  sc_core::sc_vector<Node> nodes{"sm"};
  Wire<LinkStalls> stalls{"stalls"};
  Wire<std::optional<ClusterId>> probe{"probe"};
  Wire<std::optional<ClusterReply>> reply{"reply"};
  Wire<bool> interconnect_idle{"interconnect_idle", true};

  // `units` is at most `sizes.links`.
  BarrierFabric(const sc_core::sc_module_name& name, const HardwareSizes& sizes, unsigned units);

 private:
  InterconnectModule interconnect_;
};

}  // namespace cbar
