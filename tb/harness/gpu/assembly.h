// Guesses which instructions NVIDIA's assembler makes of a kernel, and which of them it leaves out.
#pragma once

#include "tb/harness/gpu/config.h"
#include "tb/harness/gpu/machine_code.h"
#include "tb/harness/ptx/program.h"

namespace cbar {

MachineCode assemble(const KernelProgram& program, const GpuConfig& config);

}  // namespace cbar
