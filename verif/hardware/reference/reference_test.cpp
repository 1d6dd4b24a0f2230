// What only the reference rules do: telling misuse of the ports, and snapshots. verif/hardware/rules has the rules
// themselves.
#include <gtest/gtest.h>

#include <numeric>

#include "sc_models/reference/device_rules.h"
#include "sc_models/reference/fifo.h"

namespace cbar {
namespace {

constexpr SmId kSm{1};
constexpr LaneMask kLanes = 0xffffffff;

// Slot 0 runs a cluster of one block with warps 0 and 1. Slot 1 holds rank 0 of cluster 1, which waits for rank 1.
class Reference : public testing::Test, private RuleEffects {
 protected:
  Reference() {
    rules_.command(kSm, launch(0, {ClusterId{0}, Rank{0}, 1, 1, 0b0011}), 0);
    rules_.command(kSm, launch(1, {ClusterId{1}, Rank{0}, 2, 1, 0b0100}), 0);
  }

  static Command launch(std::uint8_t slot, const BlockPlace& place, LaneMask last_warp = kLanes) {
    return {.kind = CommandKind::kLaunch, .slot = SlotId{slot}, .place = place, .data = last_warp};
  }

  DeviceRules rules_{{.sms = 2, .links = 2, .warps = 8, .slots = 4, .block_warps = 2}, *this};

 private:
  void wake(SlotAddress /*block*/, const Wake& /*wake*/) override {}
  void fault(SlotAddress /*block*/, const Fault& /*fault*/) override { ADD_FAILURE() << "a fault"; }
  void event(SlotAddress block, const SlotEvent& event) override { rules_.acknowledge(block.sm, event); }
  void drain(SlotAddress /*block*/, const SlotEvent& /*event*/) override {}
  void request(const MbarrierRequest& /*request*/) override {}
  void spread_fault(SlotAddress /*block*/) override {}
};

TEST_F(Reference, SaysWhyAnOperationIsMisuse) {
  rules_.operate(kSm, {.opcode = Opcode::kExit, .lanes = 0b001});
  rules_.operate(kSm, {.opcode = Opcode::kSync, .lanes = 0b010});
  const std::initializer_list<std::pair<Operation, std::string_view>> cases = {
      {{.lanes = 0b100}, ""},
      {{.opcode = Opcode::kMbarCompleteTx}, ""},
      {{.opcode = Opcode{31}, .lanes = 0b100}, "there is no such opcode"},
      {{.slot = SlotId{4}, .lanes = 1}, "there is no such slot"},
      {{.slot = SlotId{1}, .warp = WarpId{2}, .lanes = 1}, "the slot has not started, or has been told to leave"},
      {{.warp = WarpId{2}, .lanes = 1}, "the warp is not one of the slot's"},
      {{.warp = WarpId{64}, .lanes = 1}, "the warp is not one of the slot's"},
      {{.opcode = Opcode::kMbarTryWait}, "the operation has no lanes"},
      {{.lanes = 0b001}, "a lane has exited or is stopped"},
      {{.lanes = 0b010}, "a lane has exited or is stopped"}};
  for (const auto& [operation, reason] : cases) EXPECT_EQ(rules_.misuse(kSm, operation), reason);
}

TEST_F(Reference, SaysWhyALaunchIsMisuse) {
  constexpr ClusterId kId{1};
  const std::initializer_list<std::pair<Command, std::string_view>> cases = {
      {launch(2, {kId, Rank{1}, 2, 1, 0x08}), ""},
      {launch(1, {kId, Rank{1}, 2, 1, 0x08}), "the slot is not free"},
      {launch(4, {kId, Rank{1}, 2, 1, 0x08}), "there is no such slot"},
      {launch(2, {ClusterId{8}, Rank{1}, 2, 1, 0x08}), "there is no such cluster id"},
      {launch(2, {kId, Rank{2}, 2, 1, 0x08}), "the cluster is too large, or the rank is outside it"},
      {launch(2, {kId, Rank{1}, 17, 1, 0x08}), "the cluster is too large, or the rank is outside it"},
      {launch(2, {kId, Rank{1}, 2, 0, 0x08}), "the group size does not divide the cluster size"},
      {launch(2, {kId, Rank{1}, 2, 1, 0x38}), "the block has no warps or too many"},
      {launch(2, {kId, Rank{1}, 2, 1, 0x04}), "a warp does not exist or belongs to another slot"},
      {launch(2, {kId, Rank{1}, 2, 1, 0x100}), "a warp does not exist or belongs to another slot"},
      {launch(2, {kId, Rank{1}, 2, 1, 0x08}, 0), "the last warp has no lane"},
      {launch(2, {kId, Rank{0}, 2, 1, 0x08}), "the cluster has this rank or other sizes"},
      {launch(2, {kId, Rank{1}, 2, 2, 0x08}), "the cluster has this rank or other sizes"}};
  for (const auto& [command, reason] : cases) EXPECT_EQ(rules_.misuse(kSm, command), reason);
}

TEST_F(Reference, SaysWhyAnotherCommandIsMisuse) {
  constexpr CommandKind kSave = CommandKind::kSave;
  const std::initializer_list<std::pair<Command, std::string_view>> cases = {
      {{.kind = CommandKind::kAbort}, ""},
      {{.kind = CommandKind{8}}, "there is no such command"},
      {{.kind = CommandKind::kAbort, .slot = SlotId{1}}, "the slot has not started, or has been told to leave"},
      {{.kind = CommandKind::kFree}, "the slot is not quiet"},
      {{.kind = CommandKind::kRestore}, "the slot is not loaded"},
      {{.kind = CommandKind::kResume}, "the slot is neither loaded nor quiet"},
      {{.kind = kSave, .slot = SlotId{2}}, "the slot is free"},
      {{.kind = kSave, .part = ContextPart{15}}, "there is no such part"},
      {{.kind = kSave, .part = ContextPart::kSeen, .item = 16}, "there is no such barrier id"},
      {{.kind = kSave, .part = ContextPart::kSyncMask, .item = 32}, "there is no such lane"},
      {{.kind = kSave, .part = ContextPart::kLive, .warp = WarpId{2}}, "the warp is not one of the slot's"}};
  for (const auto& [command, reason] : cases) EXPECT_EQ(rules_.misuse(kSm, command), reason);
}

TEST_F(Reference, SnapshotOfABlockShowsWhoWaitsWhere) {
  rules_.operate(kSm, {.opcode = Opcode::kSync, .id = BarrierId{3}, .has_count = true, .count = 64, .lanes = kLanes});
  rules_.operate(kSm, {.opcode = Opcode::kGroupSync, .warp = WarpId{1}, .lanes = 1});
  const BlockRules& block = rules_.block({kSm, SlotId{0}});
  EXPECT_EQ(block.block_reply(),
            (BlockReply{.occupied = true, .open = 0b1000, .place = block.place(), .live = 0b11, .gathering = 0b10}));
  EXPECT_EQ(block.named_reply(BarrierId{3}), (NamedReply{BarrierId{3}, 1, 2, 0b01}));
  EXPECT_EQ(rules_.block({kSm, SlotId{2}}).block_reply(), BlockReply{});
}

TEST_F(Reference, SnapshotOfAClusterFollowsItFromItsFirstJoin) {
  ClusterReply expected{
      .valid = true, .cluster_size = 2, .group_size = 1, .joined = 0b01, .links = {1}, .slots = {SlotId{1}}};
  EXPECT_EQ(rules_.cluster_reply(0, ClusterId{1}), expected);

  rules_.command(SmId{0}, launch(0, {ClusterId{1}, Rank{1}, 2, 1, 0b1}), 0);
  rules_.operate(SmId{0}, {.opcode = Opcode::kClusterArrive, .lanes = kLanes});
  rules_.operate(SmId{0}, {.opcode = Opcode::kExit, .lanes = kLanes});
  expected.joined = 0b11;
  expected.arrived = expected.exited = expected.exited_groups = 0b10;
  expected.status = 0x20002;
  EXPECT_EQ(rules_.cluster_reply(0, ClusterId{1}), expected);
  EXPECT_EQ(rules_.cluster_reply(0, ClusterId{2}), ClusterReply{});
}

TEST(Fifo, KeepsItsOrderWhileItGrowsAndShrinks) {
  Fifo<int> fifo;
  std::vector<int> popped;
  for (int item = 0; item < 100; ++item) {
    fifo.push(item);
    if (item % 3 != 0) popped.push_back(fifo.pop());
  }
  while (!fifo.empty()) popped.push_back(fifo.pop());
  std::vector<int> pushed(100);
  std::iota(pushed.begin(), pushed.end(), 0);
  EXPECT_EQ(popped, pushed);
}

}  // namespace
}  // namespace cbar
