// mbarriers: local and remote operations, and waits.
#include "verif/hardware/rules/rules_test.h"

namespace cbar {
namespace {

constexpr std::int64_t token(unsigned phase, unsigned pending) { return pending << 1 | phase; }

TEST_P(Rules, PhaseEndsWithTheLastArrivalAndPendingIsReloaded) {
  const auto block = launch_block(1);
  block[0].run(Op::init(3));
  EXPECT_EQ(block[0].run(Op::mbar_arrive(2).no_complete()), token(0, 3));
  EXPECT_EQ(block[0].run(Op::mbar_arrive()), token(0, 1));
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.phase = true, .pending = 3, .expected = 3}));
  EXPECT_EQ(block[0].run(Op::mbar_arrive()), token(1, 3));
}

TEST_P(Rules, TestWaitPassesForThePhaseBeforeTheOpenOne) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::init(1));
  EXPECT_EQ(warp.run(Op::test_wait(0)), 0);
  EXPECT_EQ(warp.run(Op::test_wait(1)), 1);
  warp.run(Op::mbar_arrive());
  EXPECT_EQ(warp.run(Op::test_wait(0)), 1);
  EXPECT_EQ(warp.run(Op::test_wait(1)), 0);
}

TEST_P(Rules, ExpectedBytesHoldThePhaseOpen) {
  const auto block = launch_block(1);
  block[0].run(Op::init(1));
  block[0].run(Op::expect_tx(16));
  block[0].run(Op::arrive_expect_tx(48));
  block[0].run(Op::complete_tx(60).by_copy());
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.expected = 1, .tx = 4}));
  block[0].run(Op::complete_tx(4).by_copy());
  EXPECT_TRUE(block.mbarrier().phase);
}

TEST_P(Rules, BytesMayComeBeforeTheyAreExpected) {
  const auto block = launch_block(1);
  block[0].run(Op::init(1));
  block[0].run(Op::complete_tx(32));
  block[0].run(Op::mbar_arrive());
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.expected = 1, .tx = -32}));
  block[0].run(Op::expect_tx(32));
  EXPECT_TRUE(block.mbarrier().phase);
}

TEST_P(Rules, DropLowersTheCountOfLaterPhasesDownToZero) {
  const auto block = launch_block(1);
  block[0].run(Op::init(3));
  block[0].run(Op::drop(2));
  block[0].run(Op::mbar_arrive());
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.phase = true, .pending = 1, .expected = 1}));
  block[0].run(Op::drop());
  EXPECT_EQ(block.word(), MbarrierWord{}.encode());
}

TEST_P(Rules, AddedPendingHoldsOnePhaseOpenUntilTheCopyArrives) {
  const auto block = launch_block(1);
  block[0].run(Op::init(1));
  block[0].run(Op::add_pending());
  block[0].run(Op::mbar_arrive());
  EXPECT_FALSE(block.mbarrier().phase);
  block[0].run(Op::mbar_arrive().by_copy());
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.phase = true, .pending = 1, .expected = 1}));
}

TEST_P(Rules, CountsAndBytesReachTheirLimits) {
  constexpr std::int32_t kLimit = MbarrierWord::kLimit;
  const auto block = launch_block(1);
  block[0].run(Op::init(kLimit));
  block[0].run(Op::complete_tx(kLimit));
  EXPECT_EQ(block.mbarrier().tx, -kLimit);
  block[0].run(Op::expect_tx(kLimit));
  block[0].run(Op::expect_tx(kLimit));
  EXPECT_EQ(block[0].run(Op::mbar_arrive(kLimit)), token(0, kLimit));
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.expected = kLimit, .tx = kLimit}));
}

TEST_P(Rules, ObjectLivesInSharedMemoryAndNowhereElse) {
  constexpr std::uint32_t kLast = 228 * 1024 - 8;
  const auto block = launch_block(1);
  block[0].run(Op::init(5).on(8));
  block.word(kLast) = block.word(8);
  EXPECT_EQ(block[0].run(Op::mbar_arrive().on(kLast)), token(0, 5));
  EXPECT_EQ(block.mbarrier(8).pending, 5);
  block[0].run(Op::inval().on(8));
  EXPECT_EQ(block.word(8), 0);
}

TEST_P(Rules, ExitChangesNoMbarrierAndACopyMayCompleteAfterIt) {
  const auto block = launch_block(2);
  block[0].run(Op::init(2));
  block.run_all(Op::exit());
  EXPECT_EQ(block.mbarrier(), (MbarrierWord{.pending = 2, .expected = 2}));
  block[0].run(Op::complete_tx(8).by_copy());
  EXPECT_EQ(block.mbarrier().tx, -8);
}

TEST_P(Rules, BackToBackOperationsOnOneObjectLoseNothing) {
  const auto block = launch_block(32);
  for (const Cycle latency : {1, 2, 3, 7, 30}) {
    set_memory_latency(latency);
    block[0].run(Op::init(40));
    block.run_all(Op::mbar_arrive());
    for (unsigned warp = 0; warp < 32; ++warp) EXPECT_EQ(block[warp].result(), token(0, 40 - warp));
    EXPECT_EQ(block.mbarrier().pending, 8);
    block[0].run(Op::inval());
  }
}

TEST_P(Rules, InterleavedObjectsOfTwoBlocksStayApartUnderBackPressure) {
  const auto cluster = launch({.blocks = 2, .warps = 8, .one_sm = true});
  for (const std::uint32_t address : {0, 8}) {
    for (const BenchBlock& block : cluster.blocks) block[0].run(Op::init(100).on(address));
  }
  stalls(cluster[0].sm).stall_memory = true;
  for (unsigned warp = 0; warp < 8; ++warp) {
    cluster[0][warp].queue(Op::mbar_arrive(1).on(warp % 2 * 8));
    cluster[1][warp].queue(Op::mbar_arrive(2 + warp % 2).on(warp % 2 * 8));
  }
  pass(5'000);
  stalls(cluster[0].sm).stall_memory = false;
  settle();
  EXPECT_EQ(cluster[0].mbarrier(0).pending, 96);
  EXPECT_EQ(cluster[0].mbarrier(8).pending, 96);
  EXPECT_EQ(cluster[1].mbarrier(0).pending, 92);
  EXPECT_EQ(cluster[1].mbarrier(8).pending, 88);
}

TEST_P(Rules, LocalAndRemoteOperationMeetInEveryCycleAndLoseNothing) {
  const auto cluster = launch({.blocks = 2, .warps = 1});
  cluster[0][0].run(Op::init(2));
  for (Cycle lead = 0; lead < 16; ++lead) {
    cluster[1][0].queue(Op::mbar_arrive().to_rank(0));
    pass(lead);
    cluster[0][0].run(Op::mbar_arrive());
    ASSERT_EQ(cluster[0].mbarrier(), (MbarrierWord{.phase = lead % 2 == 0, .pending = 2, .expected = 2})) << lead;
  }
}

TEST_P(Rules, AllBlocksOfAClusterArriveOnOneObjectAtOnce) {
  const auto cluster = launch({.blocks = 16, .warps = 32});
  set_memory_latency(9);
  cluster[5][0].run(Op::init(1000));
  cluster.run_all(Op::mbar_arrive().to_rank(5));
  EXPECT_EQ(cluster[5].mbarrier().pending, 1000 - 16 * 32);
  EXPECT_EQ(cluster.stopped(), 0);
}

TEST_P(Rules, RemoteOperationsChangeTheOtherBlocksObjectAndReturnNoToken) {
  for (const bool one_sm : {false, true}) {
    const auto cluster = launch({.blocks = 2, .one_sm = one_sm});
    cluster[1][0].run(Op::init(5));
    for (const Op& op :
         {Op::mbar_arrive(), Op::drop(), Op::arrive_expect_tx(8), Op::expect_tx(4), Op::complete_tx(2)}) {
      EXPECT_EQ(cluster[0][0].run(op.to_rank(1)), 0);
    }
    EXPECT_EQ(cluster[1].mbarrier(), (MbarrierWord{.pending = 2, .expected = 4, .tx = 10}));
    EXPECT_EQ(cluster[0].word(), 0);
  }
}

TEST_P(Rules, ClusterArrivalFollowsTheBlocksRemoteOperations) {
  const auto cluster = launch({.blocks = 2, .warps = 1});
  const auto reader = cluster[1][0];
  reader.run(Op::init(1));
  reader.run(Op::cluster_arrive());
  reader.run(Op::cluster_wait());
  set_memory_latency(100);
  cluster[0][0].queue(Op::mbar_arrive().to_rank(1).by_copy());
  cluster[0][0].queue(Op::cluster_arrive());
  pass(30);
  ASSERT_EQ(reader.stopped(), 0);
  EXPECT_EQ(reader.run(Op::test_wait(0)), 1);
}

TEST_P(Rules, BlockMayExitWhileARemoteOperationThatCameInTimeWaitsForMemory) {
  const auto cluster = launch({.blocks = 2, .warps = 1});
  cluster[1][0].run(Op::init(1));
  set_memory_latency(100);
  cluster[0][0].queue(Op::mbar_arrive().to_rank(1));
  pass(30);
  cluster[1][0].run(Op::exit());
  EXPECT_TRUE(cluster[1].mbarrier().phase);
}

TEST_P(Rules, TryWaitReturnsAtOnceIfThePhaseHasEndedOrItHasNoTime) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::init(1));
  EXPECT_EQ(warp.run(Op::try_wait(1, 1'000)), 1);
  EXPECT_EQ(warp.run(Op::try_wait(0, 0)), 0);
}

TEST_P(Rules, EndOfAPhaseWakesTheWaitsOfThatObjectAlone) {
  const auto cluster = launch({.blocks = 2, .warps = 4, .one_sm = true});
  for (const BenchBlock& block : cluster.blocks) {
    for (const std::uint32_t address : {0, 8}) block[0].run(Op::init(1).on(address));
    for (const unsigned warp : {0, 1, 2}) block[warp].run(Op::try_wait(0, 100'000).on(warp == 1 ? 8 : 0));
  }
  cluster[1][3].run(Op::mbar_arrive().to_rank(0));
  EXPECT_EQ(cluster[0].stopped(), 0b0010);
  EXPECT_EQ(cluster[0][2].result(), 1);
  EXPECT_EQ(cluster[1].stopped(), 0b0111);
}

TEST_P(Rules, ParkedWaitPassesEvenIfASecondPhaseEndsRightAfter) {
  const auto block = launch_block(3);
  block[0].run(Op::init(1));
  block[0].run(Op::try_wait(0, 1'000));
  block[1].queue(Op::mbar_arrive());
  block[2].run(Op::mbar_arrive());
  EXPECT_EQ(block[0].result(), 1);
}

TEST_P(Rules, EachTryWaitGivesUpAtItsOwnTime) {
  const auto block = launch_block(3);
  block[0].run(Op::init(1));
  block[0].queue(Op::try_wait(0, 600));
  block[1].queue(Op::try_wait(0, 200));
  block[2].queue(Op::try_wait(0, 16'000'000));
  pass(200);
  EXPECT_EQ(block.stopped(), 0b111);
  pass(30);
  EXPECT_EQ(block.stopped(), 0b101);
  pass(400);
  EXPECT_EQ(block.stopped(), 0b100);
  pass(16'000'000);
  EXPECT_EQ(block[2].result(), 0);
}

TEST_P(Rules, TimeOutSpansTheWrapOfTheTimeInput) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::init(1));
  pass(bit(32) - 100 - engine().now());
  warp.queue(Op::try_wait(0, 300));
  pass(290);
  EXPECT_EQ(warp.result(), kStopped);
  pass(40);
  EXPECT_EQ(warp.result(), 0);
}

TEST_P(Rules, SecondTryWaitOfAWarpFailsInsteadOfParking) {
  const auto warp = launch_block(1)[0];
  warp.run(Op::init(1));
  EXPECT_EQ(warp.run(Op::try_wait(0, 1'000).from(kLowHalf)), kStopped);
  EXPECT_EQ(warp.run(Op::try_wait(0, 1'000).from(kHighHalf)), 0);
  warp.run(Op::mbar_arrive().from(bit(31)));
  EXPECT_EQ(warp.stopped(), 0);
}

TEST_P(Rules, ClusterIsQuietOnlyWhenItsMessagesHaveBeenDelivered) {
  const auto cluster = launch({.blocks = 2, .warps = 8});
  cluster[1][0].run(Op::init(9));
  set_memory_latency(20);
  for (unsigned warp = 0; warp < 8; ++warp) cluster[0][warp].queue(Op::mbar_arrive().to_rank(1));
  quiesce(cluster);
  EXPECT_EQ(cluster[1].mbarrier().pending, 1);
}

}  // namespace
}  // namespace cbar
