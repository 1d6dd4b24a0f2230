// Puts the faults and warnings of a run into words.
#pragma once

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// A fault freezes its cluster, so as long as it has not been cleared away, the barrier state adds to the account.
Diagnostic diagnose(const Gpu& gpu, const GpuFault& fault);

}  // namespace cbar
