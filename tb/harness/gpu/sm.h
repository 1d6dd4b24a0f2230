// One SM: it runs the instructions of its blocks' warps, and passes their requests to the barrier unit.
#pragma once

#include <vector>

#include "tb/harness/gpu/barrier_port.h"
#include "tb/harness/gpu/copy_engine.h"
#include "tb/harness/gpu/pipelines.h"
#include "tb/harness/gpu/tensor_core.h"
#include "tb/harness/gpu/timing.h"
#include "tb/harness/gpu/warp_scheduler.h"

namespace cbar {

class Sm {
 public:
  Sm(SmId id, DeviceState& state, Pipe& memory_link);

  // Gives a block that fits a slot and warps, and takes them back.
  void place(BlockRun& block);
  void remove(const BlockRun& block);
  bool empty() const { return used_slots_ == 0; }

  // Nothing of a block moves before start or after stop, except that the engine may wake its lanes.
  void start(BlockRun& block);
  void stop(BlockRun& block);

  void send(Cycle due, const Command& command);
  Cycle move_context(std::uint64_t bytes) { return timing_.context(bytes); }
  const BarrierPort& port() const { return port_; }
  bool copying() const { return copies_.next() != kNever; }

  // In each cycle: first take in the outputs, if they may have changed. Then, if next() has come, choose and run.
  // The host's cache misses are hidden if all SMs choose before any runs, and each fetches for the one that follows.
  void observe(const SmOutputs& outputs);
  void choose();
  void run(std::vector<SmInputs>& inputs, const Sm& following);
  Cycle next() const { return next_; }

 private:
  void prefetch() const;
  void wake(WarpRun& warp, const Wake& wake);
  void report(const Fault& fault);
  void schedule(WarpRun& warp, Cycle first_choice);
  void plan(Cycle from);

  void issue(WarpRun& warp);
  void issue_detailed(WarpRun& warp);
  InstructionTimes step_in_order(WarpRun& warp, const MachineOp& machine);
  void issue_burst(WarpRun& warp);
  void count(WarpRun& warp, std::uint64_t instructions);
  InstructionTimes serve(WarpRun& warp, Cycle now);
  InstructionTimes serve_other(WarpRun& warp, Cycle now);
  OperationTimes request(WarpRun& warp, Cycle now);
  bool is_posted(const WarpRun& warp, const Operation& operation) const;
  InstructionTimes arrive_after_copies(WarpRun& warp, Cycle now);
  Cycle sleep(WarpRun& warp, Cycle now);
  void expire_timer(WarpRun& warp);
  void change_registers(WarpRun& warp);
  void retire_lanes(WarpRun& warp);

  SmId id_;
  Cycle next_ = kNever;
  DeviceState* state_;
  WarpStep& step_;
  SlotMask used_slots_ = 0;
  WarpMask used_warps_ = 0;
  WarpMask running_ = 0;
  WarpMask chosen_ = 0;
  WarpScheduler scheduler_;
  BarrierPort port_;
  SmTiming timing_;
  Pipelines pipelines_;
  bool detailed_;
  std::vector<const BlockRun*> by_age_;  // Under detailed timing.
  CopyEngine copies_;
  TensorCore tensor_core_;
};

}  // namespace cbar
