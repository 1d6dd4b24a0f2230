// The SystemC modules as an integrator uses them: with an sc_clock and signals, and without an Engine.
#include <gtest/gtest.h>

#include <sstream>

#include "sc_models/barrier/fabric.h"
#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/ports/simulate.h"

namespace cbar {
namespace {

constexpr LaneMask kEightLanes = 0xff;

// Two SMs with 8 lanes. Each has one block of a cluster, with one warp.
class Platform : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Platform);

  sc_core::sc_clock clock{"clock", 1, sc_core::SC_NS};
  sc_core::sc_signal<bool> rst_n{"rst_n"};
  sc_core::sc_signal<std::uint32_t> time{"time"};
  BarrierFabric fabric{"fabric", {.sms = 2, .links = 2, .lanes = 8}, 2};

  explicit Platform(const sc_core::sc_module_name& name) : sc_module(name) {
    fabric.clk(clock);
    fabric.rst_n(rst_n);
    fabric.time(time);
    SC_METHOD(count);
    sensitive << clock.posedge_event();
  }

  // Like a clocked process, this reads at an edge what the cycle before it showed.
  void next_edge() { sc_core::wait(clock.posedge_event()); }
  const UnitOutputs& outputs(unsigned sm) { return fabric.nodes[sm].to_sm.read(); }

  void drive(unsigned sm, const SmInputs& inputs) {
    fabric.nodes[sm].from_sm.write(inputs);
    next_edge();
    fabric.nodes[sm].from_sm.write({});
  }

  // The cycles until an output is valid, or 100 if it never is.
  template <class Output>
  unsigned await(unsigned sm, Output UnitOutputs::*output) {
    unsigned cycles = 0;
    for (; cycles < 100 && !(outputs(sm).*output); ++cycles) next_edge();
    return cycles;
  }

  void start() {
    next_edge();
    rst_n.write(true);
    for (const std::uint8_t sm : {0, 1}) {
      const BlockPlace place{.rank = Rank{sm}, .cluster_size = 2, .group_size = 2, .warps = 1};
      drive(sm, {.command = Command{.kind = CommandKind::kLaunch, .place = place, .data = kEightLanes}});
    }
    await(1, &UnitOutputs::event);
  }

  void pass(unsigned cycles) {
    while (cycles-- > 0) next_edge();
  }

 private:
  void count() { time.write(time.read() + 1); }
};

const SmInputs kGroupSync{.issue = Operation{.opcode = Opcode::kGroupSync, .lanes = kEightLanes}};

TEST(Modules, KeepTheirTimingAfterSleepingUnderAnScClock) {
  Platform platform("platform");
  simulate([&] {
    platform.start();
    platform.drive(0, kGroupSync);
    platform.pass(50);
    EXPECT_TRUE(platform.outputs(0).idle);
    EXPECT_EQ(platform.outputs(0).waiting, 1);

    platform.drive(1, kGroupSync);
    EXPECT_EQ(platform.await(0, &UnitOutputs::wake), 9);
    EXPECT_EQ(platform.outputs(1).wake, (Wake{.warps = 1, .lanes = kEightLanes}));
  });
}

TEST(Modules, AreResetWhileAsleep) {
  Platform platform("platform");
  simulate([&] {
    platform.start();
    platform.drive(0, kGroupSync);
    platform.pass(50);
    platform.rst_n.write(false);
    platform.pass(2);
    EXPECT_EQ(platform.outputs(0), UnitOutputs{});
  });
}

TEST(Modules, TimeOutAParkedWaitWithNoInputToWakeThem) {
  Platform platform("platform");
  simulate([&] {
    platform.start();
    platform.drive(0, {.issue = Operation{.opcode = Opcode::kMbarTryWait, .value = 40, .lanes = 1}});
    platform.await(0, &UnitOutputs::memory);
    platform.drive(0, {.word = MbarrierWord{.pending = 1, .expected = 1}.encode()});

    // Two cycles to the step that parks, the time-out, and three for the visit.
    EXPECT_EQ(platform.await(0, &UnitOutputs::wake), 2 + 40 + 3);
    EXPECT_EQ(platform.outputs(0).wake, (Wake{.warps = 1, .lanes = 1, .result = 0}));
  });
}

class CountingModule final : public ClockedModule {
 public:
  sc_core::sc_signal<bool> work{"work"};
  unsigned edges = 0;

  explicit CountingModule(const sc_core::sc_module_name& name) : ClockedModule(name) { sensitive << work; }

 private:
  void on_reset() override { edges = 0; }
  void on_clock() override { ++edges; }
  bool busy() const override { return work.read(); }
};

TEST(Modules, FollowTheClockOnlyWhileBusy) {
  Platform platform("platform");
  CountingModule module("module");
  module.clk(platform.clock);
  module.rst_n(platform.rst_n);
  simulate([&] {
    platform.start();
    const unsigned before = module.edges;
    module.work.write(true);
    platform.pass(5);
    module.work.write(false);
    platform.pass(50);
    EXPECT_EQ(module.edges - before, 5 + 1);  // It takes one more edge to see that the work has gone.
  });
}

TEST(Modules, PrintTheirSignalsFieldByField) {
  std::ostringstream text;
  text << std::optional<Wake>() << ' ' << SlotEvent{SlotEventKind::kSaved, SlotId{3}, 255};
  EXPECT_EQ(text.str(), "none {kind=saved slot=3 data=0xff}");
}

TEST(ModelEngine, TakesTwoDeltaCyclesATickAndListsOnlyTheSmThatIsBusy) {
  const auto engine = make_model_engine({.sms = 132}, false);
  const BlockPlace place{.cluster_size = 1, .group_size = 1, .warps = 1};
  simulate([&] {
    engine->reset();
    const auto deltas = sc_core::sc_delta_count();
    engine->tick({{{.sm = SmId{131}, .command = Command{.kind = CommandKind::kLaunch, .place = place, .data = 1}}}});
    while (engine->next_activity() != kNever) {
      for (const SmId sm : engine->active()) EXPECT_EQ(index(sm), 131);
      engine->tick({});
    }
    EXPECT_EQ(engine->now(), 10);
    EXPECT_EQ(sc_core::sc_delta_count() - deltas, 2 * engine->now());
    EXPECT_EQ(sc_core::sc_time_stamp(), sc_core::SC_ZERO_TIME);
  });
}

}  // namespace
}  // namespace cbar
