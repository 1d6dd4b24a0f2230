// The kernels and variables that nvcc's start-up code announces, by the addresses that stand for them on the host.
// A module is loaded when it is first needed.
#pragma once

#include "tb/harness/runtime/library/client.h"

namespace cbar::cuda {

// An invalid handle if nothing was announced at that address.
Kernel registered_kernel(const void* stub);

// Its address and size, or Error::kInvalidSymbol.
Reply registered_variable(const void* shadow);

// Keeps an error for cudaGetLastError, and returns it.
Error noted(Error error);

}  // namespace cbar::cuda
