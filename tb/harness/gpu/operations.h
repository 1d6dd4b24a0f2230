// Turns what an instruction asks for into an operation at the barrier ports.
#pragma once

#include "tb/harness/gpu/residents.h"

namespace cbar {

// May let another warp go on.
constexpr bool is_signal(Opcode op) { return !is_warp_sync(op) && !is_poll(op); }

// The step is an exit or blocks its lanes, and is no kCopyWait. A kCopyArrive gives its kMbarAddPending.
Operation to_operation(const WarpStep& step, const WarpRun& warp, const GpuConfig& config);

}  // namespace cbar
