// Finds the counted loops that NVIDIA's assembler unrolls, although the PTX has left them rolled.
#pragma once

#include <vector>

#include "tb/harness/gpu/selection.h"

namespace cbar {

// Marks their instructions, and gives each loop its recurrence and the tests that choose among its copies.
void unroll_loops(const PtxCode& code, const std::vector<ValueFlow>& flow, const GpuConfig& config,
                  std::vector<Selection>& chosen);

}  // namespace cbar
