// A wgmma writes its accumulators late, so nothing but a further wgmma may use them until the warp has waited for it.
#pragma once

#include "tb/harness/races/findings.h"

namespace cbar {

// Call it before each instruction of a kernel that has a wgmma.
void check_accumulators(Findings& findings, TrackedWarp& warp, const PtxOp& op, const PtxContext& context);

}  // namespace cbar
