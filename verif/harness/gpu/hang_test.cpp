// Which runs are called deadlocks, and how surely.
#include <gmock/gmock.h>

#include "verif/harness/gpu/rig.h"

namespace cbar {
namespace {

struct Hang {
  const char* name;
  TestKernel kernel;
  bool presumed = false;
  Cycle preempt_every = 0;
};

void PrintTo(const Hang& hang, std::ostream* out) { *out << hang.name; }

constexpr std::uint64_t kShortLimit = 1'000'000;

class EachHang : public testing::TestWithParam<Hang> {};

TEST_P(EachHang, IsFoundWithEveryClusterAtRest) {
  Rig rig({}, {.preempt_every = GetParam().preempt_every, .poll_limit = GetParam().presumed ? kShortLimit : kNever});
  ASSERT_EQ(rig.run(GetParam().kernel), GpuStop::kDeadlock);
  EXPECT_EQ(rig.gpu.faults().back().kind, FaultKind::kDeadlock);
  EXPECT_EQ(rig.gpu.faults().back().presumed, GetParam().presumed);
  EXPECT_LT(rig.statistics().warp_instructions, kShortLimit / 2) << "it was left to the poll limit";
  for (const ClusterRun* cluster : rig.gpu.clusters()) EXPECT_EQ(cluster->state, ClusterState::kRunning);
}

INSTANTIATE_TEST_SUITE_P(Hangs, EachHang,
                         testing::ValuesIn(std::vector<Hang>{
                             {"crossed_barriers", corpus_kernel("faults", {"crossed_ids", 1, 64})},
                             {"crossed_barriers_moved", corpus_kernel("faults", {"crossed_ids", 1, 64}), false, 10},
                             {"flag", {"poll_flag"}},
                             {"flag_on_a_full_device", {"poll_flag", 100, 1024}},
                             {"flag_with_long_sleeps_moved", {"poll_and_sleep", 4, 256, 1'000'000}, false, 300},
                             {"mbarrier", {"poll_mbarrier", 32, 1024}},
                             {"mbarrier_moved", {"poll_mbarrier", 32, 1024}, false, 300},
                             {"status", {"poll_status", 2, 64, 0, 2}},
                             {"flag_with_a_count_in_memory", {"poll_and_count"}, true},
                             {"mbarrier_with_a_count_in_memory", {"poll_mbarrier_and_count", 1, 64}, true},
                             {"ring_of_flags", {"poll_in_turn"}},
                             {"flag_with_prints", {"poll_and_print"}},
                             {"flag_with_a_distant_complaint", {"poll_and_complain"}, true},
                             {"semaphore", {"poll_semaphore", 8, 64}, true},
                             {"semaphore_moved", {"poll_semaphore", 8, 64}, true, 300},
                             {"semaphore_told_to_the_block", {"poll_and_tell_the_block", 2, 64}, true},
                             {"small_full_table", {"probe_a_full_table", 1, 32, 50}},
                             {"large_full_table", {"probe_a_full_table", 1, 32, 1000}, true},
                             {"flag_under_a_lock", {"poll_under_a_lock", 4}, true},
                             {"flag_with_mbarrier_phases", {"poll_between_phases", 1, 64}, true},
                             {"flag_with_a_log", {"poll_and_log"}, true},
                             {"flag_with_a_log_on_the_stack", {"poll_and_log_locally"}, true},
                             {"flags_by_remainder", {"poll_by_remainder", 1, 64, 100}, true},
                             {"flag_with_a_barrier", {"poll_together", 1, 128}, true}}));

TEST(Hangs, APollWithADistantEndIsLeftToThePollLimit) {
  Rig rig({}, {.poll_limit = kShortLimit});
  ASSERT_EQ(rig.run({"poll_almost_forever"}), GpuStop::kDeadlock);
  EXPECT_TRUE(rig.gpu.faults().back().presumed);
  EXPECT_GE(rig.statistics().warp_instructions, kShortLimit);
}

TEST(Hangs, APollThatSynchronizesTheGridIsFound) {
  Rig rig;
  LaunchRequest request = rig.request({"poll_with_the_grid", 4, 64});
  request.cooperative = true;
  rig.gpu.submit(request);
  EXPECT_EQ(rig.run(10'000'000), GpuStop::kDeadlock);
}

class EachSlowKernel : public testing::TestWithParam<const char*> {};

// Each makes no visible progress for many times as long as a real hang of its kind is given.
TEST_P(EachSlowKernel, RunsToItsEnd) {
  Rig rig({}, {.poll_limit = 4 * kShortLimit});
  const bool contends = std::string_view(GetParam()) == "share_a_semaphore";
  EXPECT_EQ(rig.run({GetParam(), contends ? 3U : 1U, 64, 30'000}), GpuStop::kIdle);
}

INSTANTIATE_TEST_SUITE_P(Hangs, EachSlowKernel,
                         testing::Values("share_a_semaphore", "retry_a_semaphore", "count_rarely", "add_up_a_toggle",
                                         "scan_slowly", "signal_late", "arrive_slowly", "vote_while_working",
                                         "use_a_counter_twice", "search_for_a_triple"));

TEST(Hangs, ThePollingWarpsSayWhatTheyPoll) {
  Rig rig;
  rig.run({"poll_flag"});
  const PollingProof proof = rig.gpu.clusters().at(0)->blocks[0].warps[0].polling.value_or(PollingProof{});
  ASSERT_EQ(proof.polled.size(), 1U);
  EXPECT_EQ(proof.polled[0].address, rig.gpu.memory().named("out")->address);
}

TEST(Hangs, AComputationOrADelayOutlastsThePollLimitWhileOthersPoll) {
  Rig rig({}, {.poll_limit = 100'000});
  for (const char* slow : {"compute", "read_only", "busy_for"}) {
    rig.submit({.name = "poll_flag", .block = 128, .buffer = slow});
    EXPECT_EQ(rig.run({.name = slow, .n = 1'000'000, .buffer = slow}), GpuStop::kIdle) << slow;
  }
}

TEST(Hangs, PollsThatOthersCountAreProgress) {
  Rig rig({}, {.poll_limit = 100'000});
  EXPECT_EQ(rig.run({.name = "poll_a_counter", .block = 64, .n = 50'000}), GpuStop::kIdle);
}

TEST(Hangs, AFlagThatIsSetAgainBetweenLooksIsProgress) {
  Rig rig({}, {.poll_limit = kShortLimit});
  EXPECT_EQ(rig.run({.name = "serve_requests", .block = 64, .n = 100}), GpuStop::kIdle);
}

TEST(Hangs, ALaunchThatHasYetToStartMayEndThePolling) {
  Rig rig({}, {.poll_limit = 10'000});
  rig.submit({"poll_flag"});
  LaunchRequest setter = rig.request({"busy_for"});
  setter.start = 10'000'000;
  rig.gpu.submit(setter);
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
}

TEST(Hangs, WithoutDetectionTimeGoesOnAndTheHostCanEndOne) {
  Rig rig({}, {.detect_hangs = false});
  rig.submit({"poll_flag"});
  EXPECT_EQ(rig.run(10'000'000), GpuStop::kTimeUp);
  rig.gpu.memory().named("out")->bytes[0] = 1;
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
}

}  // namespace
}  // namespace cbar
