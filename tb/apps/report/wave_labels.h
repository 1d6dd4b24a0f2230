// Tells the waves what the hardware does not know: the kernel and cluster of each slot, and the lines of each warp.
#pragma once

#include <map>
#include <tuple>

#include "tb/apps/report/wait_sites.h"
#include "tb/env/waves/waves.h"
#include "tb/harness/gpu/observer.h"

namespace cbar {

class WaveLabels : public GpuObserver {
 public:
  explicit WaveLabels(Waves& waves) : waves_(waves) {}

  void block_placed(const BlockRun& block, Cycle now) override;
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;

 private:
  using Site = std::tuple<const PtxCode*, Tag, std::uint32_t>;  // An instruction, and its own_site.

  struct Lines {
    unsigned ptx = 0;
    unsigned cuda = 0;
  };

  Waves& waves_;
  WaitSites sites_;
  std::map<Site, Lines> lines_;
};

}  // namespace cbar
