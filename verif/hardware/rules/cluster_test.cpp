// The cluster barrier, groups and status queries.
#include "verif/hardware/rules/rules_test.h"

namespace cbar {
namespace {

constexpr std::int64_t status(std::uint64_t none_missing, std::uint64_t some_arrived) {
  return static_cast<std::int64_t>(some_arrived << 16 | none_missing);
}

void arrive_and_wait(const BenchBlock& block) {
  block.run_all(Op::cluster_arrive());
  block.run_all(Op::cluster_wait());
}

TEST_P(Rules, ClusterBarrierWaitsForEveryBlockInEachRound) {
  for (const bool one_sm : {false, true}) {
    const auto cluster = launch({.blocks = 16, .one_sm = one_sm});
    for (unsigned round = 0; round < 3; ++round) {
      for (unsigned rank = 0; rank < 16; ++rank) {
        ASSERT_EQ(cluster.stopped(), low_bits(rank));
        arrive_and_wait(cluster[rank]);
      }
    }
    EXPECT_EQ(cluster.stopped(), 0);
    EXPECT_EQ(cluster[15].state().block.rounds, 3);
    finish(cluster);
  }
}

TEST_P(Rules, ClusterArriveAndWaitGatherTheirLanes) {
  const auto warp = launch_block(1)[0];
  EXPECT_EQ(warp.run(Op::cluster_arrive().from(kLowHalf)), kStopped);
  EXPECT_EQ(warp.run(Op::cluster_arrive().from(kHighHalf)), 0);
  EXPECT_EQ(warp.run(Op::cluster_wait().from(kHighHalf)), kStopped);
  EXPECT_EQ(warp.run(Op::cluster_wait().from(kLowHalf)), 0);
}

TEST_P(Rules, WarpArrivesForTheNextRoundWhileAnotherHasYetToWait) {
  const auto cluster = launch({.blocks = 2, .warps = 1});
  const auto fast = cluster[0][0];
  const auto slow = cluster[1][0];
  cluster.run_all(Op::cluster_arrive());
  fast.run(Op::cluster_wait());
  fast.run(Op::cluster_arrive());
  EXPECT_EQ(fast.run(Op::cluster_wait()), kStopped);
  EXPECT_EQ(slow.run(Op::cluster_wait()), 0);
  EXPECT_EQ(fast.result(), kStopped);
  slow.run(Op::cluster_arrive());
  EXPECT_EQ(fast.result(), 0);
}

TEST_P(Rules, ExitsOfLanesWarpsAndBlocksCompleteTheClusterBarrier) {
  const auto cluster = launch({.blocks = 2});
  const auto expect_release_by = [&](const BenchWarp& warp, const Op& exit) {
    arrive_and_wait(cluster[0]);
    EXPECT_EQ(cluster[0].stopped(), 0b11);
    warp.run(exit);
    EXPECT_EQ(cluster.stopped(), 0);
  };
  cluster[1][0].run(Op::cluster_arrive());
  cluster[1][1].run(Op::cluster_arrive().from(kLowHalf));
  expect_release_by(cluster[1][1], Op::exit().from(kHighHalf));
  cluster[1].run_all(Op::cluster_wait());
  cluster[1][0].run(Op::cluster_arrive());
  expect_release_by(cluster[1][1], Op::exit());
  expect_release_by(cluster[1][0], Op::exit());
  arrive_and_wait(cluster[0]);
  EXPECT_EQ(cluster.stopped(), 0);
}

TEST_P(Rules, WarpThatArrivesAndExitsCountsOnce) {
  const auto cluster = launch({.blocks = 2});
  arrive_and_wait(cluster[0]);
  cluster[1][0].run(Op::cluster_arrive());
  cluster[1][0].run(Op::exit());
  EXPECT_EQ(cluster.stopped(), 0b01);
  cluster[1][1].run(Op::cluster_arrive());
  EXPECT_EQ(cluster.stopped(), 0);
}

TEST_P(Rules, ClusterThatOnlyExitsEndsNoRound) {
  const auto cluster = launch({.blocks = 3});
  cluster.run_all(Op::exit());
  EXPECT_EQ(cluster[0].state().block.rounds, 0);
}

TEST_P(Rules, ClusterTestIsTrueBetweenTheEndOfTheRoundAndTheWait) {
  const auto cluster = launch({.blocks = 2, .warps = 1});
  const auto warp = cluster[0][0];
  EXPECT_EQ(warp.run(Op::cluster_test()), 0);
  warp.run(Op::cluster_arrive());
  EXPECT_EQ(warp.run(Op::cluster_test()), 0);
  cluster[1][0].run(Op::cluster_arrive());
  EXPECT_EQ(warp.run(Op::cluster_test().from(1)), 1);
  EXPECT_EQ(warp.run(Op::cluster_test()), 1);
  warp.run(Op::cluster_wait());
  EXPECT_EQ(warp.run(Op::cluster_test()), 0);
}

TEST_P(Rules, StatusTellsNoneSomeAndAllApartForEachGroupOfEachSize) {
  for (const bool one_sm : {false, true}) {
    for (unsigned size = 1; size <= 16; ++size) {
      const unsigned groups = 16 / size;
      const auto cluster = launch({.blocks = groups * size, .group = size, .one_sm = one_sm});
      const auto asker = cluster[0][0];
      ASSERT_EQ(asker.run(Op::cluster_status()), 0);
      for (unsigned rank = 0; rank < groups * size; ++rank) {
        const std::uint64_t begun = low_bits(rank / size + 1);
        cluster[rank][0].run(Op::cluster_arrive());
        ASSERT_EQ(asker.run(Op::cluster_status()), status(low_bits(rank / size), begun)) << size << ' ' << rank;
        cluster[rank][1].run(Op::cluster_arrive());
        ASSERT_EQ(asker.run(Op::cluster_status()), status(low_bits((rank + 1) / size), begun)) << size << ' ' << rank;
      }
      finish(cluster);
    }
  }
}

TEST_P(Rules, StatusOfAGroupThatExitedWithoutArrivingHasOnlyItsLowBit) {
  const auto cluster = launch({.blocks = 3});
  cluster[1].run_all(Op::exit());
  cluster[2][0].run(Op::cluster_arrive());
  cluster[2].run_all(Op::exit());
  EXPECT_EQ(cluster[0][0].run(Op::cluster_status()), status(0b110, 0b100));
  cluster[0].run_all(Op::cluster_arrive());
  EXPECT_EQ(cluster[0][0].run(Op::cluster_status()), status(0b111, 0b111));
}

TEST_P(Rules, StatusDescribesTheRoundThatTheCallerHasYetToWaitFor) {
  const auto cluster = launch({.blocks = 2});
  cluster.run_all(Op::cluster_arrive());
  cluster[0][0].run(Op::cluster_wait());
  EXPECT_EQ(cluster[0][0].run(Op::cluster_status()), 0);
  cluster[0][0].run(Op::cluster_arrive());
  EXPECT_EQ(cluster[0][0].run(Op::cluster_status()), status(0, 0b01));
  EXPECT_EQ(cluster[0][1].run(Op::cluster_status()), status(0b11, 0b11));
}

TEST_P(Rules, QueriesWaitForNobodyAndChangeNothing) {
  const auto block = launch({.blocks = 2})[0];
  block[0].run(Op::cluster_arrive().from(kLowHalf));
  const SlotState before = block.state();
  EXPECT_EQ(block[0].run(Op::cluster_status().from(kHighHalf)), 0);
  EXPECT_EQ(block[0].run(Op::cluster_test().from(kHighHalf)), 0);
  EXPECT_TRUE(block.state() == before);
}

TEST_P(Rules, GroupsOfEachSizeSyncWhileTheOthersWait) {
  for (const bool one_sm : {false, true}) {
    for (unsigned size = 1; size <= 16; ++size) {
      const unsigned blocks = 16 / size * size;
      const auto cluster = launch({.blocks = blocks, .group = size, .one_sm = one_sm});
      for (unsigned rank = 0; rank < blocks; ++rank) cluster[rank][0].run(Op::group_sync());
      for (unsigned rank = 0; rank < blocks; ++rank) {
        ASSERT_EQ(cluster.stopped(), low_bits(blocks) & ~low_bits(rank / size * size)) << size << ' ' << rank;
        cluster[rank][1].run(Op::group_sync());
      }
      EXPECT_EQ(cluster.stopped(), 0);
      finish(cluster);
    }
  }
}

TEST_P(Rules, GroupSyncFitsBetweenTheClustersArriveAndWait) {
  const auto cluster = launch({.blocks = 4, .group = 2});
  for (const unsigned rank : {0, 1}) cluster[rank].run_all(Op::cluster_arrive());
  for (const unsigned rank : {0, 1, 0, 1}) cluster[rank].run_all(Op::group_sync());
  EXPECT_EQ(cluster.stopped(), 0);
  EXPECT_EQ(cluster[0][0].run(Op::cluster_wait()), kStopped);
  for (const unsigned rank : {2, 3}) cluster[rank].run_all(Op::cluster_arrive());
  EXPECT_EQ(cluster.stopped(), 0);
}

TEST_P(Rules, OneExitCompletesAGroupBarrierAndTheClusterBarrier) {
  const auto cluster = launch({.blocks = 4, .group = 2});
  for (const unsigned rank : {0, 1}) arrive_and_wait(cluster[rank]);
  cluster[2].run_all(Op::cluster_arrive());
  cluster[2].run_all(Op::group_sync());
  cluster[3][0].run(Op::exit());
  EXPECT_EQ(cluster.stopped(), 0b0111);
  cluster[3][1].run(Op::exit());
  EXPECT_EQ(cluster.stopped(), 0);
}

TEST_P(Rules, StalledClusterDelaysNoOtherOnTheSameSms) {
  const auto cycles_for_a_round = [&](const BenchCluster& cluster) {
    const Cycle start = engine().now();
    cluster.run_all(Op::cluster_arrive());
    cluster.run_all(Op::cluster_wait());
    EXPECT_EQ(cluster.stopped(), 0);
    return engine().now() - start;
  };
  const auto running = launch({.blocks = 4});
  const auto stalled = launch({.blocks = 4});
  const Cycle alone = cycles_for_a_round(running);
  for (const unsigned rank : {0, 1, 2}) arrive_and_wait(stalled[rank]);
  EXPECT_EQ(cycles_for_a_round(running), alone);
  EXPECT_EQ(stalled.stopped(), 0b0111);
}

// The tests from here on are of faults that other barrier hardware has shipped with.

TEST_P(Rules, SlotsInConsecutiveCyclesKeepTheirOwnPhases) {
  const auto odd = launch({.blocks = 2, .warps = 1});
  const auto even = launch({.blocks = 2, .warps = 1});
  for (const Op& op : {Op::cluster_arrive(), Op::cluster_wait()}) odd.run_all(op);
  for (const Op& op : {Op::cluster_arrive(), Op::cluster_status()}) {
    odd[0][0].queue(op);
    even[0][0].queue(op);
    settle();
  }
  EXPECT_EQ(odd[0][0].result(), status(0b01, 0b01));
  EXPECT_EQ(even[0][0].result(), status(0b01, 0b01));
  even[1][0].run(Op::cluster_arrive());
  odd[0][0].queue(Op::cluster_wait());
  EXPECT_EQ(even[0][0].run(Op::cluster_wait()), 0);
  EXPECT_EQ(odd[0][0].result(), kStopped);
}

TEST_P(Rules, ReleaseFromAnotherSmWakesOnlyTheWaitersOfItsOwnSlot) {
  // The two clusters have each other's slot numbers on the two SMs.
  const auto filler = launch({.first_sm = 1});
  const auto released = launch({.blocks = 2, .warps = 3});
  finish(filler);
  const auto bystander = launch({.blocks = 2, .warps = 3});
  ASSERT_EQ(released[0].slot, bystander[1].slot);
  arrive_and_wait(bystander[1]);
  released[1].run_all(Op::cluster_arrive());
  released[1][0].run(Op::cluster_wait());
  released[1][1].run(Op::sync(0));
  released[0].run_all(Op::cluster_arrive());
  EXPECT_EQ(released[1].stopped(), 0b010);
  EXPECT_EQ(bystander[1].stopped(), 0b111);
}

}  // namespace
}  // namespace cbar
