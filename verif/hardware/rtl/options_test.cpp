// Link stages on the RTL's parts, and the options on the model, which can change them without a build.
#include <gtest/gtest.h>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/simulate.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/engines/engines.h"
#include "tb/env/rtl/rtl_engine.h"
#include "tb/env/scoreboard/scoreboard.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {
namespace {

class DrawnHardware : public testing::TestWithParam<int> {
 protected:
  static HardwareSizes draw(bool options) { return draw_hardware(GetParam(), built_rtl_sizes(true), options); }

  static void expect_random_stimulus_to_pass(const std::unique_ptr<Engine>& engine, bool registers) {
    StimulusKnobs knobs = draw_knobs(GetParam(), engine->sizes(), registers);
    knobs.operations = 3000;
    StimulusTotals totals;
    simulate([&] { totals = run_random_stimulus(*engine, GetParam(), knobs); });
    EXPECT_GE(totals.operations, knobs.operations);
  }
};

TEST_P(DrawnHardware, ModelAndRtlAgreeOnUnevenLinks) {
  expect_random_stimulus_to_pass(make_engine({.sizes = draw(false)}), false);
}

TEST_P(DrawnHardware, TheModelKeepsToTheRulesWithAnyOptions) {
  expect_random_stimulus_to_pass(with_scoreboard(make_model_engine(draw(true), true)), true);
}

TEST_P(DrawnHardware, TheTlmEngineEndsEveryLegalProgramWithAnyOptions) {
  expect_random_stimulus_to_pass(make_tlm_engine(draw(true), true), true);
}

INSTANTIATE_TEST_SUITE_P(Seeds, DrawnHardware, testing::Range(1, 13));

// Notes when an operation was last taken, and when SM 0 last showed a wake.
struct Stopwatch final : ForwardingEngine {
  using ForwardingEngine::ForwardingEngine;

  void tick(const CycleInputs& inputs) override {
    for (const SmInputs& sm : inputs.sms) {
      if (sm.issue && outputs(sm.sm).issue_ready) issued = now();
    }
    inner().tick(inputs);
    if (outputs(SmId{0}).wake) woken = now();
  }

  Cycle issued = 0;
  Cycle woken = 0;
};

// Runs a test on the model and the RTL or, if the RTL was built with other options, on the model and the rules.
void on_bench(const HardwareSizes& sizes, const std::function<void(PortBench&, const Stopwatch&)>& test) {
  const bool is_built = sizes.options == built_rtl_sizes(false).options;
  auto watch = std::make_unique<Stopwatch>(is_built ? make_engine({.sizes = sizes})
                                                    : with_scoreboard(make_model_engine(sizes, false)));
  const Stopwatch& times = *watch;
  PortBench bench(std::move(watch));
  test(bench, times);
}

// From the last arrival, on SM 1, to the wake on SM 0.
void expect_cluster_latency(const HardwareSizes& sizes, Cycle cycles) {
  on_bench(sizes, [&](PortBench& bench, const Stopwatch& times) {
    const BenchCluster cluster = bench.launch({.blocks = 2, .warps = 1});
    cluster[0][0].run(Op::cluster_arrive());
    EXPECT_EQ(cluster[0][0].run(Op::cluster_wait()), kStopped);
    cluster[1][0].run(Op::cluster_arrive());
    EXPECT_EQ(times.woken - times.issued, cycles);
  });
}

TEST(Links, WithoutStagesTheClusterBarrierTakesNineCycles) { expect_cluster_latency({.sms = 2}, 9); }

TEST(Links, EachStageOnTheWayAddsOneCycle) {
  expect_cluster_latency({.sms = 2, .up_stages = {0x5f}, .down_stages = {0xe3}}, 9 + 5 + 3);
}

TEST(Links, ALinkThatMustFirstGetTheGrantTakesNineCyclesToo) {
  expect_cluster_latency({.sms = 2, .options = {.input_queues = false, .queue_depth = 2}}, 9);
}

TEST(Links, StagesCarryAMessageInEveryCycle) {
  constexpr unsigned kQueries = 32;
  on_bench({.sms = 1, .up_stages = {7}, .down_stages = {4}}, [](PortBench& bench, const Stopwatch& times) {
    const BenchBlock block = bench.launch_block(1);
    const Cycle start = bench.engine().now();
    for (unsigned lane = 0; lane < kQueries; ++lane) block[0].queue(Op::cluster_status().from(bit(lane)));
    bench.settle();
    // The unit takes one step for a query and one for its answer.
    EXPECT_LE(times.woken - start, 2 * kQueries + 9);
  });
}

TEST(Options, OneMaskTooManyIsAFaultButAKnownMaskOrAWholeOneIsNot) {
  on_bench({.sms = 1, .options = {.sync_masks = 2}}, [](PortBench& bench, const Stopwatch& /*times*/) {
    const BenchWarp warp = bench.launch_block(1)[0];
    warp.run(Op::warp_sync(0x07).from(0x01));
    warp.run(Op::warp_sync(0x30).from(0x10));
    warp.run(Op::collective(3, 0x07).from(0x02));
    warp.run(Op::warp_sync(0xc0).from(0xc0));
    EXPECT_EQ(warp.stopped(), 0x13U);
    EXPECT_TRUE(bench.take_faults().empty());
    warp.run(Op::warp_sync(0xc0).from(0x40));
    EXPECT_EQ(bench.take_faults().at(0).kind, FaultKind::kBadMask);
  });
}

}  // namespace
}  // namespace cbar
