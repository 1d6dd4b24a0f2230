// Saving and restoring a cluster that has every kind of state at once.
#include <algorithm>

#include "verif/hardware/rules/rules_test.h"

namespace cbar {
namespace {

constexpr ClusterShape kShape{.blocks = 2, .warps = 8, .group = 2};
constexpr ClusterShape kElsewhere{.first_sm = 5, .from_top = true};
constexpr std::uint32_t kTimeOut = 5'000;
constexpr std::uint32_t kTimeSpent = 2'000;

BenchCluster launch_busy_cluster(PortBench& bench) {
  BenchCluster cluster = bench.launch(kShape);
  const BenchBlock& block = cluster[0];
  cluster.run_all(Op::cluster_arrive());
  cluster[1].run_all(Op::cluster_wait());
  for (unsigned warp = 1; warp < 8; ++warp) block[warp].run(Op::cluster_wait());
  for (const std::uint32_t address : {64, 72}) block[0].run(Op::init(1).on(address));

  block[1].run(Op::popc(3, 0xff).count(96));
  block[2].run(Op::popc(3, 0xf).count(96).aligned_at(5).from(kLowHalf));
  block[3].run(Op::cluster_arrive());
  block[3].run(Op::cluster_wait());
  block[4].run(Op::cluster_arrive());
  block[4].run(Op::group_sync());
  block[5].run(Op::warp_sync(0b011).from(0b001));
  block[5].run(Op::collective(21, 0b110).from(0b100));
  block[5].run(Op::try_wait(0, 1'000'000).on(64).from(kHighHalf));
  block[6].run(Op::exit().from(kHighHalf));
  block[6].run(Op::arrive(5).count(64));
  cluster[1][0].run(Op::sync(7).aligned_at(9));
  block[7].run(Op::try_wait(0, kTimeOut).on(72));
  bench.pass(kTimeSpent);
  return cluster;
}

void require(bool holds, const char* what) {
  if (!holds) throw CheckFailure(what);
}

void finish_waits(PortBench& bench, const BenchBlock& block) {
  bench.pass(kTimeOut - kTimeSpent - 500);
  require(block[7].result() == kStopped, "the time-out keeps its remaining time");
  bench.pass(600);
  require(block[7].result() == 0, "the time-out comes");
  block[5].run(Op::warp_sync(0b011).from(0b010));
  require(block[5].stopped() == (kHighHalf | 0b100), "the first warp sync completes alone");
  block[5].run(Op::collective(21, 0b110).from(0b010));
  require(block[5].stopped() == kHighHalf, "the second warp sync completes");
  block[0].run(Op::mbar_arrive().on(64));
  require(block[5].result() == 1, "the parked wait passes");
}

void finish_named_barriers(PortBench& bench, const BenchCluster& cluster) {
  const BenchBlock& block = cluster[0];
  block[2].run(Op::popc(3, 0x30000).count(96).aligned_at(5).from(kHighHalf));
  require(block[0].run(Op::popc(3, 1).count(96)) == 15, "the reduction has all votes");
  require(block[1].result() == 15 && block[2].result() == 15, "its waiters wake");
  block[6].run(Op::arrive(5).count(64));
  require(take_fault_names(bench) == "arrived_twice", "the first arrival is remembered");
  for (unsigned warp = 1; warp < 8; ++warp) cluster[1][warp].run(Op::sync(7).aligned_at(warp == 7 ? 10 : 9));
  require(take_fault_names(bench) == "different_sites" && cluster[1].stopped() == 0, "the first site is remembered");
}

void finish_cluster_barriers(const BenchCluster& cluster) {
  const BenchBlock& block = cluster[0];
  require(block[0].run(Op::cluster_test()) == 1 && block[0].run(Op::cluster_wait()) == 0, "the late wait returns");
  require(cluster[1][0].run(Op::cluster_status()) == 0x10000, "the status shows the arrivals");
  for (const unsigned warp : {0, 1, 2, 5, 6, 7}) block[warp].run(Op::cluster_arrive());
  require(block.stopped() == 0b11000, "the round stays open");
  cluster[1].run_all(Op::cluster_arrive());
  require(block.stopped() == 0b10000, "the round ends");
  for (const unsigned warp : {0, 1, 2, 3, 5, 6, 7}) block[warp].run(Op::group_sync());
  cluster[1].run_all(Op::group_sync());
  require(cluster.stopped() == 0, "the group barrier opens");
  require(block.state().block.rounds == 2, "the rounds are counted on");
}

// Returns the first thing that goes otherwise than without a preemption; empty if nothing does.
std::string restore_and_finish(PortBench& bench, const SavedCluster& saved, const ClusterShape& where = kElsewhere) {
  try {
    const BenchCluster cluster = bench.restore(saved, where);
    finish_waits(bench, cluster[0]);
    finish_named_barriers(bench, cluster);
    finish_cluster_barriers(cluster);
    return take_fault_names(bench);
  } catch (const CheckFailure& failure) {
    return failure.what();
  }
}

TEST_P(Rules, ClusterGoesOnInOtherSlotsOfOtherSmsAfterALongPause) {
  const SavedCluster saved = preempt(launch_busy_cluster(*this));
  const auto successor = launch(kShape);
  pass(10 * kTimeOut);
  EXPECT_EQ(restore_and_finish(*this, saved), "");
  EXPECT_EQ(successor[0][0].run(Op::cluster_status()), 0);
}

TEST_P(Rules, ClusterFromSeveralSmsGoesOnOnOne) {
  const SavedCluster saved = preempt(launch_busy_cluster(*this));
  EXPECT_EQ(restore_and_finish(*this, saved, {.first_sm = 15, .one_sm = true}), "");
}

TEST_P(Rules, ContextOfOneKindOfEngineGoesOnOnTheNext) {
  PortBench other(make_checked_engine(kAllEngines.at((index(GetParam()) + 1) % kAllEngines.size())));
  EXPECT_EQ(restore_and_finish(other, preempt(launch_busy_cluster(*this))), "");
}

TEST_P(Rules, RestoreAfterSaveIsTheIdentity) {
  const auto without_timers = [](const BenchBlock& block) {
    BlockState state = block.state().block;
    for (WarpState& warp : state.warps) warp.park.remaining = 0;
    return state;
  };
  const BenchCluster before = launch_busy_cluster(*this);
  const std::array states{without_timers(before[0]), without_timers(before[1])};
  const BenchCluster after = restore(preempt(before), kElsewhere);
  EXPECT_TRUE(without_timers(after[0]) == states[0]);
  EXPECT_TRUE(without_timers(after[1]) == states[1]);
}

TEST_P(Rules, RestoreRebuildsWhatWholeBlocksHadReported) {
  const auto before = launch({.blocks = 4, .group = 2});
  before[0].run_all(Op::cluster_arrive());
  before[0].run_all(Op::group_sync());
  before[2].run_all(Op::exit());
  const auto after = restore(preempt(before), kElsewhere);
  after[3].run_all(Op::cluster_arrive());
  EXPECT_EQ(after[1][0].run(Op::cluster_status()), 0x30002);
  after[1].run_all(Op::cluster_arrive());
  EXPECT_EQ(after[3][0].run(Op::cluster_wait()), 0);
  after[1].run_all(Op::group_sync());
  EXPECT_EQ(after.stopped(), 0);
}

TEST_P(Rules, ReleaseThatIsOnItsWayIsDeliveredBeforeTheSave) {
  const auto before = launch({.blocks = 2, .warps = 1});
  before[0][0].run(Op::cluster_arrive());
  before[0][0].run(Op::cluster_wait());
  before[1][0].queue(Op::cluster_arrive());
  const auto after = restore(preempt(before), kElsewhere);
  EXPECT_EQ(after.stopped(), 0);
  EXPECT_EQ(after[1][0].run(Op::cluster_test()), 1);
}

TEST_P(Rules, WaitThatIsRestoredAsPassedWakesOnceTheClusterHasStarted) {
  const auto before = launch({.warps = 1});
  before[0][0].run(Op::init(1).on(8));
  before[0][0].run(Op::try_wait(0, kTimeOut).on(8));
  SavedCluster saved = preempt(before);
  ContextWord& park = saved.blocks[0].context.back();
  ASSERT_EQ(park.key.part, ContextPart::kPark);
  park.data |= bit(24);
  EXPECT_EQ(restore(saved, kElsewhere)[0][0].result(), 1);
}

// Other barrier hardware has shipped with this fault.
TEST_P(Rules, NoStateOfASlotSurvivesIntoItsNextBlock) {
  for (const bool aborted : {false, true}) {
    const BenchCluster first = launch_busy_cluster(*this);
    aborted ? abort(first) : finish(first);
    const BenchCluster second = launch(kShape);
    ASSERT_EQ(second[0].slot, first[0].slot);
    pass(kTimeOut);
    const BlockState fresh{.warps = std::vector<WarpState>(kShape.warps, {.live = kWholeWarp})};
    EXPECT_TRUE(second[0].state().block == fresh && second[1].state().block == fresh);
    EXPECT_EQ(second[0][0].run(Op::cluster_status()), 0);
    second.run_all(Op::popc(3, 1));
    EXPECT_EQ(second[0][1].result(), 8);
    finish(second);
  }
}

// Some bits of the words of one part, as docs/interfaces.md lists them.
struct Piece {
  const char* name;
  ContextPart part;
  std::uint64_t bits = ~std::uint64_t{0};
};

constexpr std::uint64_t field(unsigned high, unsigned low) { return low_bits(high + 1) & ~low_bits(low); }

// Not `syncing`: the masks imply it, and only the RTL reads it.
constexpr std::array kPieces{Piece{"rounds", ContextPart::kBlock, field(15, 0)},
                             Piece{"target", ContextPart::kNamed, field(6, 0)},
                             Piece{"arrivals", ContextPart::kNamed, field(13, 7)},
                             Piece{"reduction", ContextPart::kNamed, field(15, 14)},
                             Piece{"sum", ContextPart::kNamed, field(28, 16)},
                             Piece{"aligned", ContextPart::kNamed, bit(29)},
                             Piece{"tag", ContextPart::kNamed, field(55, 32)},
                             Piece{"seen", ContextPart::kSeen},
                             Piece{"live", ContextPart::kLive},
                             Piece{"wait_id", ContextPart::kFlags, field(3, 0)},
                             Piece{"named_wait", ContextPart::kFlags, bit(4)},
                             Piece{"arrived", ContextPart::kFlags, bit(5)},
                             Piece{"owes_wait", ContextPart::kFlags, bit(6)},
                             Piece{"cluster_wait", ContextPart::kFlags, bit(7)},
                             Piece{"group_wait", ContextPart::kFlags, bit(8)},
                             Piece{"gathered", ContextPart::kGathered},
                             Piece{"gather", ContextPart::kGather},
                             Piece{"votes", ContextPart::kVotes},
                             Piece{"sync_mask", ContextPart::kSyncMask},
                             Piece{"sync_kind", ContextPart::kSyncKind},
                             Piece{"parked", ContextPart::kParked},
                             Piece{"park_address", ContextPart::kPark, field(17, 0)},
                             Piece{"time_out", ContextPart::kPark, field(55, 32)}};

// Returns whether the piece held anything.
bool leave_out(const Piece& piece, SavedCluster& saved) {
  bool held = false;
  for (SavedBlock& block : saved.blocks) {
    for (ContextWord& word : block.context) {
      if (word.key.part != piece.part) continue;
      held = held || (word.data & piece.bits) != 0;
      word.data &= ~piece.bits;
    }
    std::erase_if(block.context, [](const ContextWord& word) { return word.data == 0; });
  }
  return held;
}

TEST_P(Rules, EveryPieceOfAContextIsSavedAndNoneCanBeLeftOut) {
  // Hardware that has been fed a broken context cannot be trusted afterwards, so each piece gets an engine of its own.
  std::deque<PortBench> benches;
  for (unsigned piece = 0; piece <= kPieces.size(); ++piece) {
    benches.emplace_back(make_checked_engine(GetParam(), {.sms = 2}));
  }
  const SavedCluster whole = preempt(launch_busy_cluster(*this));
  for (unsigned piece = 0; piece < kPieces.size(); ++piece) {
    SavedCluster saved = whole;
    EXPECT_TRUE(leave_out(kPieces[piece], saved)) << kPieces[piece].name;
    EXPECT_NE(restore_and_finish(benches[piece], saved), "") << kPieces[piece].name;
  }
  EXPECT_EQ(restore_and_finish(benches.back(), whole), "");
}

}  // namespace
}  // namespace cbar
