// Named barriers, the lane gather and warp syncs.
#include "verif/hardware/rules/rules_test.h"

namespace cbar {
namespace {

TEST_P(Rules, BarrierWithoutCountWaitsForAllLiveWarps) {
  const auto block = launch_block(32);
  for (unsigned warp = 0; warp < 31; ++warp) block[warp].run(Op::sync(0));
  EXPECT_EQ(block.stopped(), low_bits(31));
  EXPECT_EQ(block[31].run(Op::sync(0)), 0);
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, BarrierWithCountWakesOnlyItsWaiters) {
  const auto block = launch_block(4);
  block[0].run(Op::sync(1).count(64));
  block[1].run(Op::sync(2).count(64));
  block[2].run(Op::sync(1).count(64));
  EXPECT_EQ(block.stopped(), 0b0010);
}

TEST_P(Rules, SixteenBarriersAreOpenAtOnce) {
  const auto block = launch_block(17);
  for (unsigned id = 0; id < 16; ++id) block[id].run(Op::sync(id).count(64));
  for (unsigned id = 0; id < 16; ++id) {
    EXPECT_EQ(block.stopped(), low_bits(16) & ~low_bits(id));
    block[16].run(Op::arrive(id).count(64));
  }
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, LargestCountIsTheLargestBlock) {
  const auto block = launch_block(32);
  block.run_all(Op::popc(15, kWholeWarp).count(1024));
  EXPECT_EQ(block[0].result(), 1024);
}

TEST_P(Rules, CountOfZeroIsNoCount) {
  const auto block = launch_block(4);
  block[0].run(Op::popc(1, 0b11).count(0));
  block[1].run(Op::popc(1, 0b1));
  block[2].run(Op::popc(1, 0).count(0).from(kLowHalf));
  block[2].run(Op::popc(1, 0).from(kHighHalf));
  EXPECT_EQ(block.stopped(), 0b0111);
  block[3].run(Op::exit());
  EXPECT_EQ(block[0].result(), 3);
  block.run_all(Op::sync(1).count(0));
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, PartialWarpArrivesAsAWholeOne) {
  const auto block = launch({.warps = 2, .last_warp = 0b111})[0];
  block[1].run(Op::sync(0).count(64));
  EXPECT_EQ(block[0].run(Op::sync(0).count(64)), 0);
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, WarpCountsOnlyWhenAllItsLanesHaveCome) {
  const auto block = launch_block(2);
  block[0].run(Op::sync(0).site(1));
  block[1].run(Op::sync(0).site(2).from(kLowHalf));
  EXPECT_EQ(block.stopped(), 0b11);
  block[1].run(Op::sync(0).site(3).from(kHighHalf));
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, ArriveGathersItsLanesButWaitsForNoOtherWarp) {
  const auto block = launch_block(2);
  EXPECT_EQ(block[0].run(Op::arrive(4).count(64).from(kLowHalf)), kStopped);
  EXPECT_EQ(block[0].run(Op::arrive(4).count(64).from(kHighHalf)), 0);
  EXPECT_EQ(block[1].run(Op::sync(4).count(64)), 0);
}

TEST_P(Rules, WarpWaitsIfSomeLanesSyncAndTheRestArrive) {
  const auto block = launch_block(2);
  block[0].run(Op::arrive(0).count(64).from(kLowHalf));
  block[0].run(Op::sync(0).count(64).from(kHighHalf));
  EXPECT_EQ(block[0].stopped(), kWholeWarp);
  block[1].run(Op::arrive(0).count(64));
  EXPECT_EQ(block.stopped(), 0);
}

TEST_P(Rules, BarrierCanBeUsedAgainInTheNextCycleWithAnotherCount) {
  const auto block = launch_block(5);
  for (const unsigned warp : {0, 1}) block[warp].queue(Op::sync(0).count(64));
  for (const unsigned warp : {2, 3}) block[warp].queue(Op::popc(0, 1).count(96));
  settle();
  EXPECT_EQ(block.stopped(), 0b01100);
  EXPECT_EQ(block[4].run(Op::popc(0, 1).count(96)), 3);
}

TEST_P(Rules, PopcCountsTheVotesOfLiveLanesForEveryWaiter) {
  const auto block = launch_block(2);
  block[0].run(Op::exit().from(kHighHalf));
  block[0].run(Op::popc(0, kWholeWarp));
  block[1].run(Op::popc(0, 0x00ff0003).from(kLowHalf));
  block[1].run(Op::popc(0, 0x00010000).from(kHighHalf));
  EXPECT_EQ(block[0].result(), 16 + 2 + 1);
  EXPECT_EQ(block[1].result(), 16 + 2 + 1);
}

TEST_P(Rules, AndIsTrueOnlyIfEveryLiveLaneVotesSo) {
  const auto block = launch({.warps = 2, .last_warp = kLowHalf})[0];
  block[0].run(Op::all(0, kWholeWarp));
  EXPECT_EQ(block[1].run(Op::all(0, kLowHalf)), 1);
  block[0].run(Op::all(0, kWholeWarp - 1));
  EXPECT_EQ(block[1].run(Op::all(0, kLowHalf)), 0);
}

TEST_P(Rules, OrIsTrueOnlyIfALiveLaneVotesSo) {
  const auto block = launch({.warps = 2, .last_warp = kLowHalf})[0];
  block[0].run(Op::any(0, 0));
  EXPECT_EQ(block[1].run(Op::any(0, kHighHalf)), 0);
  block[0].run(Op::any(0, 0b110));
  EXPECT_EQ(block[1].run(Op::any(0, 0)), 1);
}

TEST_P(Rules, ExitOfLanesCompletesAGather) {
  const auto block = launch_block(2);
  block[0].run(Op::popc(0, 1));
  block[1].run(Op::popc(0, 3).from(kLowHalf));
  block[1].run(Op::exit().from(kHighHalf));
  EXPECT_EQ(block[0].result(), 3);
  EXPECT_EQ(block[1].result(), 3);
}

TEST_P(Rules, ExitOfAWarpCompletesABarrierWithoutCount) {
  const auto block = launch_block(3);
  block[1].run(Op::popc(7, 0xf));
  block[0].run(Op::exit());
  EXPECT_EQ(block.stopped(), 0b010);
  block[2].run(Op::exit());
  EXPECT_EQ(block[1].result(), 4);
}

TEST_P(Rules, ExitCompletesNothingWhileWarpsWaitOnDifferentIds) {
  const auto block = launch_block(3);
  block[0].run(Op::sync(1));
  block[1].run(Op::sync(2));
  block[2].run(Op::exit());
  EXPECT_EQ(block.stopped(), 0b011);
}

TEST_P(Rules, ExitedWarpDoesNotCountTowardACountEvenOfTheWholeBlock) {
  const auto block = launch_block(3);
  block[0].run(Op::sync(0).count(96));
  block[1].run(Op::sync(0).count(96));
  block[2].run(Op::exit());
  EXPECT_EQ(block.stopped(), 0b011);
}

TEST_P(Rules, WarpSyncWaitsForTheLanesOfItsMaskFromAnyInstruction) {
  const auto warp = launch_block(1)[0];
  EXPECT_EQ(warp.run(Op::warp_sync(0xff).from(0x0f).site(1)), kStopped);
  EXPECT_EQ(warp.run(Op::warp_sync(0xff).from(0x30).site(2)), kStopped);
  warp.run(Op::warp_sync(0xff).from(0xc0).site(3));
  EXPECT_EQ(warp.stopped(), 0);
  EXPECT_EQ(warp.run(Op::warp_sync(kWholeWarp)), 0);
}

TEST_P(Rules, OverlappingMasksArePendingAtOnceAndMatchOnlyTheirEquals) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::warp_sync(0b011).from(0b001));
  warp.run(Op::warp_sync(0b110).from(0b010));
  EXPECT_EQ(warp.stopped(), 0b011);
  warp.run(Op::warp_sync(0b110).from(0b100));
  EXPECT_EQ(warp.stopped(), 0b001);
  warp.run(Op::warp_sync(0b011).from(0b010));
  EXPECT_EQ(warp.stopped(), 0);
}

TEST_P(Rules, CollectivesMeetOnlyThoseOfTheirOwnKind) {
  const auto block = launch_block(7);
  for (unsigned warp = 0; warp < 5; ++warp) {
    block[warp].run(Op::collective(31, kWholeWarp).from(kLowHalf));
    block[warp].run(Op::collective(31 ^ bit(warp), kWholeWarp).from(kHighHalf));
  }
  block[5].run(Op::collective(1, kWholeWarp).from(kLowHalf));
  block[5].run(Op::warp_sync(kWholeWarp).with_id(1).from(kHighHalf));
  block[6].run(Op::collective(31, kWholeWarp).from(kLowHalf));
  block[6].run(Op::collective(31, kWholeWarp).from(kHighHalf));
  EXPECT_EQ(block.stopped(), 0b0111111);
}

TEST_P(Rules, ExitDoesNotJoinCollectivesOfTwoKinds) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::collective(2, 0b111).from(0b001));
  warp.run(Op::collective(3, 0b111).from(0b010));
  warp.run(Op::collective(4, 0b1100).from(0b1000));
  warp.run(Op::exit().from(0b100));
  EXPECT_EQ(warp.stopped(), 0b011);
}

TEST_P(Rules, OneExitCompletesEveryWarpSyncThatWaitedOnlyForIt) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::warp_sync(0x101).from(0x1));
  warp.run(Op::warp_sync(0x302).from(0x2));
  warp.run(Op::warp_sync(0x10c).from(0xc));
  warp.run(Op::exit().from(0x100));
  EXPECT_EQ(warp.stopped(), 0x2);
}

TEST_P(Rules, WarpSyncRunsBesideLanesThatWaitAtANamedBarrier) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::sync(0).from(kLowHalf));
  EXPECT_EQ(warp.run(Op::warp_sync(kHighHalf).from(kHighHalf)), 0);
  warp.run(Op::sync(0).from(kHighHalf));
  EXPECT_EQ(warp.stopped(), 0);
}

TEST_P(Rules, WaitingShowsWarpsAtBarriersButNotThoseThatAreParked) {
  const auto block = launch_block(7);
  block[0].run(Op::sync(0).count(64));
  block[1].run(Op::sync(1).from(1));
  block[2].run(Op::warp_sync(3).from(1));
  block[3].run(Op::group_sync());
  block[4].run(Op::cluster_arrive());
  block[4].run(Op::cluster_wait());
  block[5].run(Op::init(1));
  block[5].run(Op::try_wait(0, 500));
  EXPECT_EQ(engine().outputs(block.sm).waiting, 0b0011111);
  block[6].run(Op::arrive(0).count(64));
  EXPECT_EQ(engine().outputs(block.sm).waiting, 0b0011110);
}

// The tests from here on are of faults that other barrier hardware has shipped with.

TEST_P(Rules, BarrierCountsWarpsThatHaveNotRunYet) {
  const auto block = launch_block(8);
  EXPECT_EQ(block[0].run(Op::sync(0)), kStopped);
  pass(500);
  EXPECT_EQ(block.stopped(), 1);
}

TEST_P(Rules, ReleasedWarpIsNotMarkedAsWaitingAgain) {
  const auto block = launch_block(4);
  for (unsigned warp = 0; warp < 3; ++warp) block[warp].queue(Op::sync(0).count(64));
  settle();
  EXPECT_EQ(engine().outputs(block.sm).waiting, 0b0100);
  // The bench would reject a second wake of warps 0 and 1.
  block[3].run(Op::sync(0).count(64));
  EXPECT_EQ(engine().outputs(block.sm).waiting, 0);
}

TEST_P(Rules, SlotsInConsecutiveCyclesKeepTheirOwnRounds) {
  const auto first = launch_block(2);
  const auto second = launch_block(2);
  for (const unsigned warp : {0, 1}) {
    first[warp].queue(Op::popc(0, 0x1));
    second[warp].queue(Op::popc(0, 0xf));
  }
  settle();
  EXPECT_EQ(first[0].result(), 2);
  EXPECT_EQ(second[0].result(), 8);
}

class LaneWidths : public testing::TestWithParam<std::tuple<EngineKind, unsigned>> {};

TEST_P(LaneWidths, CountsAndVotesFollowTheWidthOfAWarp) {
  const auto [kind, lanes] = GetParam();
  PortBench bench(make_checked_engine(kind, {.sms = 1, .lanes = lanes}));
  const auto block = bench.launch_block(32);
  const LaneMask top = bit(lanes - 1);
  block.run_all(Op::popc(0, low_bits(lanes)).count(32 * lanes));
  EXPECT_EQ(block[0].result(), 32 * lanes);
  EXPECT_EQ(block[0].run(Op::warp_sync(top | 1).from(1)), kStopped);
  EXPECT_EQ(block[0].run(Op::warp_sync(top | 1).from(top)), 0);
  EXPECT_EQ(block[0].run(Op::all(1, low_bits(lanes) & ~top).count(lanes)), 0);
  block[0].run(Op::sync(0).count(lanes / 2));
  EXPECT_EQ(take_fault_names(bench), "bad_count");
}

// The width is a build-time parameter of the RTL.
INSTANTIATE_TEST_SUITE_P(, LaneWidths,
                         testing::Combine(testing::Values(EngineKind::kTlm, EngineKind::kModel),
                                          testing::Values(8U, 16U, 64U)),
                         [](const auto& test) {
                           return std::string(name(std::get<0>(test.param))) + std::to_string(std::get<1>(test.param));
                         });

}  // namespace
}  // namespace cbar
