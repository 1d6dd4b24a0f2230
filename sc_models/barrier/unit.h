// The barrier unit of one SM, cycle by cycle, as docs/cycles.md specifies it. In each cycle it selects one step and
// executes the one that it selected before. unit.cpp has the pipeline, and unit_steps.cpp what each step does.
#pragma once

#include <optional>

#include "sc_models/barrier/context_port.h"
#include "sc_models/barrier/mbarrier_engine.h"
#include "sc_models/ports/bundles.h"
#include "sc_models/ports/hardware_queue.h"

namespace cbar {

class BarrierUnit {
 public:
  explicit BarrierUnit(const HardwareSizes& sizes)
      : sizes_(sizes), up_queue_(sizes.options.queue_depth), mbarrier_engine_(sizes.options.queue_depth) {}

  // The clock edge that ends the cycle `time`.
  void tick(const SmInputs& sm, const DownLink& link, std::optional<SlotId> probe, std::uint32_t time);

  const HardwareSizes& sizes() const { return sizes_; }
  const UnitOutputs& outputs() const { return outputs_; }
  const UpLink& link() const { return link_; }
  const UnitReplies& replies() const { return replies_; }

  void inspect(SlotId slot, std::uint32_t time, SlotState& state) const {
    context_port_.inspect(slot, tables_, time, state);
  }

 private:
  struct Step {
    UnitStep kind{};
    SlotId slot{};
    WarpId warp{};       // Of a scan.
    bool valid = false;  // Without it, there is no step.
  };

  // Work that a step leaves for the next.
  struct FollowUp {
    enum class Kind : std::uint8_t { kGather, kSync, kNamed, kReply };
    Kind kind{};
    SlotId slot{};
    WarpId warp{};
    std::uint64_t remaining = 0;  // The syncing lanes to look at, or the open ids to reply for.
  };

  // The pipeline.
  bool is_executing(UnitStep kind) const { return step_.valid && step_.kind == kind; }
  Step select() const;
  Step select_own_work() const;
  bool message_is_eligible() const;
  bool sm_step_is_eligible() const;
  void latch(const Step& step);
  void transfer(const SmInputs& sm, const DownLink& link, std::optional<SlotId> probe);
  void drive_levels();

  // The steps. Those that return a bool say whether they were dropped.
  void execute();
  bool execute_operation(const Operation& op);
  void execute_command(const Command& command);
  bool execute_message(const DownMessage& message);
  bool execute_mbarrier(const MbarrierJob& job);
  void execute_follow_up(FollowUp work);
  void execute_probe();

  // Operations.
  Finding perform(const Operation& op);
  Finding gather_lanes(const Operation& op);
  Finding arrive(WarpId warp, const GatherState& arrival);
  Finding sync_lanes(const Operation& op);
  Finding exit_lanes(const Operation& op);
  Finding start_mbarrier(const Operation& op);

  // Commands and messages.
  void launch(const Command& command);
  void resume();
  void free();
  void release(const DownMessage& message);
  void accept_remote(const DownMessage& message);

  // What a step can do. All of it is about the step's own slot.
  const BlockPlace& placement() const { return context_port_.placement(step_.slot); }
  BlockView block() const;
  void wake_warps(WarpMask warps, std::uint32_t result = 0);
  void wake_lanes(WarpId warp, LaneMask lanes, std::uint32_t result = 0);
  void raise(FaultKind kind, Rank origin, WarpId warp, LaneMask lanes, Tag tag);
  void announce(SlotEventKind kind, std::uint64_t data = 0);
  void send(UpMessage message);
  void report(const BlockStanding& before);
  void leave_follow_up(FollowUp::Kind kind, WarpId warp = {}, std::uint64_t remaining = 0);

  HardwareSizes sizes_;
  std::uint32_t time_ = 0;
  UnitOutputs outputs_;
  UpLink link_;
  UnitReplies replies_;

  Step step_;  // The one that is executing, and below what it took from its queue.
  Operation operation_;
  Command command_;
  DownMessage message_;
  std::optional<FollowUp> follow_up_;
  bool message_went_last_ = false;

  HardwareQueue<Operation, 2> issue_queue_;
  HardwareQueue<Command, 1> command_queue_;
  HardwareQueue<DownMessage, 2> down_queue_;
  HardwareQueue<SlotId, 1> probe_queue_;
  HardwareQueue<UpMessage, kMaxQueueDepth> up_queue_;

  MbarrierEngine mbarrier_engine_;
  ContextPort context_port_;
  BarrierTables tables_;
};

}  // namespace cbar
