#include "tb/apps/cosim/command_guard.h"

#include <algorithm>

#include "sc_models/reference/port_duties.h"
#include "sc_models/registers/control_registers.h"

namespace cbar {
namespace {

// A time-out runs on between the save and the free, so firmware may restore any.
BlockState without_time_outs(BlockState state) {
  for (WarpState& warp : state.warps) warp.park.remaining = 0;
  return state;
}

}  // namespace

BlockPlace place_of(const BlockRun& block) {
  const ClusterRun& cluster = *block.cluster;
  return {cluster.id, static_cast<Rank>(block.environment.rank), static_cast<std::uint8_t>(cluster.blocks.size()),
          static_cast<std::uint8_t>(cluster.launch->request.group), block.sm_warps};
}

// It sees an event in the same cycle as the harness does.
void CommandGuard::tick(const CycleInputs& inputs) {
  for (const SmId sm : active()) ports_.observe(sm, outputs(sm));
  for (const SmInputs& driven : inputs.sms) {
    if (driven.command && outputs(driven.sm).command_ready) ports_.accept(driven.sm, *driven.command);
  }
  if (const auto taken = taken_control(inner(), inputs)) ports_.accept(taken->sm, taken->command);
  inner().tick(inputs);
}

std::string_view CommandGuard::refuse_write(const Gpu& gpu, std::uint32_t offset, std::uint32_t value) {
  const auto [refusal, gives] = preview_write(inner(), offset, value);
  if (!gives) return refusal;
  for (const ClusterRun* cluster : gpu.clusters()) {
    for (const BlockRun& block : cluster->blocks) {
      if (!cluster->held || block.sm != gives->sm || block.slot != gives->command.slot) continue;
      const std::string_view duty = broken_duty(ports_, block.sm, gives->command);
      return duty.empty() ? refuse(block, gives->command) : duty;
    }
  }
  return "the slot is the dispatcher's: hold its job first";
}

bool CommandGuard::any_block_is(const ClusterRun& cluster, std::initializer_list<SlotLife> lives) const {
  return std::ranges::any_of(cluster.blocks, [&](const BlockRun& block) {
    return std::ranges::count(lives, ports_.slot(block.sm, block.slot).life) != 0;
  });
}

std::string_view CommandGuard::refuse(const BlockRun& block, const Command& command) {
  using enum SlotLife;
  const ClusterRun& cluster = *block.cluster;
  const BlockName name{cluster.launch->id, cluster.number, block.environment.rank};
  const auto saved = saved_.find(name);
  const TrackedSlot& slot = ports_.slot(block.sm, block.slot);
  switch (command.kind) {
    case CommandKind::kLaunch:
      return "the block has been launched before; restore it";
    case CommandKind::kAbort:
      saved_.erase(name);
      return {};
    case CommandKind::kFree: {
      if (any_block_is(cluster, {kLoaded, kJoining})) return "another block of the cluster is coming back";
      SlotState state;
      inspect(block.sm, block.slot, state);
      saved_[name] = without_time_outs(state.block);
      if (state.frozen) saved_.erase(name);
      return {};
    }
    case CommandKind::kLoad:
      if (command.place != place_of(block)) return "the place is not the one that the HELD registers give";
      for (const BlockRun& member : cluster.blocks) {
        if (saved_.contains({cluster.launch->id, cluster.number, member.environment.rank})) continue;
        return "the cluster has had a fault or an abort, or is not all freed";
      }
      return any_block_is(cluster, {kQuiet, kFreeing}) ? "the cluster is not all freed" : "";
    case CommandKind::kRestore: {
      const ContextKey key = context_key(command, block.sm_warps);
      const std::uint64_t compared = low_bits(key.part == ContextPart::kPark ? 32 : 64);
      const bool same = ((read_context_word(saved->second, key) ^ command.data) & compared) == 0;
      return same ? "" : "the word is not the one that the block had";
    }
    case CommandKind::kResume:
      if (slot.life == kQuiet) return any_block_is(cluster, {kFree, kFreeing}) ? "a block of the cluster is freed" : "";
      return without_time_outs(slot.restored) == saved->second ? "" : "the block's context is not all restored";
    default:
      return {};
  }
}

std::string_view CommandGuard::refuse_release(const Gpu& gpu, LaunchId launch) const {
  if (control_offer()) return "a command is still pending";
  for (const ClusterRun* cluster : gpu.clusters()) {
    if (!cluster->held || cluster->launch->id != launch) continue;
    const SlotLife first = ports_.slot(cluster->blocks.front().sm, cluster->blocks.front().slot).life;
    for (const BlockRun& block : cluster->blocks) {
      const TrackedSlot& slot = ports_.slot(block.sm, block.slot);
      if (slot.life == first && is_among<SlotLife::kFree, SlotLife::kRunning>(first) && slot.unanswered_saves == 0)
        continue;
      return "the blocks of a held cluster must all be running, or all be free, and have answered";
    }
  }
  return {};
}

}  // namespace cbar
