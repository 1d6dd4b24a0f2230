// How long the instructions of one SM take outside the barrier hardware. docs/timing.md explains each mechanism.
#pragma once

#include <algorithm>
#include <array>

#include "tb/harness/gpu/device_state.h"
#include "tb/harness/gpu/footprint.h"

namespace cbar {

struct InstructionTimes {
  Cycle next = 0;    // The warp may issue again.
  Cycle result = 0;  // The registers that the instruction writes can be read.
};

struct OperationTimes : InstructionTimes {
  Cycle offer = 0;  // The operation reaches the barrier unit.
};

struct CopyTimes {
  Cycle next = 0;
  Cycle landed = 0;
};

class SmTiming {
 public:
  // The SMs of an interconnect share `memory_link`.
  SmTiming(DeviceState& state, Pipe& memory_link);

  // Under detailed timing, the block that has been here longest goes first in the pipes that all warps share.
  void favour(const BlockRun* block) { oldest_ = block; }

  InstructionTimes instruction(InstructionClass type, bool jumped, Cycle now) {
    const Cost& cost = costs_[index(type)];
    const Cycle start = pipes_[cost.pipe].take(now, cost.interval);
    return {.next = start + (jumped ? cost.jump : cost.issue),
            .result = start + (cost.pipe == kMemory ? state_->vary(cost.latency) : cost.latency)};
  }

  // Under detailed timing: a load, store or atomic, and a fence between proxies.
  InstructionTimes access(InstructionClass type, const WarpAccess& access, const BlockRun& block, Cycle now);
  InstructionTimes proxy_fence(const BlockRun& block, Cycle now);

  // A fence, or an access that releases.
  InstructionTimes fenced_instruction(const WarpStep& step, const BlockRun& block, Cycle now);

  OperationTimes operation(const WarpStep& step, const Operation& operation, const WarpRun& warp, Cycle now);

  // When a warp may issue whose `lanes` are woken now.
  Cycle after_wake(Opcode opcode, const WarpRun& warp, LaneMask lanes);

  // The copies of one instruction.
  CopyTimes copy(std::span<const AsyncCopy> copies, const BlockRun& block, Cycle now);

  // When these bytes of registers and shared memory will have been saved or restored.
  Cycle context(std::uint64_t bytes);

 private:
  enum PipeName : std::uint8_t {
    kSfu,
    kMemory,
    kBarrier,
    kLink,
    kWake,
    kFence,
    kMbarrier,
    kSwap,
    kCopy,
    kContext,
    kPipes
  };

  struct Cost {
    unsigned latency = 0;
    PipeName pipe = kSfu;
    unsigned interval = 0;
    unsigned issue = 1;  // Cycles to the warp's next instruction,
    unsigned jump = 1;   // and if that is not the one that follows.
  };

  // Fences that go to memory together.
  struct Trip {
    Cycle closes = 0;  // A later fence has to wait for the next trip.
    Cycle returns = 0;
    Cycle boarded = 0;
    bool crowded = false;  // The last fence came in the last part of the window.
  };

  Cycle take(PipeName pipe, const BlockRun& block, Cycle now, Cycle interval);
  InstructionTimes queued(Cycle start, Cycle result, Cycle now) const;
  InstructionTimes swap_loop(const WarpAccess& access, Cycle now);
  InstructionTimes remote_access(InstructionClass type, const WarpAccess& access, const BlockRun& block, Cycle now);
  Cycle cross(Pipe& link, std::uint64_t bytes, Cycle now) const;
  Cycle send(const BlockRun& from, const BlockRun& to, std::uint64_t bytes, Cycle now);
  OperationTimes mbarrier(const WarpStep& step, const Operation& operation, const WarpRun& warp, Cycle now);
  InstructionTimes collective(const WarpStep& step, const WarpRun& warp, Cycle now);

  // When the warp's earlier writes are visible in the scope, if the order asks for that.
  Cycle fence(MemoryOrder order, MemoryScope scope, Cycle now);
  Cycle transfer(PipeName pipe, std::uint64_t bytes, unsigned bytes_per_cycle, Cycle now);

  DeviceState* state_;
  Pipe* memory_link_;
  const BlockRun* oldest_ = nullptr;
  std::array<Cost, kInstructionClasses> costs_{};
  std::array<Pipe, kPipes> pipes_{};
  Trip trip_;
  std::uint32_t swapped_word_ = 0;  // That kSwap stands for.
  bool released_ = false;           // A global atomic has released, and no load has polled since.
};

}  // namespace cbar
