// An SM's end of its barrier unit's ports: what is on its way there, and the shared memory behind the memory port.
#pragma once

#include <array>
#include <vector>

#include "tb/harness/gpu/device_state.h"

namespace cbar {

class BarrierPort {
 public:
  BarrierPort(SmId sm, DeviceState& state) : sm_(sm), state_(&state) {}

  // The block in a slot, or null.
  BlockRun* block(SlotId slot) const { return index(slot) < kMaxSlots ? blocks_[index(slot)] : nullptr; }
  WarpRun& warp(WarpId id) const { return *warps_[index(id)]; }
  void attach(BlockRun& block);
  void detach(const BlockRun& block);

  // Each is offered from the cycle `due` on. Those that are due together keep their order.
  void send(Cycle due, const Operation& operation) {
    ++clusters_[index(operation.slot)]->unfinished;
    operations_.push(due, operation);
  }
  void send(Cycle due, const Command& command) { commands_.push(due, command); }

  // Moves the block's operations that the engine has not seen into BlockRun::held, and back.
  void hold(BlockRun& block);
  void release(BlockRun& block);

  // In each cycle: first take in the outputs, if they may have changed, then add what the SM drives.
  void observe(const SmOutputs& outputs) {
    issue_ready_ = outputs.issue_ready;
    command_ready_ = outputs.command_ready;
    if (outputs.memory) access(*outputs.memory);
  }
  void drive(std::vector<SmInputs>& inputs);

  Cycle next() const { return std::min({operations_.next(), commands_.next(), words_.next()}); }
  bool has_signal() const;

 private:
  void access(const WordRequest& request);
  void note_accepted(const Operation& operation);

  SmId sm_;
  DeviceState* state_;
  bool issue_ready_ = true;
  bool command_ready_ = true;
  TimedQueue<Operation> operations_;
  TimedQueue<Command> commands_;
  TimedQueue<std::uint64_t> words_;
  Cycle last_word_ = 0;
  std::array<BlockRun*, kMaxSlots> blocks_{};
  std::array<ClusterRun*, kMaxSlots> clusters_{};  // Those of the blocks, which every operation needs.
  std::array<WarpRun*, kMaxWarps> warps_{};
  std::array<std::uint8_t, kMaxWarps> numbers_{};  // Of each in its block.
};

}  // namespace cbar
