// Both kinds of preemption, and that every kind of saved state is needed.
#include <gmock/gmock.h>

#include <algorithm>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "verif/harness/gpu/rig.h"

namespace cbar {
namespace {

// The cycles that an urgent launch waits on a device that is full of blocks that sleep for 175,500.
Cycle wait_of_urgent_launch(Rig& rig, PreemptionKind kind) {
  rig.submit({.name = "nap", .grid = 12, .block = 1024, .n = 100'000});
  LaunchRequest urgent = rig.request({.name = "nap", .grid = 2, .block = 1024, .cluster = 2, .buffer = "b"});
  urgent.start = 5000;
  urgent.priority = 1;
  urgent.preemption = kind;
  const LaunchId id = rig.gpu.submit(urgent);
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_THAT(rig.words(12), testing::Each(testing::Gt(0)));
  return rig.statistics(id).started - rig.statistics(id).arrived;
}

TEST(Preemption, AtBlockBoundariesTheUrgentLaunchGetsTheFirstRoom) {
  Rig rig(with_sms(2));
  EXPECT_NEAR(wait_of_urgent_launch(rig, PreemptionKind::kBlock), 171'000, 1000);
  EXPECT_EQ(rig.statistics().preemptions, 0U);
}

TEST(Preemption, AtInstructionLevelJustEnoughClustersGiveWayAtOnce) {
  Rig rig(with_sms(2));
  const Cycle wait = wait_of_urgent_launch(rig, PreemptionKind::kInstruction);
  EXPECT_LT(wait, 2000U);
  EXPECT_EQ(rig.statistics().preemptions, 2U);
  EXPECT_NEAR(rig.statistics().longest_preemption, wait, 20);
}

TEST(Preemption, ACooperativeGridLeavesAndReturnsWhole) {
  Rig rig(with_sms(3), {.preempt_every = 1000});
  StayLog log(rig.gpu);
  LaunchRequest request = rig.request(corpus_kernel("groups", {"grid_ring", 12, 64, 5}));
  request.cooperative = true;
  rig.gpu.submit(request);
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_TRUE(rig.wrote_as_recorded("grid_ring"));
  ASSERT_GT(log.stays.size(), 36U);
  for (unsigned i = 0; i < 36; ++i) EXPECT_EQ(log.stays[i].from, log.stays[i / 12 * 12].from);
}

TEST(Preemption, AClusterReturnsToOtherSmsAndSlotsWithItsCopiesInFlight) {
  Rig rig({}, {.preempt_every = 100});
  StayLog log(rig.gpu);
  rig.run(corpus_kernel("mbarrier", {"remote_ring", 8, 64, 9, 4}));
  EXPECT_TRUE(rig.wrote_as_recorded("remote_ring"));
  EXPECT_TRUE(std::any_of(log.stays.begin(), log.stays.end(), [](const auto& stay) { return stay.had_copies; }));
  for (auto stay = log.stays.begin(); stay != log.stays.end(); ++stay) {
    const auto next = std::find_if(stay + 1, log.stays.end(), [&](const auto& s) { return s.block == stay->block; });
    ASSERT_EQ(stay->preempted, next != log.stays.end());
    EXPECT_TRUE(!stay->preempted || (next->sm != stay->sm && next->slot != stay->slot));
  }
}

TEST(Preemption, AKernelFinishesHoweverOftenItIsMoved) {
  Rig rig({}, {.preempt_every = 1});
  EXPECT_EQ(rig.run(corpus_kernel("block", {"lanes_exit", 1, 128, 5})), GpuStop::kIdle);
  EXPECT_TRUE(rig.wrote_as_recorded("lanes_exit"));
  EXPECT_GT(rig.statistics().preemptions, 10U);
}

TEST(Preemption, ASuspendedLaunchKeepsItsBarriersAndItsClockStandsStill) {
  Rig rig;
  const LaunchId id = rig.submit({.name = "timed_nap", .n = 2000});
  const LaunchId stuck = rig.submit(corpus_kernel("faults", {.name = "crossed_ids", .block = 64, .buffer = "b"}));
  rig.advance(1000);
  EXPECT_FALSE(rig.gpu.resume(id));
  EXPECT_TRUE(rig.gpu.preempt(id) && rig.gpu.preempt(stuck));
  EXPECT_EQ(rig.run(50'000), GpuStop::kTimeUp);
  EXPECT_EQ(rig.state(id), LaunchState::kSuspended);
  EXPECT_EQ(rig.gpu.next_activity(), kNever);
  for (const ClusterRun* cluster : rig.gpu.clusters()) EXPECT_FALSE(cluster->resident());
  EXPECT_EQ(rig.gpu.barrier_state(rig.gpu.clusters().back()->blocks[0]).named[2].arrivals, 1);

  EXPECT_TRUE(rig.gpu.resume(id) && rig.gpu.kill(stuck));
  EXPECT_EQ(rig.run(), GpuStop::kIdle);
  EXPECT_NEAR(rig.words(1)[0], 3510, 20);
}

TEST(Preemption, ALaunchCanBeKilledAtAnyPointOfAMove) {
  Rig rig(with_sms(2), {.preempt_every = 40});
  const LaunchRequest request = rig.request(corpus_kernel("mbarrier", {"remote_ring", 8, 64, 9, 4}));
  for (Cycle delay = 0; delay < 900; delay += 7) {
    const LaunchId id = rig.gpu.submit(request);
    rig.advance(rig.gpu.now() + delay);
    ASSERT_TRUE(rig.gpu.kill(id));
    ASSERT_EQ(rig.run(), GpuStop::kIdle);
    ASSERT_EQ(rig.state(id), LaunchState::kKilled);
  }
  rig.gpu.submit(request);
  rig.run();
  EXPECT_TRUE(rig.wrote_as_recorded("remote_ring"));
}

// Some bits of one part of a context.
struct SavedState {
  const char* name;
  ContextPart part;
  std::uint64_t bits;
};

void PrintTo(const SavedState& state, std::ostream* out) { *out << state.name; }

// Counts the restores in which the state is not empty, and can leave it out.
class ForgetfulEngine : public ForwardingEngine {
 public:
  ForgetfulEngine(const SavedState& state, bool forgets, unsigned& restores)
      : ForwardingEngine(make_model_engine({}, false)), state_(state), forgets_(forgets), restores_(&restores) {}

  void tick(const CycleInputs& inputs) override {
    CycleInputs changed = inputs;
    for (SmInputs& sm : changed.sms) {
      if (!sm.command || sm.command->kind != CommandKind::kRestore || sm.command->part != state_.part) continue;
      *restores_ += (sm.command->data & state_.bits) != 0 ? 1 : 0;
      if (forgets_) sm.command->data &= ~state_.bits;
    }
    inner().tick(changed);
  }

 private:
  SavedState state_;
  bool forgets_;
  unsigned* restores_;
};

// Runs a kernel that has every kind of state while it is moved about.
class MovedKernel : public GpuObserver {
 public:
  MovedKernel(const SavedState& state, bool forgets)
      : rig_(std::make_unique<ForgetfulEngine>(state, forgets, restores), {}, {.preempt_every = 300}) {}

  bool runs_correctly() {
    LaunchRequest request = rig_.request({.name = "wait_everywhere", .grid = 2, .block = 96, .n = 2000, .cluster = 2});
    request.group = 2;
    rig_.gpu.add_observer(*this);
    rig_.gpu.submit(request);
    try {
      return rig_.run(1'000'000) == GpuStop::kIdle && rig_.words(8) == Words{48, 96, 0, 1, 1, 1, 1, 1} &&
             rig_.gpu.warnings().size() == 1 && rounds_ == 2;
    } catch (const CheckFailure&) {
      return false;
    }
  }

  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle /*now*/) override {
    if (operation.opcode == Opcode::kExit) rounds_ = rig_.gpu.barrier_state(*warp.block).rounds;
  }

  unsigned restores = 0;

 private:
  Rig rig_;
  unsigned rounds_ = 0;
};

class EachSavedState : public testing::TestWithParam<SavedState> {};

TEST_P(EachSavedState, IsSavedWhileInUseAndCannotBeLeftOut) {
  MovedKernel whole(GetParam(), false);
  MovedKernel lacking(GetParam(), true);
  EXPECT_TRUE(whole.runs_correctly());
  EXPECT_GT(whole.restores, 0U);
  EXPECT_FALSE(lacking.runs_correctly());
}

constexpr std::uint64_t kAll = low_bits(64);

INSTANTIATE_TEST_SUITE_P(Preemption, EachSavedState,
                         testing::ValuesIn(std::vector<SavedState>{
                             {"cluster_rounds", ContextPart::kBlock, low_bits(16)},
                             {"partial_count", ContextPart::kNamed, low_bits(7) << 7},
                             {"partial_reduction", ContextPart::kNamed, low_bits(13) << 16},
                             {"warps_seen", ContextPart::kSeen, kAll},
                             {"live_lanes", ContextPart::kLive, kAll},
                             {"named_wait", ContextPart::kFlags, bit(4)},
                             {"cluster_arrival", ContextPart::kFlags, bit(5)},
                             {"owed_wait", ContextPart::kFlags, bit(6)},
                             {"cluster_wait", ContextPart::kFlags, bit(7)},
                             {"group_wait", ContextPart::kFlags, bit(8)},
                             {"gathered_lanes", ContextPart::kGathered, kAll},
                             {"gathered_operation", ContextPart::kGather, kAll},
                             {"gathered_votes", ContextPart::kVotes, kAll},
                             {"warp_syncs", ContextPart::kSyncMask, kAll},
                             {"parked_lanes", ContextPart::kParked, kAll},
                             {"time_to_time_out", ContextPart::kPark, low_bits(24) << 32}}));

}  // namespace
}  // namespace cbar
