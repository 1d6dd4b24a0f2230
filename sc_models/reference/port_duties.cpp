#include "sc_models/reference/port_duties.h"

#include <fmt/core.h>

#include "sc_models/ports/names.h"

namespace cbar {

std::string size_error(const HardwareSizes& sizes) {
  struct Range {
    const char* name;
    unsigned value;
    unsigned low;
    unsigned high;
  };
  if (!std::has_single_bit(sizes.lanes) || sizes.lanes < 8 || sizes.lanes > kMaxLanes) {
    return fmt::format("lanes must be 8, 16, 32 or 64, not {}", sizes.lanes);
  }
  for (const Range& range : {Range{"sms", sizes.sms, 1, index(SmId{0xffff})}, Range{"links", sizes.links, 1, kMaxLinks},
                             Range{"warps", sizes.warps, 2, kMaxWarps}, Range{"slots", sizes.slots, 2, kMaxSlots},
                             Range{"block_warps", sizes.block_warps, 2, sizes.warps},
                             Range{"sync_masks", sizes.options.sync_masks, 2, kMaxLanes}}) {
    if (range.value < range.low || range.value > range.high) {
      return fmt::format("{} must be {} to {}, not {}", range.name, range.low, range.high, range.value);
    }
  }
  const unsigned depth = sizes.options.queue_depth;
  return depth == 2 || depth == kMaxQueueDepth ? "" : fmt::format("queue_depth must be 2 or 4, not {}", depth);
}

std::string_view broken_duty(const PortTracker& ports, SmId sm, const Operation& operation) {
  if (!is_defined(operation.opcode)) return "there is no such opcode";
  if (index(operation.slot) >= ports.sizes().slots) return "there is no such slot";
  const TrackedSlot& slot = ports.slot(sm, operation.slot);
  if (slot.life != SlotLife::kRunning) return "the slot has not started, or has been told to leave";
  if (index(operation.warp) >= ports.sizes().warps || (slot.place.warps & bit(operation.warp)) == 0) {
    return "the warp is not one of the slot's";
  }
  const TrackedWarp& warp = ports.warp(sm, operation.warp);
  if (!is_subset(operation.lanes, warp.live & ~warp.stopped)) return "a lane has exited or is stopped";
  return ports.objection(sm, operation).reason;
}

std::string_view broken_duty(const PortTracker& ports, SmId sm, const Command& command) {
  const HardwareSizes& sizes = ports.sizes();
  if (index(command.kind) >= kNames<CommandKind>.size()) return "there is no such command";
  if (index(command.slot) >= sizes.slots) return "there is no such slot";
  if (is_among<CommandKind::kLaunch, CommandKind::kLoad>(command.kind)) {
    if (index(command.place.cluster) >= sizes.clusters()) return "there is no such cluster id";
    if (command.place.cluster_size > kMaxRanks) return "the cluster is too large";
    if (!is_subset(command.place.warps, low_bits(sizes.warps))) return "a warp does not exist";
  }
  if (is_among<CommandKind::kSave, CommandKind::kRestore>(command.kind)) {
    if (index(command.part) >= kNames<ContextPart>.size()) return "there is no such part";
    if (index(command.warp) >= kMaxWarps) return "there is no such warp";
  }
  return ports.objection(sm, command).reason;
}

}  // namespace cbar
