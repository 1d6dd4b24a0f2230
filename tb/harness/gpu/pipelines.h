// When the instructions of an SM's warps issue under detailed timing. They still run in the order of the PTX, but
// arithmetic is timed as if the assembler had put it at the best place in its basic block.
#pragma once

#include <vector>

#include "tb/harness/gpu/timing.h"

namespace cbar {

class Pipelines {
 public:
  explicit Pipelines(const GpuConfig& config) : config_(&config), schedulers_(config.schedulers) {}

  // When the warp can run the instruction at `pc`.
  Cycle due(const WarpRun& warp, std::uint32_t pc) const;

  // For arithmetic that has run.
  void floated(WarpRun& warp, std::uint32_t pc, Cycle now);

  // For any other instruction: how long it waits for its scheduler's pipes, and what the rest of the SM made of it.
  Cycle issue(WarpRun& warp, std::uint32_t pc, bool needs_port, Cycle now);
  void issued(WarpRun& warp, const WarpStep& step, InstructionTimes times, Cycle now) const;

 private:
  struct Scheduler {
    Pipe issue;
    Pipe integer;
    Pipe multiply;
    Pipe fp64;
    Pipe sfu;
    Pipe branch;
    Pipe memory;
  };

  Cycle block_start(const WarpRun& warp, const MachineOp& op) const;
  Cycle operands_ready(const WarpRun& warp, std::uint32_t pc) const;
  void compute(WarpRun& warp, std::uint32_t pc);
  void enter(WarpRun& warp, const MachineOp& op, Cycle now);
  Cycle dispatch(WarpRun& warp, const MachineOp& op, bool needs_port, Cycle now);
  void pass_guarded(WarpRun& warp, std::uint32_t pc, Cycle now);
  Scheduler& scheduler_of(const WarpRun& warp) { return schedulers_[index(warp.id) % schedulers_.size()]; }

  const GpuConfig* config_;
  std::vector<Scheduler> schedulers_;
};

}  // namespace cbar
