// What all parts of the harness share: the settings, the time, memory, and the record of faults.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/gpu/pipe.h"

namespace cbar {

struct DeviceState {
  DeviceState(const GpuConfig& settings, GpuOptions chosen);

  // The same for the same seed, whatever the standard library.
  [[gnu::noinline]] std::uint64_t random_below(std::uint64_t limit) { return random() % limit; }

  // A latency of memory, which the random schedule varies from half to twice its length.
  Cycle vary(Cycle latency) {
    if (options.schedule != WarpSchedule::kRandom) return latency;
    return latency - latency / 2 + random_below(latency + latency / 2 + 1);
  }

  // Records a warning, or the fault that stops the warp's launch.
  void report(FaultKind kind, const WarpRun& warp, std::uint32_t lanes, std::uint32_t pc, std::string detail = {},
              bool tolerated = false);
  void report(const ExecutionFault& fault, const WarpRun& warp, std::uint32_t pc);
  void report(const ExecutionWarning& warning, const WarpRun& warp);
  GpuFault locate(FaultKind kind, const WarpRun& warp, std::uint32_t lanes, std::uint32_t pc) const;

  // One of the things that keep a cluster from ending is done.
  void count_down(ClusterRun& cluster) {
    if (--cluster.unfinished == 0) finished.push_back(&cluster);
  }

  GpuConfig config;
  GpuOptions options;
  DeviceEnvironment environment;
  std::mt19937_64 random;
  std::vector<GpuObserver*> observers;
  Cycle now = 0;
  WarpStep step;                      // The latest of any warp.
  std::vector<DataLinks> data_links;  // By SM.

  std::vector<GpuFault> faults;
  std::vector<GpuFault> warnings;
  std::vector<const KernelInfo*> warned_kernels;  // One for each warning.

  // For the dispatcher.
  std::vector<ClusterRun*> finished;
  std::vector<LaunchId> faulted;

  // For the detection of hangs.
  std::uint64_t instructions = 0;
  std::uint64_t signals = 0;  // Operations that the engine accepted and that may let another warp go on.
  Cycle last_signal = 0;
};

}  // namespace cbar
