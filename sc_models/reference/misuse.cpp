// What the SM and the dispatcher must keep to. No program can break these, so they are not faults.
#include "sc_models/ports/names.h"
#include "sc_models/reference/device_rules.h"

namespace cbar {

// Flattened because every operation passes through it.
[[gnu::flatten]] std::string_view DeviceRules::misuse(SmId sm, const Operation& operation) const {
  if (!is_defined(operation.opcode)) return "there is no such opcode";
  if (index(operation.slot) >= sizes_.slots) return "there is no such slot";
  const BlockRules& caller = block({sm, operation.slot});
  if (caller.stage() != SlotStage::kRunning) return "the slot has not started, or has been told to leave";
  if (operation.lanes == 0 && may_lack_lanes(operation.opcode)) return {};
  if (index(operation.warp) >= sizes_.warps || (caller.place().warps & bit(operation.warp)) == 0) {
    return "the warp is not one of the slot's";
  }
  if (operation.lanes == 0) return "the operation has no lanes";
  if (!is_subset(operation.lanes, caller.running_lanes(operation.warp))) return "a lane has exited or is stopped";
  return {};
}

std::string_view DeviceRules::misuse(SmId sm, const Command& command) const {
  if (index(command.slot) >= sizes_.slots) return "there is no such slot";
  const BlockRules& target = block({sm, command.slot});
  const auto only_if = [&](SlotStage stage, std::string_view otherwise) {
    return target.stage() == stage ? std::string_view{} : otherwise;
  };
  const auto joining = [&](const BlockPlace& place) -> std::string_view {
    return clusters_[cluster_position(sm, place.cluster)].admits(place) ? ""
                                                                        : "the cluster has this rank or other sizes";
  };
  if (!sizes_.options.contexts && needs_contexts(command.kind)) return {};
  switch (command.kind) {
    case CommandKind::kLaunch:
    case CommandKind::kLoad:
      if (target.stage() != SlotStage::kFree) return "the slot is not free";
      if (const auto reason = misplacement(sm, command.place); !reason.empty()) return reason;
      if (command.kind == CommandKind::kLoad) return {};
      return (command.data & sizes_.all_lanes()) == 0 ? "the last warp has no lane" : joining(command.place);
    case CommandKind::kResume:
      if (!is_among<SlotStage::kLoaded, SlotStage::kQuiet>(target.stage())) {
        return "the slot is neither loaded nor quiet";
      }
      return target.frozen() ? "the slot is frozen" : joining(target.place());
    case CommandKind::kQuiesce:
    case CommandKind::kAbort:
      return only_if(SlotStage::kRunning, "the slot has not started, or has been told to leave");
    case CommandKind::kFree:
      return only_if(SlotStage::kQuiet, "the slot is not quiet");
    case CommandKind::kSave:
      return target.stage() == SlotStage::kFree ? "the slot is free" : misnamed_word(target, command);
    case CommandKind::kRestore:
      return target.stage() == SlotStage::kLoaded ? misnamed_word(target, command) : "the slot is not loaded";
  }
  return "there is no such command";
}

std::string_view DeviceRules::misplacement(SmId sm, const BlockPlace& place) const {
  if (index(place.cluster) >= sizes_.clusters()) return "there is no such cluster id";
  if (place.cluster_size > kMaxRanks || index(place.rank) >= place.cluster_size) {
    return "the cluster is too large, or the rank is outside it";
  }
  if (place.group_size == 0 || place.cluster_size % place.group_size != 0) {
    return "the group size does not divide the cluster size";
  }
  const auto count = static_cast<unsigned>(std::popcount(place.warps));
  if (count == 0 || count > sizes_.block_warps) return "the block has no warps or too many";
  WarpMask vacant = low_bits(sizes_.warps);
  for (const SlotId slot : Members<SlotId>(occupied(sm))) vacant &= ~block({sm, slot}).place().warps;
  return is_subset(place.warps, vacant) ? "" : "a warp does not exist or belongs to another slot";
}

std::string_view DeviceRules::misnamed_word(const BlockRules& block, const Command& command) const {
  if (index(command.part) >= kNames<ContextPart>.size()) return "there is no such part";
  if (is_of_barrier(command.part) && command.item >= kNamedBarriers) return "there is no such barrier id";
  if (is_of_lane(command.part) && command.item >= sizes_.lanes) return "there is no such lane";
  if (index(command.warp) >= kMaxWarps) return "there is no such warp";
  return is_of_warp(command.part) && (block.place().warps & bit(command.warp)) == 0
             ? "the warp is not one of the slot's"
             : "";
}

}  // namespace cbar
