// Loads kernels from PTX, or from CUDA source by way of nvcc.
#pragma once

#include <string>

#include "tb/harness/ptx/module.h"

namespace cbar {

// A .cu file can include "cbar.cuh". nvcc's messages go to standard error. Throws InputError and PtxError.
PtxModule load_kernel_file(const std::string& path);

}  // namespace cbar
