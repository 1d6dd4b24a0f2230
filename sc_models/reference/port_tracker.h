// What the SMs know about their slots, warps and clusters from the ports alone, and so what they may drive next.
// This is "What the SM must keep to" in docs/interfaces.md.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "sc_models/ports/engine.h"

namespace cbar {

enum class SlotLife : std::uint8_t { kFree, kLoaded, kJoining, kRunning, kQuiescing, kQuiet, kAborting, kFreeing };

struct TrackedSlot {
  SlotLife life{};
  BlockPlace place;
  unsigned unanswered_saves = 0;
  bool spoilt = false;  // It is quiet, and its cluster has had a fault or an abort.
  BlockState restored;  // Filled between `load` and `resume`.
};

struct TrackedWarp {
  SlotId slot{};
  LaneMask live = 0;
  LaneMask stopped = 0;
};

// Why something may not be driven now. Without a reason, it may.
struct Objection {
  std::string_view reason;
  bool may_pass = false;  // The hardware can lift it without any further input.

  explicit operator bool() const { return !reason.empty(); }
};

// Whether a unit reports a fault that freezes its block. A warning does not, nor does a command that was left out.
inline bool stops_cluster(const SmOutputs& outputs) {
  return outputs.fault && !is_warning(outputs.fault->kind) &&
         !(outputs.commit && outputs.commit->step == UnitStep::kCommand);
}

// Whether a command puts a block into its slot. A load that was left out faults, and changes nothing.
inline bool places_block(const Command& command, const HardwareOptions& options) {
  return command.kind == CommandKind::kLaunch || (command.kind == CommandKind::kLoad && options.contexts);
}

class PortTracker {
 public:
  explicit PortTracker(const HardwareSizes& sizes);

  const HardwareSizes& sizes() const { return sizes_; }
  const TrackedSlot& slot(SmId sm, SlotId id) const { return sms_[index(sm)].slots[index(id)]; }
  const TrackedWarp& warp(SmId sm, WarpId id) const { return sms_[index(sm)].warps[index(id)]; }

  Objection objection(SmId sm, const Operation& operation) const;
  Objection objection(SmId sm, const Command& command) const;

  void accept(SmId sm, const Operation& operation);
  void accept(SmId sm, const Command& command);

  // Throws CheckFailure on an event that answers no command.
  void observe(SmId sm, const SmOutputs& outputs);

  // For hardware that has come to rest: throws CheckFailure if it still owes an event.
  void check_answered() const;

 private:
  struct Sm {
    std::array<TrackedSlot, kMaxSlots> slots;
    std::array<TrackedWarp, kMaxWarps> warps;
    WarpMask taken = 0;
  };

  struct Cluster {
    std::uint8_t size = 0;
    std::uint8_t group_size = 0;
    RankMask placed = 0;
    RankMask joined = 0;
    RankMask left = 0;
    RankMask answered = 0;
    bool spoilt = false;
  };

  unsigned cluster_index(SmId sm, const BlockPlace& place) const;
  Objection placing_objection(SmId sm, const Command& command) const;
  Objection joining_objection(SmId sm, const BlockPlace& place) const;
  Objection word_objection(SmId sm, const Command& command) const;
  bool owes_event(SmId sm, const TrackedSlot& slot) const;
  void place(SmId sm, const Command& command);
  void enlist(SmId sm, const BlockPlace& place);
  void resume(SmId sm, TrackedSlot& slot);
  void disband(SmId sm, Cluster& cluster);
  void answer(SmId sm, const SlotEvent& event);

  HardwareSizes sizes_;
  std::vector<Sm> sms_;
  std::vector<Cluster> clusters_;
};

}  // namespace cbar
