// Placement, several launches at once, warp scheduling, copies and faults.
#include <gmock/gmock.h>

#include <set>

#include "sc_models/tlm/tlm_engine.h"
#include "verif/harness/gpu/rig.h"

namespace cbar {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Dispatch, AFermiSmHoldsAsManyBlocksAsItsOccupancySays) {
  GpuConfig config = gpu_preset("fermi");
  config.sms = 1;
  Rig rig(config);
  StayLog log(rig.gpu);
  for (const auto& [threads, blocks] : {std::pair{512U, 3U}, {256U, 6U}, {128U, 8U}}) {
    const Cycle start = rig.gpu.now();
    EXPECT_EQ(rig.run({.name = "nap", .grid = 20, .block = threads, .n = 1000}), GpuStop::kIdle);
    EXPECT_EQ(log.resident_at(start + 100), blocks);
  }
  EXPECT_EQ(log.stays.size(), 60U);
}

TEST(Dispatch, BlocksSpreadOverAllSmsAndAClusterStaysOnOneInterconnect) {
  Rig rig({.sms = 8, .sms_per_interconnect = 4});
  rig.run({.name = "nap", .grid = 8, .cluster = 4});
  const Words sms = rig.words(8);
  EXPECT_EQ(std::set(sms.begin(), sms.end()).size(), 8U);
  for (unsigned block = 0; block < 8; ++block) EXPECT_EQ((sms[block] - 1) / 4, (sms[block / 4 * 4] - 1) / 4);
}

TEST(Dispatch, KernelsThatShareAnSmDoNotDisturbEachOther) {
  Rig rig(with_sms(1));
  const LaunchId a = rig.submit(corpus_kernel("block", {"producer_consumer", 3, 128, 11}));
  const LaunchId b = rig.submit(
      corpus_kernel("cluster", {.name = "split_phase", .grid = 8, .block = 128, .n = 7, .cluster = 4, .buffer = "b"}));
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_LT(rig.statistics(b).started, rig.statistics(a).ended);
  EXPECT_TRUE(rig.wrote_as_recorded("producer_consumer"));
  EXPECT_TRUE(rig.wrote_as_recorded("split_phase", "b"));
}

TEST(Dispatch, SmallBlocksDoNotStarveALargeCluster) {
  Rig rig(with_sms(2));
  const LaunchId small = rig.submit({.name = "nap", .grid = 2000, .block = 32, .n = 500});
  LaunchRequest request = rig.request({.name = "nap", .grid = 4, .block = 1024, .cluster = 4, .buffer = "b"});
  request.start = 3000;
  const LaunchId large = rig.gpu.submit(request);
  rig.run();
  EXPECT_EQ(rig.statistics(large).arrived, 3000U);
  EXPECT_LT(rig.statistics(large).started, 6000U);
  EXPECT_GT(rig.statistics(small).ended, 20000U);
}

TEST(Dispatch, ALaunchWaitsForTheOneThatItFollows) {
  Rig rig;
  LaunchRequest second = rig.request({"nap"});
  second.after = rig.submit({.name = "nap", .n = 1000});
  const LaunchId id = rig.gpu.submit(second);
  rig.run();
  EXPECT_EQ(rig.statistics(id).arrived, rig.statistics().ended);
}

TEST(Dispatch, TwoDevicesShareMemoryAndNothingElse) {
  Rig rig({.devices = 2, .sms = 1});
  StayLog log(rig.gpu);
  rig.submit({.name = "poll_flag", .grid = 3, .block = 1024});
  LaunchRequest setter = rig.request({.name = "busy_for", .n = 1000});
  setter.device = 1;
  setter.start = 100;
  rig.gpu.submit(setter);
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_THAT(rig.words(2), ElementsAre(1, 1));
  EXPECT_EQ(log.stays[2].sm, SmId{16});
}

TEST(Dispatch, StatisticsCountWhatRan) {
  Rig rig;
  rig.run({.name = "nap", .grid = 3, .block = 64});
  EXPECT_EQ(rig.statistics().clusters_finished, 3U);
  EXPECT_EQ(rig.statistics().barrier_operations, 6U * 3);
  EXPECT_EQ(rig.statistics().warp_instructions, 6U * rig.gpu.launch({}).request.program.size());
}

TEST(Scheduling, MoreWarpsHideMemoryLatency) {
  Rig rig;
  const auto cycles = [&](std::uint32_t threads) {
    const Cycle start = rig.gpu.now();
    rig.run({.name = "chase", .block = threads, .n = 20});
    return rig.gpu.now() - start;
  };
  const Cycle one_warp = cycles(32);
  EXPECT_GT(one_warp, 19 * rig.gpu.config().global_latency);
  EXPECT_LT(cycles(1024), one_warp * 11 / 10);
}

TEST(Scheduling, OldestFirstRunsWarpsInOrderYetStarvesNone) {
  Rig rig({.schedulers = 1, .alu_latency = 1, .jump_latency = 0, .shared_latency = 1},
          {.schedule = WarpSchedule::kOldest});
  rig.run({.name = "take_numbers", .block = 128});
  EXPECT_THAT(rig.words(5), ElementsAre(4, 0, 1, 2, 3));
  rig.submit({.name = "youngest_releases", .block = 1024, .n = 100});
  EXPECT_EQ(rig.run(1'000'000), GpuStop::kIdle);
}

TEST(Scheduling, TheRandomOrderDependsOnTheSeedAlone) {
  const auto order = [](std::uint64_t seed) {
    Rig rig(make_tlm_engine({}, false), {}, {.schedule = WarpSchedule::kRandom, .seed = seed});
    rig.run({.name = "take_numbers", .block = 1024});
    return rig.words(33);
  };
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
}

TEST(Scheduling, ClocksAdvanceWhenLooselyTimed) {
  Rig rig(make_tlm_engine({}, false), {}, {.loosely_timed = true});
  rig.run({.name = "timed_nap", .n = 2000});
  EXPECT_NEAR(rig.words(1)[0], 3510, 10);
}

TEST(Copies, DataLandsAtCompletionAndAWaitCoversOnlyOlderGroups) {
  Rig rig;
  rig.run({.name = "read_early", .block = 1, .n = 7});
  EXPECT_THAT(rig.words(5), ElementsAre(7, 0, 7, 0, 7));
}

TEST(Copies, AClusterArrivalFollowsEarlierAsynchronousStores) {
  Rig rig;
  EXPECT_EQ(rig.run({.name = "store_then_sync", .grid = 2, .n = 7, .cluster = 2}), GpuStop::kIdle);
  EXPECT_THAT(rig.words(2), ElementsAre(7, 1));
}

TEST(Copies, AClusterEndsOnlyWhenItsCopiesHaveLanded) {
  Rig rig;
  rig.run({.name = "store_and_exit", .block = 1, .n = 7});
  EXPECT_THAT(rig.words(1), ElementsAre(7));
}

TEST(Faults, OneHasItsWholePlace) {
  Rig rig;
  EXPECT_EQ(rig.run({.name = "overrun", .grid = 4, .block = 64, .n = 3 * 64 + 37, .cluster = 2}), GpuStop::kFault);
  const GpuFault& fault = rig.gpu.faults().front();
  EXPECT_EQ(fault.kind, FaultKind::kBadAddress);
  EXPECT_EQ(std::tuple(fault.cluster.x, fault.block.x, fault.rank, fault.warp, fault.lanes),
            std::tuple(1, 3, 1, 1, 32));
  EXPECT_EQ(fault.cycle + 1, rig.gpu.now());
  EXPECT_THAT(rig.gpu.launch(fault.launch).request.program.place(fault.pc).text, testing::HasSubstr("st.global"));
}

TEST(Faults, OneStopsOnlyItsOwnLaunchWhoseSlotsAKillGivesBack) {
  Rig rig(with_sms(1));
  const LaunchId bad =
      rig.submit(corpus_kernel("faults", {.name = "counts_differ", .grid = 4, .block = 96, .buffer = "b"}));
  const LaunchId good = rig.submit(corpus_kernel("block", {"votes", 1, 150, 8}));
  EXPECT_EQ(rig.run(), GpuStop::kFault);
  EXPECT_EQ(rig.gpu.faults().front().operation.value_or(Operation{}).opcode, Opcode::kSync);
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_EQ(rig.gpu.faults().size(), 1U);
  EXPECT_EQ(rig.state(bad), LaunchState::kFaulted);
  EXPECT_EQ(rig.state(good), LaunchState::kFinished);
  EXPECT_TRUE(rig.wrote_as_recorded("votes"));

  EXPECT_TRUE(rig.gpu.kill(bad));
  EXPECT_EQ(rig.advance(kNever), GpuStop::kLaunchChanged);
  EXPECT_EQ(rig.state(bad), LaunchState::kKilled);
  EXPECT_FALSE(rig.gpu.kill(bad));
  EXPECT_EQ(rig.run({.name = "nap", .grid = 2, .block = 1024, .cluster = 2}), GpuStop::kIdle);
  EXPECT_THAT(rig.words(2), Each(1));
}

TEST(Faults, AWarningIsGivenOnceForAPlaceAndIsAFaultWhenStrict) {
  Rig lenient;
  Rig strict({}, {.strict = true});
  const TestKernel kernel = corpus_kernel("field", {"loose_mbarrier_use", 2, 64, 3, 2});
  lenient.submit(kernel);
  EXPECT_EQ(lenient.run(kernel), GpuStop::kIdle);
  std::set<std::uint32_t> places;
  for (const GpuFault& warning : lenient.gpu.warnings()) EXPECT_TRUE(places.insert(warning.pc).second);
  EXPECT_FALSE(places.empty());
  EXPECT_EQ(strict.run(kernel), GpuStop::kFault);
  EXPECT_EQ(strict.gpu.faults().front().kind, FaultKind::kMbarrierReinit);
}

}  // namespace
}  // namespace cbar
