// Turns what an instruction asks for into an operation at the barrier ports.
#pragma once

#include "tb/harness/gpu/residents.h"

namespace cbar {

// Only asks: changes nothing that another warp could see.
constexpr bool is_poll(Opcode op) {
  return op == Opcode::kMbarTestWait || op == Opcode::kMbarTryWait || op == Opcode::kClusterTest ||
         op == Opcode::kClusterStatus;
}

// May let another warp go on.
constexpr bool is_signal(Opcode op) { return op != Opcode::kWarpSync && !is_poll(op); }

// The step is an exit or blocks its lanes, and is no kCopyWait. A kCopyArrive gives its kMbarAddPending.
Operation to_operation(const WarpStep& step, const WarpRun& warp, const GpuConfig& config);

}  // namespace cbar
