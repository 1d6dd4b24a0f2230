// The asynchronous copies of one SM. A copy's data lands when it completes, and only then is its mbarrier told.
#pragma once

#include "tb/harness/gpu/barrier_port.h"
#include "tb/harness/gpu/timing.h"

namespace cbar {

// A warp's copies of one kind land in the order in which it made them.
class CopyEngine {
 public:
  explicit CopyEngine(DeviceState& state) : state_(&state) {}

  // Starts the copies of a kCopy step. Returns when the warp may issue again.
  Cycle start(const WarpStep& step, WarpRun& warp, SmTiming& timing, BarrierPort& port, Cycle now);

  // Lands those that are due.
  void land(const BarrierPort& port);

  // A block's copies move only between these two calls.
  void include(const BlockRun& block);
  void exclude(const BlockRun& block) { slots_ &= ~bit(block.slot); }

  Cycle next() const { return slots_ == 0 ? kNever : next_; }

 private:
  DeviceState* state_;
  SlotMask slots_ = 0;  // Of running blocks that have copies.
  Cycle next_ = kNever;
};

// When all the warp's copies of a kind will have landed.
inline Cycle last_landing(const WarpRun& warp, AsyncCopy::Completion kind) { return warp.copies.last[index(kind)]; }

// Serve a kCopyCommit step, and a kCopyWait step by saying when its lanes may go on.
void commit_copies(const WarpStep& step, WarpRun& warp, Cycle now);
Cycle end_of_copy_wait(const WarpStep& step, const WarpRun& warp);

}  // namespace cbar
