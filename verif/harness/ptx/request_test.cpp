// What barrier, mbarrier and copy instructions ask of the harness, and what they do with its answers.
#include <gmock/gmock.h>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::SizeIs;
using enum StepKind;

constexpr std::string_view kShared = ".shared .align 16 .b64 s[64];";
constexpr std::uint32_t kFirstOffset = KernelProgram::kReservedSharedBytes;

// Runs rank 0 of a cluster of four alone, and gives every request the same answer at once.
struct Requests {
  explicit Requests(std::string_view body, std::uint64_t answer = 0, std::string_view declarations = kShared)
      : rig(test_kernel(body, declarations), {.blocks = 4}) {
    Warp& warp = rig.blocks[0].warps[0];
    for (WarpStep step; warp.runnable() && step.kind != kFault;) {
      warp.step(rig.blocks[0].environment, 0, step);
      if (step.kind != kOrdinary && step.kind != kExit) steps.push_back(step);
      warp.resume(UINT32_MAX, answer);
    }
  }

  void land() {
    for (const WarpStep& step : steps) {
      if (step.kind != kCopy) continue;
      for (const AsyncCopy& copy : step.copies) ASSERT_FALSE(rig.program.land(copy, rig.blocks[0].environment));
    }
  }

  Rig rig;
  std::vector<WarpStep> steps;
};

TEST(NamedBarrier, EachFormGivesItsIdCountAndAlignment) {
  const Requests run("bar.sync 1; barrier.cta.sync 2, 64; barrier.arrive.aligned 17, 0;");
  const auto fields = [&](int i) {
    return std::tuple(run.steps[i].kind, run.steps[i].id, run.steps[i].count, run.steps[i].aligned);
  };
  ASSERT_THAT(run.steps, SizeIs(3));
  EXPECT_EQ(fields(0), std::tuple(kNamedSync, 1U, std::nullopt, true));
  EXPECT_EQ(fields(1), std::tuple(kNamedSync, 2U, 64U, false));
  EXPECT_EQ(fields(2), std::tuple(kNamedArrive, 17U, 0U, true));
}

TEST(NamedBarrier, AReductionGivesItsVotesAndTakesTheResult) {
  const Requests run("setp.lt.u32 %p1, %t, 4; bar.red.popc.u32 %r1, 0, 96, !%p1; st.global.u32 [%out], %r1;", 77);
  EXPECT_EQ(run.steps.at(0).kind, kNamedPopc);
  EXPECT_EQ(run.steps.at(0).votes, 0xFFFFFFF0);
  EXPECT_THAT(run.rig.words(32), Each(77));
}

TEST(NamedBarrier, LanesWithDifferentIdsAskSeparately) {
  const Requests run("and.b32 %r1, %t, 1; barrier.sync %r1;");
  ASSERT_THAT(run.steps, SizeIs(2));
  EXPECT_EQ(std::pair(run.steps[1].id, run.steps[1].lanes), std::pair(1U, 0xAAAAAAAAU));
}

TEST(NamedBarrier, OnlyTheHarnessLetsLanesGoOn) {
  Rig rig(test_kernel("bar.sync 0; st.global.u32 [%out], 1;"), {.threads = 3});
  Warp& warp = rig.blocks[0].warps[0];
  for (WarpStep step; warp.runnable();) warp.step(rig.blocks[0].environment, 0, step);
  ASSERT_EQ(warp.lane_groups().size(), 1U);
  EXPECT_TRUE(warp.lane_groups()[0].blocked);
  warp.resume(2);
  EXPECT_FALSE(rig.run());
  EXPECT_THAT(rig.words(3), ElementsAre(0, 1, 0));
  EXPECT_EQ(warp.live_lanes(), 5);
}

TEST(ClusterBarrier, ArriveReleasesUnlessItIsRelaxed) {
  const Requests run("barrier.cluster.arrive; barrier.cluster.wait.aligned; barrier.cluster.arrive.relaxed;");
  const auto fields = [&](int i) { return std::tuple(run.steps.at(i).kind, run.steps[i].order, run.steps[i].aligned); };
  EXPECT_EQ(fields(0), std::tuple(kClusterArrive, MemoryOrder::kRelease, false));
  EXPECT_EQ(fields(1), std::tuple(kClusterWait, MemoryOrder::kAcquire, true));
  EXPECT_EQ(fields(2), std::tuple(kClusterArrive, MemoryOrder::kRelaxed, false));
}

TEST(ClusterBarrier, AStatusCallReturnsTheHardwaresWord) {
  const Requests run("call (%r1), cbar_cluster_status; st.global.u32 [%out], %r1;", 0x30002,
                     ".extern .func (.param .b32 r) cbar_cluster_status();");
  EXPECT_EQ(run.steps.at(0).kind, kClusterStatus);
  EXPECT_THAT(run.rig.words(32), Each(0x30002));
}

TEST(Fence, ReportsItsScopeAndSoDoesAReleasingStore) {
  const Requests run(
      "fence.proxy.async; membar.gl; fence.acq_rel.cluster; st.release.cta.u32 [%out], 1; red.release.sys.add.u32 "
      "[%out], 1;");
  std::vector<MemoryScope> scopes;
  for (const WarpStep& step : run.steps) scopes.push_back(step.scope);
  EXPECT_THAT(scopes, ElementsAre(MemoryScope::kDevice, MemoryScope::kCluster, MemoryScope::kSystem));
}

TEST(Mbarrier, LanesThatNameOneObjectAreOneOperation) {
  const Requests run(
      "shr.u32 %r1, %t, 4; mov.u32 %r2, s; mad.lo.u32 %r2, %r1, 8, %r2; mbarrier.arrive_drop.expect_tx.shared.b64 _, "
      "[%r2], %t;");
  ASSERT_THAT(run.steps, SizeIs(2));
  const MbarrierStep& upper = run.steps[1].mbarrier;
  EXPECT_EQ(std::tuple(upper.action, upper.offset, upper.count, upper.bytes),
            std::tuple(MbarrierAction::kArriveDrop, kFirstOffset + 8, 16U, 376U));
}

TEST(Mbarrier, ACountOfZeroIsNotHiddenInASum) {
  const Requests run("mbarrier.arrive.shared.b64 _, [s], %t;");
  ASSERT_THAT(run.steps, SizeIs(2));
  EXPECT_EQ(std::pair(run.steps[0].lanes, run.steps[0].mbarrier.count), std::pair(1U, 0U));
}

TEST(Mbarrier, ATokenCarriesThePhaseAndThePendingCount) {
  const Requests run(R"(mbarrier.arrive.noComplete.shared.b64 %rd1, [s], 1; mbarrier.pending_count.b64 %r1, %rd1;
      st.global.u32 [%out], %r1; mbarrier.try_wait.shared.b64 %p1, [s], %rd1, 500;)",
                     40 << 1 | 1);
  EXPECT_TRUE(run.steps.at(0).mbarrier.no_complete);
  for (unsigned lane = 0; lane < 32; ++lane) EXPECT_EQ(run.rig.words(32)[lane], 40 - lane);
  EXPECT_TRUE(run.steps.at(1).mbarrier.parity);
  EXPECT_EQ(run.steps.at(1).mbarrier.time_limit_ns, 500);
}

TEST(Mbarrier, RemoteAndMisalignedObjectsAreLeftToTheHardware) {
  const Requests run(
      "cvta.shared.u64 %rd1, s; mapa.u64 %rd1, %rd1, 3; mbarrier.test_wait.parity.b64 %p1, [%rd1+4], 0;");
  EXPECT_EQ(std::pair(run.steps.at(0).mbarrier.rank, run.steps[0].mbarrier.offset), std::pair(3U, kFirstOffset + 4));
}

TEST(Copy, DataMovesOnlyWhenItLandsAndIsPaddedWithZeros) {
  Requests run(
      "st.shared.u64 [s+8], -1; st.global.u64 [%base], 9; cp.async.cg.shared.global [s], [%base], 16, 4; "
      "cp.async.wait_all;");
  const std::vector<std::uint8_t>& shared = run.rig.blocks[0].shared;
  EXPECT_EQ(shared[kFirstOffset], 0);
  run.land();
  EXPECT_EQ(shared[kFirstOffset], 9);
  EXPECT_EQ(shared[kFirstOffset + 8], 0);
  EXPECT_EQ(run.steps.at(1).kind, kCopyCommit);
  EXPECT_EQ(std::pair(run.steps.at(2).kind, run.steps[2].count), std::pair(kCopyWait, std::optional(0U)));
}

TEST(Copy, AMulticastCompletesInEachSelectedBlock) {
  Requests run(R"(st.global.u32 [%base], 6; setp.eq.u32 %p1, %t, 0;
      @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [s+16], [%base], 32, [s], 0b1010;)");
  run.land();
  ASSERT_THAT(run.steps.at(0).copies, SizeIs(2));
  const AsyncCopy& last = run.steps[0].copies[1];
  EXPECT_EQ(std::tuple(last.mbarrier_rank, last.mbarrier_offset, last.bytes), std::tuple(3U, kFirstOffset, 32U));
  EXPECT_EQ(run.rig.blocks[3].shared[kFirstOffset + 16], 6);
  EXPECT_EQ(run.rig.blocks[2].shared[kFirstOffset + 16], 0);
}

TEST(Copy, ReductionsCombineWithWhatIsThere) {
  Requests run(
      R"(st.shared.u32 [s+16], 2; cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%base], [s+16], 16;
      mapa.shared::cluster.u32 %r1, s, 1; red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.max.u32 [%r1+8], %t, [%r1];)");
  run.land();
  EXPECT_EQ(run.rig.word(0), 64);
  EXPECT_EQ(run.rig.blocks[1].shared[kFirstOffset + 8], 31);
}

TEST(Copy, ABadSizeOrAddressFaultsAtIssue) {
  EXPECT_EQ(Requests("cp.async.bulk.global.shared::cta.bulk_group [%base], [s], 24;").steps.at(0).kind, kFault);
  EXPECT_EQ(Requests("cp.async.bulk.global.shared::cta.bulk_group [%base], [s], 528;").steps.at(0).kind, kFault);
}

}  // namespace
}  // namespace cbar
