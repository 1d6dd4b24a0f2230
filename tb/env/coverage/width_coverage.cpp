#include "tb/env/coverage/width_coverage.h"

#include <utility>

#include "sc_models/ports/mbarrier_word.h"

namespace cbar {

using enum CoverGroup;

void WidthCoverage::see_difference(CoverGroup group, std::uint64_t difference) const {
  if (std::has_single_bit(difference)) sample_(group, lowest_bit(difference));
}

void WidthCoverage::see_operation(const Operation& operation, const SmOutputs& outputs) {
  const unsigned warp = index(operation.warp);
  if (gathers_lanes(operation.opcode)) {
    const Tag before = std::exchange(gather_tags_[warp], operation.tag);
    if (outputs.fault && outputs.fault->kind == FaultKind::kDivergentBarrier)
      see_difference(kNearTag, before ^ operation.tag);
  }
  if (outputs.fault) return;

  if (is_warp_sync(operation.opcode)) {
    const std::uint8_t kind = operation.opcode == Opcode::kCollective ? index(operation.id) : 0;
    for (const SyncState& other : syncs_[warp]) {
      if (other.kind == kind) see_difference(kNearMask, other.mask ^ operation.mask);
      if (other.mask == operation.mask) see_difference(kNearKind, other.kind ^ kind);
    }
    syncs_[warp].push_back({.mask = operation.mask, .lanes = operation.lanes, .kind = kind});
  }
  if (!outputs.wake) return;
  if (index(operation.slot) == sizes_.slots - 1) sample_(kTopIndex, CoverTop::kSlot);
  if (warp == sizes_.warps - 1) sample_(kTopIndex, CoverTop::kWarp);
  if (operation.opcode != Opcode::kRedPopc) return;
  const unsigned threads = sizes_.block_warps * sizes_.lanes;
  if (operation.mask == sizes_.all_lanes() && operation.lanes == operation.mask)
    sample_(kVotes, CoverVotes::kWholeWarp);
  if (outputs.wake->result == threads - 1) sample_(kVotes, CoverVotes::kAllButOne);
  if (outputs.wake->result == threads) sample_(kVotes, CoverVotes::kLargestBlock);
}

void WidthCoverage::see_wake(const Wake& wake) {
  for (const unsigned warp : Members(wake.warps)) {
    std::erase_if(syncs_[warp], [&](const SyncState& sync) { return (sync.lanes & wake.lanes) != 0; });
  }
}

void WidthCoverage::see_command(const Command& command) {
  if (command.kind == CommandKind::kLaunch || command.kind == CommandKind::kLoad) {
    rounds_[index(command.slot)] = 0;
    for (const unsigned warp : Members(command.place.warps)) syncs_[warp].clear();
  }
  if (command.kind == CommandKind::kRestore && command.part == ContextPart::kBlock)
    rounds_[index(command.slot)] = command.data;
}

// One bit alone keeps the phase open.
void WidthCoverage::see_write(std::uint64_t word) const {
  const MbarrierWord object = MbarrierWord::decode(word);
  const auto left = static_cast<unsigned>(object.pending + object.tx);
  if (object.pending * std::int64_t{object.tx} == 0 && std::has_single_bit(left))
    sample_(kLastBit, object.tx != 0, lowest_bit(left));
}

void WidthCoverage::see_up(const UpMessage& message) const {
  if (message.kind == UpKind::kRemote) sample_(kRank, message.target, 1);
  if (message.kind != UpKind::kArrive) return;
  sample_(kRank, message.rank, 0);
  if (index(message.cluster) == sizes_.clusters() - 1) sample_(kTopIndex, CoverTop::kCluster);
}

void WidthCoverage::see_round(SlotId slot) {
  const unsigned before = rounds_[index(slot)]++;
  sample_(kRoundsCarry, carry_between(before, before + 1));
}

}  // namespace cbar
