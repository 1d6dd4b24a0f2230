// The kinds of LaunchError to which CUDA gives error codes of their own.
#pragma once

#include "tb/harness/gpu/launch.h"

namespace cbar {

class ClusterShapeError : public LaunchError {
 public:
  using LaunchError::LaunchError;
};

class CooperativeSizeError : public LaunchError {
 public:
  using LaunchError::LaunchError;
};

}  // namespace cbar
