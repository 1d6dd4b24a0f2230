// When the wgmma of one SM finish. A product belongs to a warpgroup: a wait by one of its four warps ends only when all
// have started their parts, and then all the parts have been read.
#pragma once

#include "tb/harness/gpu/timing.h"

namespace cbar {

class TensorCore {
 public:
  explicit TensorCore(DeviceState& state) : state_(&state) {}

  // Serves a kProduct, kProductCommit or kProductWait step. Returns the warps whose waits it has ended.
  WarpMask serve(const WarpStep& step, WarpRun& warp, Cycle now);

 private:
  DeviceState* state_;
  Pipe pipe_;
};

}  // namespace cbar
