// The latency table of docs/cycles.md and the throughput of a unit, measured at the pins of the model and of the RTL.
#include <gmock/gmock.h>

#include "sc_models/ports/forwarding_engine.h"
#include "tb/env/engines/engines.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {
namespace {

using testing::Each;
using testing::ElementsAre;

// The cycles in which things crossed the pins.
struct PinLog {
  std::vector<Cycle> accepted;
  std::vector<Cycle> wakes;
  unsigned arrival_messages = 0;
};

class LoggedEngine final : public ForwardingEngine {
 public:
  LoggedEngine(std::unique_ptr<Engine> engine, PinLog& log) : ForwardingEngine(std::move(engine)), log_(log) {}

  void tick(const CycleInputs& inputs) override {
    for (const SmInputs& in : inputs.sms) {
      if (in.issue && outputs(in.sm).issue_ready) log_.accepted.push_back(now());
    }
    for (const SmId sm : active()) {
      const SmOutputs& out = outputs(sm);
      if (out.up && out.up_ready && out.up->kind == UpKind::kArrive) ++log_.arrival_messages;
    }
    inner().tick(inputs);
    for (const SmId sm : active()) {
      if (outputs(sm).wake) log_.wakes.push_back(now());
    }
  }

 private:
  PinLog& log_;
};

class Latency : public testing::TestWithParam<EngineKind> {
 protected:
  // The cycles from accepting one operation to each wake that follows.
  std::vector<Cycle> wakes_after(const BenchWarp& warp, const Op& op) {
    log = {};
    warp.run(op);
    for (Cycle& wake : log.wakes) wake -= log.accepted.front();
    return log.wakes;
  }

  // Everyone but the last warp of the last block arrives and waits.
  static BenchWarp all_but_one_wait(const BenchCluster& cluster, const std::vector<Op>& ops) {
    for (const BenchBlock& block : cluster.blocks) {
      const unsigned warps = block.size() - (&block == &cluster.blocks.back() ? 1 : 0);
      for (unsigned warp = 0; warp < warps; ++warp) {
        for (const Op& op : ops) block[warp].run(op);
      }
    }
    return cluster.blocks.back()[cluster.blocks.back().size() - 1];
  }

  PinLog log;
  PortBench bench{std::make_unique<LoggedEngine>(make_engine({.kind = GetParam()}), log)};
};

TEST_P(Latency, ANamedBarrierWakesOneToThirtyTwoWarpsInThreeCycles) {
  for (unsigned warps = 1; warps <= 32; ++warps) {
    const BenchCluster cluster = bench.launch({.warps = warps});
    for (const Op& op : {Op::sync(0), Op::sync(5).count(32 * warps), Op::popc(15, 1)}) {
      EXPECT_THAT(wakes_after(all_but_one_wait(cluster, {op}), op), ElementsAre(3)) << warps << " warps";
      EXPECT_EQ(cluster.stopped(), 0);
    }
    bench.finish(cluster);
  }
}

TEST_P(Latency, AClusterBarrierWakesOneToSixteenSmsInNineCycles) {
  for (unsigned blocks = 1; blocks <= 16; ++blocks) {
    const BenchCluster cluster = bench.launch({.blocks = blocks, .warps = 2});
    const BenchWarp last = all_but_one_wait(cluster, {Op::cluster_arrive(), Op::cluster_wait()});
    std::vector<Cycle> expected(1 + blocks, 9);
    expected.front() = 3;  // The arrival itself goes on.
    EXPECT_EQ(wakes_after(last, Op::cluster_arrive()), expected) << blocks << " blocks";
    EXPECT_THAT(wakes_after(last, Op::cluster_wait()), ElementsAre(3));
    bench.finish(cluster);
  }
}

TEST_P(Latency, AGroupBarrierTakesNineCyclesAndOneMoreForEachFurtherBlockOnAnSm) {
  const BenchCluster spread = bench.launch({.blocks = 16, .group = 16});
  EXPECT_EQ(wakes_after(all_but_one_wait(spread, {Op::group_sync()}), Op::group_sync()), std::vector<Cycle>(16, 9));

  const BenchCluster stacked = bench.launch({.blocks = 4, .group = 4, .one_sm = true});
  EXPECT_THAT(wakes_after(all_but_one_wait(stacked, {Op::group_sync()}), Op::group_sync()), ElementsAre(9, 10, 11, 12));
}

TEST_P(Latency, OperationsThatWaitForNobodyTakeThreeCyclesAndAStatusQueryNine) {
  const BenchCluster cluster = bench.launch({.blocks = 2});
  cluster[1][0].run(Op::init(8));
  const BenchWarp warp = cluster[0][0];
  for (const Op& op :
       {Op::arrive(1).count(64), Op::warp_sync(kWholeWarp), Op::cluster_test(), Op::mbar_arrive().to_rank(1)}) {
    EXPECT_THAT(wakes_after(warp, op), ElementsAre(3)) << name(op.fields.opcode);
  }
  EXPECT_THAT(wakes_after(warp, Op::cluster_status()), ElementsAre(9));
}

TEST_P(Latency, AnExitCompletesAGatherAWarpSyncOrANamedBarrierInFiveCycles) {
  const BenchBlock block = bench.launch_block(3);
  block[0].run(Op::arrive(1).count(64).from(kLowHalf));
  EXPECT_THAT(wakes_after(block[0], Op::exit().from(kHighHalf)), ElementsAre(5));

  block[1].run(Op::warp_sync(kWholeWarp).from(kLowHalf));
  EXPECT_THAT(wakes_after(block[1], Op::exit().from(kHighHalf)), ElementsAre(5));

  block[0].run(Op::sync(0));
  block[1].run(Op::sync(0));
  EXPECT_THAT(wakes_after(block[2], Op::exit()), ElementsAre(5));
}

TEST_P(Latency, AnMbarrierTakesSixCyclesMoreThanMemoryAndAParkedWaitEight) {
  const BenchBlock block = bench.launch_block(3);
  for (const Cycle memory : {1, 2, 20}) {
    bench.set_memory_latency(memory);
    EXPECT_THAT(wakes_after(block[0], Op::init(1).on(8 * memory)), ElementsAre(6 + memory));

    for (const unsigned warp : {1, 2}) block[warp].run(Op::try_wait(0, 1000).on(8 * memory));
    EXPECT_THAT(wakes_after(block[0], Op::mbar_arrive().on(8 * memory)),
                ElementsAre(6 + memory, 8 + memory, 9 + memory));
  }
}

TEST_P(Latency, AUnitSustainsOneNamedOrClusterOperationACycle) {
  const BenchCluster first = bench.launch({.warps = 32});
  const BenchCluster second = bench.launch({.warps = 32});
  for (const Op& op : {Op::sync(0), Op::any(3, 1), Op::cluster_arrive(), Op::cluster_wait()}) {
    log = {};
    for (unsigned warp = 0; warp < 32; ++warp) {
      first[0][warp].queue(op);
      second[0][warp].queue(op);
    }
    bench.settle();
    ASSERT_EQ(log.accepted.size(), 64);
    EXPECT_EQ(log.accepted.back() - log.accepted.front(), 63) << name(op.fields.opcode);
  }
}

TEST_P(Latency, ABlockSendsOneArrivalMessageARoundHoweverManyWarpsItHas) {
  constexpr unsigned kRounds = 3;
  for (const unsigned blocks : {1, 5, 16}) {
    std::vector<unsigned> messages;
    for (const unsigned warps : {1, 2, 32}) {
      const BenchCluster cluster = bench.launch({.blocks = blocks, .warps = warps});
      log = {};
      for (unsigned round = 0; round < kRounds; ++round) {
        cluster.run_all(Op::cluster_arrive());
        cluster.run_all(Op::cluster_wait());
      }
      messages.push_back(log.arrival_messages);
      bench.finish(cluster);
    }
    EXPECT_THAT(messages, Each(kRounds * blocks));
  }
}

INSTANTIATE_TEST_SUITE_P(, Latency, testing::Values(EngineKind::kModel, EngineKind::kRtl),
                         [](const auto& test) { return std::string(name(test.param)); });

}  // namespace
}  // namespace cbar
