// Two SMs, their barrier units and an interconnect, wired by hand. Each SM runs a block of one warp, and the two meet
// at the cluster barrier. The waves go to two_sms.vcd.
#include <iostream>

#ifdef WITH_RTL
#include "tb/env/twins/twins.h"
using Unit = cbar::UnitRtl;
using Interconnect = cbar::InterconnectRtl;
#else
#include "sc_models/pins/interconnect_pins.h"
#include "sc_models/pins/unit_pins.h"
using Unit = cbar::UnitModel;
using Interconnect = cbar::InterconnectModel;
#endif

using namespace sc_core;

constexpr cbar::HardwareSizes kSizes{.sms = 2, .links = 2};
constexpr cbar::LaneMask kAllLanes = kSizes.all_lanes();

// What all parts are bound to.
struct Common {
  sc_clock clk{"clk", 1, SC_NS};
  sc_signal<bool> rst_n{"rst_n"}, low{"low"};
  sc_signal<std::uint32_t> time{"time"};
  sc_signal<cbar::DownMessage> down{"down"};
};

struct Sm : sc_module {
  using SC_CURRENT_USER_MODULE = Sm;

  Unit unit{"unit", kSizes};
  cbar::SmSignals pins{"pins"};  // A signal for each port between the SM and its unit.
  sc_signal<bool> up_valid, up_ready, down_valid, down_ready, block_reply_valid, named_reply_valid;
  sc_signal<cbar::UpMessage> up;
  sc_signal<cbar::SlotMask> down_slots, begun;
  sc_signal<cbar::SlotId> probe;
  sc_signal<cbar::BlockReply> block_reply;
  sc_signal<cbar::NamedReply> named_reply;
  std::uint8_t rank;
  std::uint32_t arrived = 0, passed = 0;  // Cycles.

  Sm(const sc_module_name& name, std::uint8_t link, Common& common, Interconnect& hub) : sc_module(name), rank(link) {
    unit.bind(pins);
    unit.clk_i(common.clk), unit.rst_ni(common.rst_n), unit.time_i(common.time);

    unit.up_valid_o(up_valid), hub.up_valid_i[link](up_valid);
    unit.up_ready_i(up_ready), hub.up_ready_o[link](up_ready);
    unit.up_o(up), hub.up_i[link](up);
    unit.down_valid_i(down_valid), hub.down_valid_o[link](down_valid);
    unit.down_ready_o(down_ready), hub.down_ready_i[link](down_ready);
    unit.down_slots_i(down_slots), hub.down_slots_o[link](down_slots);
    unit.down_i(common.down);
    unit.begun_o(begun), hub.begun_i[link](begun);

    // There are no registers to send probes.
    unit.probe_valid_i(common.low), unit.probe_i(probe);
    unit.block_reply_valid_o(block_reply_valid), unit.block_reply_o(block_reply);
    unit.named_reply_valid_o(named_reply_valid), unit.named_reply_o(named_reply);

    SC_THREAD(run);
    sensitive << common.clk.posedge_event();
  }

  void run() {
    until(unit.rst_ni);
    const cbar::BlockPlace place{.rank = cbar::Rank{rank}, .cluster_size = 2, .group_size = 1, .warps = 1};
    pins.command_i = {.kind = cbar::CommandKind::kLaunch, .place = place, .data = kAllLanes};
    offer(pins.command_valid_i, pins.command_ready_o);
    until(pins.event_valid_o);

    wait(1 + 20 * rank);  // The block's work.
    arrived = issue(cbar::Opcode::kClusterArrive);
    issue(cbar::Opcode::kClusterWait);
    passed = unit.time_i;
    std::cout << name() << " arrives in cycle " << arrived << " and passes in cycle " << passed << '\n';
  }

  // Returns after the wake, with the cycle in which the operation was taken.
  std::uint32_t issue(cbar::Opcode opcode) {
    pins.issue_i = {.opcode = opcode, .lanes = kAllLanes};
    offer(pins.issue_valid_i, pins.issue_ready_o);
    const std::uint32_t taken = unit.time_i;
    until(pins.wake_valid_o);
    return taken;
  }

  void offer(cbar::PinSignal<bool>& valid, const cbar::PinSignal<bool>& ready) {
    valid = true;
    until(ready);
    valid = false;
  }

  void until(const auto& signal) {
    wait();
    while (!signal.read()) wait();
  }
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  Common common;
  Interconnect hub("interconnect", kSizes);
  sc_signal<bool> reply_valid, idle;
  sc_signal<cbar::ClusterId> probe;
  sc_signal<cbar::ClusterReply> reply;
  hub.clk_i(common.clk), hub.rst_ni(common.rst_n), hub.down_o(common.down), hub.idle_o(idle);
  hub.probe_valid_i(common.low), hub.probe_i(probe), hub.cluster_reply_valid_o(reply_valid), hub.cluster_reply_o(reply);
  Sm early("sm0", 0, common, hub);
  Sm late("sm1", 1, common, hub);

  sc_trace_file* waves = sc_create_vcd_trace_file("two_sms");
  sc_trace(waves, common.clk, "clk");
  sc_trace(waves, hub.down_o, "down");
  for (Sm* sm : {&early, &late}) {
    sc_trace(waves, sm->pins, sm->name());
    sc_trace(waves, sm->up, std::string(sm->name()) + ".up");
  }

  for (std::uint32_t cycle = 0; cycle < 100; ++cycle) {
    common.time = cycle;
    common.rst_n = cycle >= 2;
    sc_start(common.clk.period());
  }
  sc_close_vcd_trace_file(waves);
  return early.passed > late.arrived && late.passed > late.arrived ? 0 : 1;
}
