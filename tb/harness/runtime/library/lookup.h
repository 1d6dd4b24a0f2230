// Finds the driver's calls by name, as cuGetProcAddress does.
#pragma once

#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

// For a call that the driver lacks, it gives a function that refuses with its name.
Error find_driver_call(const char* name, void** function, int* status);

}  // namespace cbar::cuda
