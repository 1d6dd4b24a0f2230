// The names and descriptions of CUDA's error codes.
#pragma once

#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

struct ErrorText {
  Error error;
  const char* runtime_name;
  const char* driver_name;  // null if only the runtime has it
  const char* description;
};
const ErrorText* find_error(Error error);

}  // namespace cbar::cuda
