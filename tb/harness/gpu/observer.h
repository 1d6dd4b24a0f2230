// What reports, timelines and waves can learn while kernels run.
#pragma once

#include <optional>
#include <string>

#include "tb/harness/gpu/residents.h"

namespace cbar {

// Where a warp is in its program.
struct WarpSite {
  std::uint32_t warp = 0;  // In the block.
  std::uint32_t pc = 0;
  std::vector<std::uint32_t> callers;
};

// A fault or a warning, with its location.
struct GpuFault {
  FaultKind kind{};
  std::string detail;  // The cause in words; empty if the barrier hardware found it.
  Cycle cycle = 0;
  LaunchId launch{};
  Dim3 cluster;
  Dim3 block;
  std::uint32_t rank = 0;
  SmId sm{};
  SlotId slot{};
  std::uint32_t warp = 0;   // In the block.
  std::uint32_t lanes = 0;  // None for the operation of a copy.
  std::uint32_t pc = 0;
  std::vector<std::uint32_t> callers;  // The PCs of the calls that the lanes are in, the outermost first.
  std::optional<Operation> operation;  // That caused it, if that is known.
  std::optional<WarpSite> other;  // Of different_sites: a warp that waits in the same round, at another instruction.
  bool presumed = false;          // A deadlock that is not proved.
  Cycle quiet_since = 0;          // Of a deadlock: the last arrival at any barrier, or exit.
  FaultCause cause = FaultCause::kOther;
};

// The references are valid during the call. A warp is identified by its launch, block position and number.
class GpuObserver {
 public:
  virtual ~GpuObserver() = default;

  // The block has been given a slot, for the first time or to be restored.
  virtual void block_placed(const BlockRun& /*block*/, Cycle /*now*/) {}

  // Its slot is free again: it has ended, or it has been saved if `preempted`.
  virtual void block_left(const BlockRun& /*block*/, bool /*preempted*/, Cycle /*now*/) {}

  // An instruction has made an operation. Its lanes now wait, or after kExit are gone.
  virtual void operation_issued(const WarpRun& /*warp*/, const Operation& /*operation*/, Cycle /*now*/) {}

  // An instruction has started copies, which will give `signal` to an mbarrier when they have landed.
  virtual void copy_started(const WarpRun& /*warp*/, const Operation& /*signal*/, Cycle /*now*/, Cycle /*due*/) {}

  // The engine has woken the lanes of a request.
  virtual void lanes_woken(const WarpRun& /*warp*/, const BarrierRequest& /*request*/, std::uint32_t /*result*/,
                           Cycle /*now*/) {}
};

}  // namespace cbar
