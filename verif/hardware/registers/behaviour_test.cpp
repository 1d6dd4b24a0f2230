// What the registers show of the hardware.
#include "sc_models/ports/simulate.h"
#include "sc_models/registers/register_map.h"
#include "verif/hardware/registers/register_test.h"

namespace cbar {
namespace {

using Map = BarrierMap;

TEST_P(RegisterTest, EveryReservedOrMisalignedAddressIsABusError) {
  for (std::uint32_t offset = 0; offset < kRegisterBlockBytes; offset += offset < 0x20 ? 1 : kRegisterBytes) {
    if (find_register(Map::kRegisters, offset) != nullptr) continue;
    EXPECT_EQ(transfer({.address = offset}), (BusOutputs{.ready = true, .error = true})) << offset;
    EXPECT_TRUE(transfer({.write = true, .strobe = 0xf, .address = offset, .data = ~0U}).error) << offset;
  }
  EXPECT_EQ(read(Map::kIntrState) | read(Map::kIntrEnable) | read(Map::kSelect), 0);
}

TEST_P(RegisterTest, EachInterruptRaisesTheLineOnlyWhileItIsEnabled) {
  for (const unsigned pending : Members(Map::kIntrState.mask())) {
    write(Map::kIntrTest, bit(pending));
    write(Map::kIntrEnable, ~bit(pending));
    EXPECT_FALSE(engine().bus().interrupt);
    write(Map::kIntrEnable, bit(pending));
    EXPECT_TRUE(engine().bus().interrupt);
    write(Map::kIntrState, bit(pending));
    EXPECT_FALSE(engine().bus().interrupt);
  }
}

TEST_P(RegisterTest, ABlockSnapshotShowsEveryKindOfWaitAndDisturbsNone) {
  const BenchCluster cluster = launch({.blocks = 2, .warps = 8, .group = 2, .from_top = true});
  cluster.run_all(Op::cluster_arrive());
  cluster.run_all(Op::cluster_wait());
  const BenchBlock& block = cluster[1];
  block[0].run(Op::sync(2).count(96));
  block[1].run(Op::arrive(2).count(96));
  block[2].run(Op::sync(15));
  block[3].run(Op::sync(1).from(kLowHalf));
  block[4].run(Op::cluster_arrive());
  block[4].run(Op::cluster_wait());
  block[5].run(Op::group_sync());
  block[6].run(Op::init(1));
  block[6].run(Op::try_wait(0, 100'000));
  block[7].run(Op::exit());

  snapshot(index(block.sm), index(block.slot), 0);
  const auto warps = [&](WarpMask in_block) { return in_block << lowest_bit(block.place.warps); };
  EXPECT_EQ(read(Map::kBlock), 0x10005);
  EXPECT_EQ(read(Map::kBlockPlace), 0x02021000 | index(block.place.cluster));
  EXPECT_EQ(read(Map::kBlockOpen), 0x8004);
  EXPECT_EQ(read(Map::kBlockWarps), warps(0xff));
  EXPECT_EQ(read(Map::kBlockLive), warps(0x7f));
  EXPECT_EQ(read(Map::kBlockGathering), warps(0x08));
  EXPECT_EQ(read(Map::kBlockArrived), warps(0x10));
  EXPECT_EQ(read(Map::kBlockClusterWait), warps(0x10));
  EXPECT_EQ(read(Map::kBlockGroupWait), warps(0x20));
  EXPECT_EQ(read(Map::kBlockParked), warps(0x40));
  EXPECT_EQ(read(Map::kNamed[2]), 0x0302);
  EXPECT_EQ(read(Map::kNamedWaiters[2]), warps(0x01));
  EXPECT_EQ(read(Map::kNamed[15]), 0x0001);
  EXPECT_EQ(read(Map::kNamedWaiters[15]), warps(0x04));
  EXPECT_EQ(read(Map::kIntrStateSnapshot), 1);

  block[1].run(Op::arrive(2).count(96));
  EXPECT_EQ(block[0].stopped(), 0);
  EXPECT_EQ(read(Map::kNamed[2]), 0x0302) << "a snapshot stays as it was taken";
  snapshot(index(block.sm), index(block.slot), 0);
  EXPECT_EQ(read(Map::kNamed[2]) | read(Map::kNamedWaiters[2]), 0);
}

TEST_P(RegisterTest, AClusterSnapshotTellsNoneSomeAllAndExitedApart) {
  const BenchCluster cluster = launch({.blocks = 8, .group = 2, .one_sm = true, .from_top = true});
  cluster[0].run_all(Op::group_sync());
  cluster[2][0].run(Op::cluster_arrive());
  for (const unsigned rank : {4, 5}) cluster[rank].run_all(Op::cluster_arrive());
  for (const unsigned rank : {6, 7}) cluster[rank].run_all(Op::exit());

  snapshot(0, 0, index(cluster[0].place.cluster));
  EXPECT_EQ(read(Map::kCluster), 0x20801);
  EXPECT_EQ(read(Map::kClusterMembers), 0x00c0'00ff);
  EXPECT_EQ(read(Map::kClusterArrived), 0x0001'0030);
  EXPECT_EQ(read(Map::kClusterGroups), 0x0006'000c);
  EXPECT_EQ(read(Map::kClusterExitedGroups), 0x8);
  for (unsigned rank = 0; rank < 8; ++rank) EXPECT_EQ(read(Map::kRank[rank]), index(cluster[rank].slot));
}

TEST_P(RegisterTest, ASnapshotOfWhatIsFreeOrDoesNotExistIsZero) {
  const BenchCluster cluster = launch({.blocks = 2});
  cluster[0][0].run(Op::sync(0));
  for (const auto& [sm, id] : {std::pair(0U, 1U), std::pair(15U, 511U)}) {
    snapshot(0, 0, 0);
    EXPECT_EQ(read(Map::kRankSm[1]), 1);
    EXPECT_EQ(read(Map::kNamedArrivals), 1);
    snapshot(sm, 31, id);
    for (std::uint32_t offset = Map::kBlock.offset; offset < kRegisterBlockBytes; offset += kRegisterBytes) {
      if (find_register(Map::kRegisters, offset) != nullptr) expect_value(offset, 0);
    }
  }
}

TEST_P(RegisterTest, ARequestWhileASnapshotIsBusyIsIgnored) {
  const BenchBlock block = launch_block(kNamedBarriers + 1);
  for (std::uint8_t id = 0; id < kNamedBarriers; ++id) block[id].run(Op::sync(id));
  simulate([&] {
    const std::array<std::pair<RegisterField, unsigned>, 3> writes = {
        {{Map::kSnapshot, 1}, {Map::kSelect, 1}, {Map::kSnapshot, 1}}};
    for (const auto& [field, value] : writes) {
      const ApbRequest request{.enable = true, .write = true, .strobe = 0xf, .address = field.offset, .data = value};
      engine().tick({.bus = request});
      engine().tick({.bus = request});
    }
  });
  EXPECT_EQ(read(Map::kBlockOpen), 0xffff);
  for (unsigned id = 0; id < kNamedBarriers; ++id) EXPECT_EQ(read(Map::kNamedWaiters[id]), bit(id));
}

TEST_P(RegisterTest, TheFirstFaultIsKeptUntilItIsCleared) {
  const BenchCluster first = launch({.blocks = 2, .from_top = true});
  const Cycle before = engine().now();
  first[1][1].run(Op::sync(16).from(kHighHalf).site(0xabcdef));
  const Cycle after = engine().now();
  EXPECT_EQ(read(Map::kFaultStatus), 1);
  launch_block(1)[0].run(Op::cluster_wait());

  EXPECT_EQ(read(Map::kFaultStatus), 3);
  EXPECT_EQ(read(Map::kIntrState), Map::kIntrStateFault.mask());
  EXPECT_EQ(read(Map::kFaultKind), index(FaultKind::kBadBarrierId));
  EXPECT_EQ(read(Map::kFaultSm), index(first[1].sm));
  EXPECT_EQ(read(Map::kFaultSlot), index(first[1].slot));
  EXPECT_EQ(read(Map::kFaultOrigin), 1);
  EXPECT_EQ(read(Map::kFaultWarp), index(first[1][1].id()));
  EXPECT_EQ(read(Map::kFaultTag), 0xabcdef);
  EXPECT_EQ(read(Map::kFaultLanes), kHighHalf);
  EXPECT_GT(read(Map::kFaultTime), before);
  EXPECT_LT(read(Map::kFaultTime), after);

  write(Map::kFaultStatus, 3);
  launch_block(1)[0].run(Op::cluster_wait());
  EXPECT_EQ(read(Map::kFaultKind), index(FaultKind::kWaitWithoutArrive));
  EXPECT_EQ(read(Map::kCountFaults), 3);
}

TEST_P(RegisterTest, OfTwoFaultsInOneCycleTheLowerSmIsLatched) {
  launch({.blocks = 2, .warps = 1, .first_sm = 1}).run_all(Op::sync(16));
  EXPECT_EQ(read(Map::kFaultSm), 1);
  EXPECT_EQ(read(Map::kFaultStatusMore), GetParam() != EngineKind::kTlm) << "tlm freezes the second block at once";
}

TEST_P(RegisterTest, AWarningInterruptsAndIsCountedButNotLatched) {
  const BenchBlock block = launch_block(1);
  for (int times = 0; times < 2; ++times) block[0].run(Op::arrive(0).count(96));
  EXPECT_EQ(read(Map::kIntrState), Map::kIntrStateWarning.mask());
  EXPECT_EQ(read(Map::kCountWarnings), 1);
  EXPECT_EQ(read(Map::kFaultStatus) | read(Map::kCountFaults), 0);
}

TEST_P(RegisterTest, TheWatchdogBarksForALongWaitAndThenRests) {
  write(Map::kWatchdogPeriod, 1000);
  const BenchBlock block = launch({.first_sm = 1, .from_top = true})[0];
  block[1].run(Op::sync(0));
  pass(980);
  EXPECT_EQ(read(Map::kWatchdogStatus), 0);
  pass(20);
  EXPECT_EQ(read(Map::kIntrState), Map::kIntrStateWatchdog.mask());
  EXPECT_EQ(read(Map::kWatchdogPlace), 0x100 | index(block[1].id()));
  EXPECT_EQ(engine().next_activity(), kNever);

  write(Map::kWatchdogStatus, 1);
  EXPECT_EQ(read(Map::kWatchdogStatus), 0);
  pass(1000);
  EXPECT_EQ(read(Map::kWatchdogStatus), 1);
}

TEST_P(RegisterTest, TheWatchdogIgnoresShortWaitsThatOverlap) {
  write(Map::kWatchdogPeriod, 1000);
  const std::array blocks = {launch_block(2), launch_block(2)};
  blocks[1][0].run(Op::sync(0));
  for (unsigned turn = 0; turn < 8; ++turn) {
    blocks[turn % 2][0].run(Op::sync(0));
    pass(450);
    blocks[1 - turn % 2][1].run(Op::sync(0));
  }
  EXPECT_EQ(read(Map::kWatchdogStatus), 0);
  EXPECT_GT(read(Map::kCountWaiting), 8 * 450);
}

TEST_P(RegisterTest, TheCountersCountWhatHappensEvenInSkippedCycles) {
  const BenchCluster cluster = launch({.blocks = 2});
  cluster.run_all(Op::cluster_arrive());
  cluster[0][0].run(Op::sync(0));
  pass(1'000'000);
  cluster[0][1].run(Op::sync(0));
  pass(1'000'000);
  EXPECT_EQ(read(Map::kCountOperations), 6);
  EXPECT_EQ(read(Map::kCountWakes), 5);
  EXPECT_EQ(read(Map::kCountMessages), GetParam() == EngineKind::kTlm ? 0 : 4) << "two joins and two arrivals";
  EXPECT_NEAR(read(Map::kCountWaiting), 1'000'005, 5);
}

}  // namespace
}  // namespace cbar
