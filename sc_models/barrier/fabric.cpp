#include "sc_models/barrier/fabric.h"

namespace cbar {

BarrierFabric::Node::Node(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
    : sc_module(name), unit("unit", sizes) {
  unit.from_sm(from_sm);
  unit.to_sm(to_sm);
  unit.up(up);
  unit.down(down);
  unit.probe(probe);
  unit.replies(replies);
}

BarrierFabric::BarrierFabric(const sc_core::sc_module_name& name, const HardwareSizes& sizes, unsigned units)
    : sc_module(name), interconnect_("interconnect", sizes, units) {
  nodes.init(units, [&](const char* node_name, std::size_t /*link*/) { return new Node(node_name, sizes); });
  for (unsigned link = 0; link < units; ++link) {
    Node& node = nodes[link];
    node.unit.clk(clk);
    node.unit.rst_n(rst_n);
    node.unit.time(time);
    interconnect_.up[link](node.up);
    interconnect_.down[link](node.down);
  }
  interconnect_.clk(clk);
  interconnect_.rst_n(rst_n);
  interconnect_.stalls(stalls);
  interconnect_.probe(probe);
  interconnect_.reply(reply);
  interconnect_.idle(interconnect_idle);
}

}  // namespace cbar
