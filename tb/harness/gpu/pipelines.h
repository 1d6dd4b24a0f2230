// When the instructions of an SM's warps issue under detailed timing. A warp runs its PTX in order, and arithmetic as
// soon as it comes to it. All else waits until the assembled instructions before it have issued.
#pragma once

#include <array>
#include <vector>

#include "tb/harness/gpu/calendar.h"
#include "tb/harness/gpu/timing.h"

namespace cbar {

class Pipelines {
 public:
  explicit Pipelines(const GpuConfig& config);

  // Call it before the warp runs anything in a cycle,
  static void resume(WarpRun& warp, Cycle now);

  // and this before each instruction.
  static const MachineOp& next(WarpRun& warp);

  // For an instruction that floats, after it has run.
  static void floated(WarpRun& warp, const MachineOp& op);

  // For any other: `now` if it may run, or when to ask again. One that is `merged` with another takes no issue slot.
  Cycle approach(WarpRun& warp, const MachineOp& op, bool merged, Cycle now);
  void issued(WarpRun& warp, const WarpStep& step, InstructionTimes times, Cycle now) const;

 private:
  // By IssuePipe, with the issue slots in the place of kNone.
  using Scheduler = std::array<Calendar, index(IssuePipe::kEither)>;

  Cycle book(Scheduler& scheduler, IssuePipe pipe, Cycle ready, Cycle now) const;

  const GpuConfig* config_;
  std::vector<Scheduler> schedulers_;
};

}  // namespace cbar
