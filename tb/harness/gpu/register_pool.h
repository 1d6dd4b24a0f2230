// The registers that the warps of a block trade with setmaxnreg. Only the counts are kept.
#pragma once

#include "tb/harness/gpu/residents.h"

namespace cbar {

void open_register_pool(BlockRun& block, const GpuConfig& config);

// Why a kRegisters step is illegal, or nothing.
std::string register_request_error(const WarpStep& step, const WarpRun& warp);

// Gives a warp the number that it wants, if the pool allows. Returns whether it has.
bool grant_registers(WarpRun& warp);

}  // namespace cbar
