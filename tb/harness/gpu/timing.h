// How long the instructions of one SM take outside the barrier hardware. docs/timing.md explains each mechanism.
#pragma once

#include <algorithm>
#include <array>

#include "tb/harness/gpu/device_state.h"

namespace cbar {

// Something that serves one user at a time, in the order in which they ask.
class Pipe {
 public:
  // Returns the cycle in which the user's turn begins.
  Cycle take(Cycle now, Cycle interval) {
    if (interval == 0) return now;
    const Cycle start = std::max(now, free_);
    free_ = start + interval;
    return start;
  }

 private:
  Cycle free_ = 0;
};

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

  InstructionTimes instruction(InstructionClass type, bool jumped, Cycle now) {
    const Cost& cost = costs_[index(type)];
    const Cycle start = pipes_[cost.pipe].take(now, cost.interval);
    return {.next = start + (jumped ? cost.jump : cost.issue),
            .result = start + (cost.pipe == kMemory ? state_->vary(cost.latency) : cost.latency)};
  }

  // A fence, or an access that releases.
  InstructionTimes fenced_instruction(const WarpStep& step, Cycle now);

  OperationTimes operation(const WarpStep& step, const Operation& operation, const BlockRun& block, Cycle now);

  // When a warp that is woken now may issue.
  Cycle after_wake(Opcode opcode);

  CopyTimes copy(bool global, std::uint64_t bytes, Cycle now);

  // When these bytes of registers and shared memory will have been saved or restored.
  Cycle context(std::uint64_t bytes);

 private:
  enum PipeName : std::uint8_t { kSfu, kMemory, kBarrier, kLink, kFence, kCopy, kContext, kPipes };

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
  };

  // When the warp's earlier writes are visible in the scope, if the order asks for that.
  Cycle fence(MemoryOrder order, MemoryScope scope, Cycle now);
  Cycle transfer(PipeName pipe, std::uint64_t bytes, unsigned bytes_per_cycle, Cycle now);

  DeviceState* state_;
  Pipe* memory_link_;
  std::array<Cost, kInstructionClasses> costs_{};
  std::array<Pipe, kPipes> pipes_{};
  Trip trip_;
};

}  // namespace cbar
