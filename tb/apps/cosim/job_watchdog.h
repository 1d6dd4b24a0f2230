// Finds the warp of a launch that has waited longest at one barrier. It counts by each block's own clock, which stands
// still while the block is preempted, and takes a run of failed mbarrier waits as one wait.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "tb/harness/gpu/gpu.h"

namespace cbar {

class JobWatchdog final : public GpuObserver {
 public:
  struct Bark {
    const WarpRun* warp = nullptr;
    Cycle waited = 0;
    bool on_mbarrier = false;
  };

  // A warp that has waited for the period, among the launch's running clusters.
  std::optional<Bark> look(const Gpu& gpu, LaunchId launch, Cycle period) const;
  void restart(const Gpu& gpu, LaunchId launch);

  // Whether a look could find anything, if the device went on as it is.
  bool expects_bark(const Gpu& gpu, LaunchId launch, Cycle period) const;

 private:
  using WarpName = std::tuple<LaunchId, std::uint64_t, std::uint32_t, std::uint32_t>;  // Cluster, rank and number.

  struct Wait {
    Cycle since = 0;
    std::optional<Cycle> last_poll;  // Of an mbarrier that has not opened.
  };

  static WarpName name_of(const WarpRun& warp);
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;
  void lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;

  template <class Visit>
  void for_each_wait(const Gpu& gpu, LaunchId launch, Visit visit) const;

  std::map<WarpName, Wait> waits_;
};

}  // namespace cbar
