// Every fault and warning, their precedence, and what a fault or an abort leaves alone.
#include "verif/hardware/rules/rules_test.h"

namespace cbar {
namespace {

constexpr std::uint32_t kLimit = MbarrierWord::kLimit;

struct Turn {
  unsigned warp = 0;
  Op op;
};

// Turns of the warps of rank 0 in a cluster of two blocks of three warps. The last one is at fault.
using Mistake = std::vector<Turn>;

// The fault must name its cause, wake nobody, change nothing and freeze the cluster.
void expect_faults(PortBench& bench, FaultKind kind, const std::vector<Mistake>& mistakes) {
  constexpr Tag kTag = 0xabcdef;
  for (unsigned number = 0; number < mistakes.size(); ++number) {
    SCOPED_TRACE(testing::Message() << "mistake " << number);
    const Mistake& turns = mistakes[number];
    const auto cluster = bench.launch({.blocks = 2, .warps = 3, .from_top = true});
    const BenchBlock& block = cluster[0];
    for (unsigned turn = 0; turn + 1 < turns.size(); ++turn) block[turns[turn].warp].run(turns[turn].op);
    ASSERT_EQ(take_fault_names(bench), "");
    const BlockState state = block.state().block;
    const std::uint64_t word = block.word();

    const BenchWarp culprit = block[turns.back().warp];
    const LaneMask lanes = culprit.queue(turns.back().op.site(kTag));
    bench.settle();
    const std::vector<Fault> faults = bench.take_faults();
    ASSERT_EQ(faults.size(), 1);
    EXPECT_EQ(name(faults[0].kind), name(kind));
    EXPECT_EQ(faults[0], (Fault{kind, block.slot, Rank{0}, culprit.id(), kTag, lanes}));
    EXPECT_TRUE(is_subset(lanes, culprit.stopped()));
    EXPECT_TRUE(block.state().block == state && block.word() == word);
    EXPECT_TRUE(block.state().frozen && cluster[1].state().frozen);
    bench.abort(cluster);
  }
}

// The first half of warp 0, then the second.
Mistake halves(const Op& first, const Op& second) { return {{0, first.from(kLowHalf)}, {0, second.from(kHighHalf)}}; }

TEST_P(Rules, IdAboveFifteenIsAFaultAndIsNotWrapped) {
  expect_faults(*this, FaultKind::kBadBarrierId,
                {{{0, Op::sync(16)}}, {{0, Op::popc(255, 0)}}, {{0, Op::arrive(128).count(33)}}});
}

// What the table of operations promises, for every operation that it has or will have.
TEST_P(Rules, EveryOperandOutsideItsListedRangeIsAFault) {
  for (unsigned number = 0; number < kOpcodes.size(); ++number) {
    for (const OperandInfo& operand : kOpcodes[number].operands) {
      if (operand.most == OperandInfo{}.most) continue;
      SCOPED_TRACE(testing::Message() << kOpcodes[number].name << ' ' << operand.field);
      const auto opcode = static_cast<Opcode>(number);
      const auto with = [&](std::uint32_t value) {
        Op op{{.opcode = opcode, .count = 1, .mask = kWholeWarp}};
        if (operand.field == "id") return op.with_id(value);
        (operand.field == "count" ? op.fields.count : op.fields.value) = value;
        return op;
      };
      const Turn set_up{1, Op::init(2)};
      const FaultKind kind = is_mbarrier(opcode) ? FaultKind::kMbarrierRange : FaultKind::kBadBarrierId;
      expect_faults(*this, kind, {{set_up, {0, with(operand.most + 1)}}});
      if (operand.least != 0) expect_faults(*this, kind, {{set_up, {0, with(operand.least - 1)}}});
    }
  }
}

TEST_P(Rules, EveryOperationThatMayLackLanesIsTakenFromACopyEngine) {
  const auto block = launch_block(1);
  block[0].run(Op::init(100));
  for (unsigned number = 0; number < kOpcodes.size(); ++number) {
    const auto opcode = static_cast<Opcode>(number);
    if (!may_lack_lanes(opcode)) continue;
    const std::uint64_t before = block.word();
    block[0].run(Op{{.opcode = opcode, .count = 1, .value = 1}}.by_copy());
    EXPECT_NE(block.word(), before) << name(opcode);
  }
}

TEST_P(Rules, CountThatIsZeroOddOrTooLargeIsAFault) {
  expect_faults(*this, FaultKind::kBadCount,
                {{{0, Op::arrive(0).count(0)}},
                 {{0, Op::sync(0).count(48)}},
                 {{0, Op::sync(0).count(1056)}},
                 {{0, Op::sync(0).count(0x800020)}},
                 {{0, Op::arrive(0)}},
                 halves(Op::sync(1), Op::sync(2).count(1))});
}

TEST_P(Rules, DifferentCountsInOneRoundAreAFault) {
  expect_faults(
      *this, FaultKind::kCountMismatch,
      {{{0, Op::sync(0).count(64)}, {1, Op::sync(0).count(96)}},
       {{0, Op::sync(0)}, {1, Op::sync(0).count(96)}},
       {{0, Op::arrive(0).count(96)}, {1, Op::popc(0, 1)}},
       {{0, Op::sync(0)}, {1, Op::sync(0).count(64).from(kLowHalf)}, {1, Op::sync(0).count(64).from(kHighHalf)}},
       halves(Op::sync(0).count(64), Op::any(0, 0).count(96))});
}

TEST_P(Rules, ReductionThatMeetsAnythingElseIsAFault) {
  expect_faults(*this, FaultKind::kMixedReduction,
                {{{0, Op::sync(0)}, {1, Op::popc(0, 1)}},
                 {{0, Op::all(0, 1)}, {1, Op::any(0, 1)}},
                 {{0, Op::popc(0, 1).count(64)}, {1, Op::arrive(0).count(64)}},
                 halves(Op::sync(0), Op::all(0, 0)),
                 halves(Op::popc(0, 0), Op::any(0, 0))});
}

TEST_P(Rules, LanesAtDifferentBarriersOrAlignedInstructionsAreAFault) {
  expect_faults(
      *this, FaultKind::kDivergentBarrier,
      {halves(Op::sync(0).aligned_at(1), Op::sync(0)), halves(Op::sync(0).site(1), Op::sync(0).aligned_at(2)),
       halves(Op::cluster_arrive().aligned_at(1), Op::cluster_arrive()), halves(Op::sync(0), Op::sync(1).count(64)),
       halves(Op::sync(0), Op::cluster_arrive()), halves(Op::cluster_arrive(), Op::group_sync())});
}

TEST_P(Rules, LaneOutsideItsOwnMaskIsAFault) {
  expect_faults(*this, FaultKind::kBadMask, {{{1, Op::warp_sync(0b110).from(0b011)}}, {{0, Op::warp_sync(0)}}});
}

TEST_P(Rules, SecondClusterArriveBeforeTheWaitIsAFault) {
  expect_faults(*this, FaultKind::kDoubleArrive,
                {{{0, Op::cluster_arrive()}, {0, Op::cluster_arrive()}},
                 {{0, Op::cluster_arrive()}, {0, Op::sync(0).from(1)}, {0, Op::cluster_arrive().from(2)}}});
}

TEST_P(Rules, ClusterWaitWithoutAnArriveIsAFault) {
  expect_faults(
      *this, FaultKind::kWaitWithoutArrive,
      {{{0, Op::cluster_arrive()}, {1, Op::cluster_wait()}}, halves(Op::cluster_arrive(), Op::cluster_wait())});
}

TEST_P(Rules, RankOutsideTheClusterIsAFault) {
  expect_faults(*this, FaultKind::kBadAddress,
                {{{0, Op::mbar_arrive().to_rank(2)}}, {{0, Op::test_wait(0).to_rank(16).on(4)}}});
}

TEST_P(Rules, ObjectThatIsNotSetUpMisalignedOrWronglyRemoteIsAFault) {
  expect_faults(*this, FaultKind::kMbarrierInvalid,
                {{{0, Op::mbar_arrive(0)}},
                 {{0, Op::inval()}},
                 {{0, Op::init(1)}, {0, Op::inval()}, {0, Op::try_wait(0, 100)}},
                 {{0, Op::init(1).on(4)}},
                 {{0, Op::test_wait(0).to_rank(1)}},
                 {{0, Op::try_wait(0, 9).to_rank(1)}},
                 {{0, Op::init(1).to_rank(1)}},
                 {{0, Op::inval().to_rank(1)}},
                 {{0, Op::add_pending().to_rank(1)}},
                 {{0, Op::drop().no_complete().to_rank(1)}}});
}

TEST_P(Rules, MbarrierCountOrBytesOutOfRangeAreAFault) {
  const Turn two{0, Op::init(2)};
  expect_faults(*this, FaultKind::kMbarrierRange,
                {{{0, Op::init(0)}},
                 {two, {0, Op::init(kLimit + 1)}},
                 {two, {0, Op::mbar_arrive(0)}},
                 {two, {0, Op::mbar_arrive(3)}},
                 {two, {0, Op::mbar_arrive(kLimit + 2)}},
                 {two, {0, Op::mbar_arrive(2).no_complete()}},
                 {two, {0, Op::add_pending()}, {0, Op::drop(3)}},
                 {two, {0, Op::add_pending(kLimit - 1)}},
                 {two, {0, Op::complete_tx(5)}, {0, Op::expect_tx(kLimit + 1)}},
                 {two, {0, Op::expect_tx(kLimit)}, {0, Op::arrive_expect_tx(1)}},
                 {two, {0, Op::complete_tx(kLimit)}, {0, Op::complete_tx(1)}}});
}

TEST_P(Rules, RemoteOperationOnAnExitedBlockFaultsThereAndNamesItsSender) {
  const auto cluster = launch({.blocks = 3});
  cluster[1].run_all(Op::exit());
  cluster[2][1].run(Op::mbar_arrive().to_rank(1).site(7).from(4));
  const Fault expected{FaultKind::kExitedBlockAccess, cluster[1].slot, Rank{2}, cluster[2][1].id(), 7, 4};
  EXPECT_EQ(take_faults(), std::vector{expected});
  EXPECT_TRUE(cluster[0].state().frozen);
}

TEST_P(Rules, ExitThatCompletesAFaultyGatherReportsTheGatheredLanes) {
  const auto block = launch_block(2);
  block[0].run(Op::sync(0));
  block[1].run(Op::sync(0).count(64).site(7).from(kLowHalf));
  block[1].run(Op::exit().site(8).from(kHighHalf));
  const Fault expected{FaultKind::kCountMismatch, block.slot, Rank{0}, block[1].id(), 7, kLowHalf};
  EXPECT_EQ(take_faults(), std::vector{expected});
}

TEST_P(Rules, WarpThatArrivesTwiceIsWarnedOfAndCountsTwice) {
  const auto block = launch_block(2);
  block[0].run(Op::arrive(0).count(96));
  block[1].run(Op::sync(0).count(96));
  EXPECT_EQ(block[0].run(Op::sync(0).count(96)), 0);
  EXPECT_EQ(faults(), "arrived_twice");
}

TEST_P(Rules, WholeWarpsAtDifferentAlignedSitesAreWarnedOfOnlyWithoutACount) {
  const auto block = launch_block(2);
  const auto meet = [&](const Op& first, const Op& second) {
    block[0].run(first);
    EXPECT_EQ(block[1].run(second), 0);
    return faults();
  };
  EXPECT_EQ(meet(Op::sync(0).aligned_at(1), Op::sync(0).aligned_at(2)), "different_sites");
  EXPECT_EQ(meet(Op::sync(0).aligned_at(1), Op::sync(0).aligned_at(1)), "");
  EXPECT_EQ(meet(Op::sync(0).aligned_at(1), Op::sync(0).site(2)), "");
  EXPECT_EQ(meet(Op::sync(0).site(1), Op::sync(0).aligned_at(2)), "");
  EXPECT_EQ(meet(Op::sync(0).aligned_at(1).count(64), Op::sync(0).aligned_at(2).count(64)), "");
}

TEST_P(Rules, InitOfALiveObjectIsWarnedOfAndTakesEffect) {
  const auto block = launch_block(1);
  block[0].run(Op::init(1));
  block[0].run(Op::mbar_arrive());
  EXPECT_EQ(block[0].run(Op::init(4)), 0);
  EXPECT_EQ(faults(), "mbarrier_reinit");
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.pending = 4, .expected = 4}));
}

TEST_P(Rules, BlockThatExitsWithAnOpenBarrierIsWarnedOf) {
  const auto block = launch_block(2);
  block[0].run(Op::arrive(3).count(64));
  block[0].run(Op::exit());
  EXPECT_EQ(faults(), "");
  block[1].run(Op::exit());
  EXPECT_EQ(faults(), "incomplete_barrier");
  EXPECT_FALSE(block.state().frozen);
}

TEST_P(Rules, FrozenClusterWakesNobodyAndReportsNoMore) {
  const auto cluster = launch({.blocks = 2, .warps = 3});
  cluster[1][0].run(Op::init(1));
  cluster[1][0].run(Op::try_wait(0, 200));
  cluster[0][0].queue(Op::sync(16));
  cluster[0][1].run(Op::sync(0).count(32));
  cluster[1][1].run(Op::mbar_arrive());
  cluster[1][2].run(Op::sync(17));
  pass(1'000);
  EXPECT_EQ(faults(), "bad_barrier_id");
  EXPECT_EQ(cluster[0].stopped(), 0b011);
  EXPECT_EQ(cluster[1].stopped(), 0b111);
  EXPECT_EQ(engine().outputs(cluster[1].sm).waiting, 0);
}

TEST_P(Rules, NeitherAFaultNorItsAbortDisturbsAnotherCluster) {
  const auto faulty = launch({.blocks = 3, .warps = 4});
  const auto healthy = launch({.blocks = 3, .warps = 4});
  healthy[0][0].run(Op::init(2));
  healthy.run_all(Op::cluster_arrive().from(kLowHalf));
  healthy[0][1].run(Op::try_wait(0, 100'000).from(kHighHalf));

  faulty[0][0].queue(Op::mbar_arrive().to_rank(1));
  healthy[1][0].run(Op::mbar_arrive().to_rank(0).from(kHighHalf));
  EXPECT_EQ(faults(), "mbarrier_invalid");
  healthy[2][0].queue(Op::mbar_arrive().to_rank(0).from(kHighHalf));
  abort(faulty);

  EXPECT_EQ(healthy[0][1].record().result, 1);
  healthy.run_all(Op::cluster_arrive().from(kHighHalf));
  healthy.run_all(Op::cluster_wait());
  EXPECT_EQ(healthy.stopped(), 0);
}

TEST_P(Rules, AbortDiscardsWhatIsInFlight) {
  const auto cluster = launch({.blocks = 4, .warps = 8});
  cluster[0][0].run(Op::init(1000));
  set_memory_latency(15);
  for (const BenchBlock& block : cluster.blocks) {
    for (unsigned warp = 0; warp < 8; ++warp) {
      block[warp].queue(warp % 2 == 0 ? Op::mbar_arrive().to_rank(0) : Op::cluster_status());
    }
  }
  abort(cluster);
  for (const BenchBlock& block : cluster.blocks) EXPECT_TRUE(block.state() == SlotState{});
  EXPECT_EQ(launch({.blocks = 4})[0][0].run(Op::cluster_status()), 0);
}

TEST_P(Rules, ResetInMidFlightLeavesNothingBehind) {
  const auto cluster = launch({.blocks = 4});
  cluster[0][0].run(Op::sync(0));
  for (const unsigned rank : {1, 2, 3}) cluster[rank][0].queue(Op::init(1));
  for (const unsigned rank : {1, 2, 3}) cluster[rank][1].queue(Op::cluster_status());
  pass(2);
  reset();
  const auto next = launch({.blocks = 2});
  EXPECT_EQ(next[0][1].run(Op::sync(0)), kStopped);
  EXPECT_FALSE(cluster[3].state().occupied);
}

}  // namespace
}  // namespace cbar
