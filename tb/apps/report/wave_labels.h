// Tells the waves what the hardware does not know: the kernel, cluster and PTX line of each slot.
#pragma once

#include <map>

#include "tb/env/waves/waves.h"
#include "tb/harness/gpu/observer.h"

namespace cbar {

class WaveLabels : public GpuObserver {
 public:
  explicit WaveLabels(Waves& waves) : waves_(waves) {}

  void block_placed(const BlockRun& block, Cycle now) override;
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;

 private:
  Waves& waves_;
  std::map<std::pair<const PtxCode*, Tag>, unsigned> lines_;
};

}  // namespace cbar
