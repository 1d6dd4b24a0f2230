// Runs kernels on an engine: a dispatcher, the SMs' warp schedulers, and memory. It holds no barrier logic.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sc_models/ports/engine.h"
#include "tb/harness/gpu/observer.h"

namespace cbar {

// Which ready warp a scheduler issues. kRandom also varies the latency of memory and copies.
enum class WarpSchedule : std::uint8_t { kRoundRobin, kOldest, kRandom };

struct GpuOptions {
  WarpSchedule schedule = WarpSchedule::kRoundRobin;
  std::uint64_t seed = 1;
  Cycle preempt_every = 0;                 // Move a cluster about this many running cycles apart; zero for never.
  bool loosely_timed = false;              // For the tlm engine: warps run many instructions at a go, at a cycle each.
  bool strict = false;                     // Warnings are faults.
  bool detect_hangs = true;                // Turn it off if something outside, such as firmware, may end a hang.
  std::uint64_t poll_limit = 100'000'000;  // Warp instructions of unproved polling before a deadlock is presumed.
  std::function<void(std::string_view)> print;  // Receives printf output.
};

// Why time has stopped.
enum class GpuStop : std::uint8_t {
  kTimeUp,
  kFault,          // faults() has a new entry. Only its launch has stopped, and nothing has been cleared away.
  kDeadlock,       // The last of faults() is the deadlock. No cluster is in the middle of a move.
  kIdle,           // Every launch has ended (run), or nothing more happens unless the caller acts (`until` is kNever).
  kLaunchChanged,  // advance only: a launch has ended or has become suspended.
  kInterrupt,      // advance only: the engine's interrupt output has changed.
};

// One device, or GpuConfig::devices of them that share global memory and a clock.
class Gpu {
 public:
  // The engine has hardware_sizes(config), or more warps and slots. Throws ConfigError.
  Gpu(Engine& engine, const GpuConfig& config, GpuOptions options = {});
  ~Gpu();

  const GpuConfig& config() const;
  GlobalMemory& memory();
  const GlobalMemory& memory() const;
  void add_observer(GpuObserver& observer);
  void watch_instructions(InstructionObserver& observer);  // One at most.

  // These take effect as time goes on. All but submit return false, and do nothing, if the launch's state forbids it.
  LaunchId submit(LaunchRequest request);  // Throws LaunchError.
  bool preempt(LaunchId launch);           // Saves its clusters, and keeps it off the device.
  bool resume(LaunchId launch);
  bool kill(LaunchId launch);  // Aborts its clusters.

  // For firmware, which commands the barrier units through the registers. `hold` stops a launch's resident clusters
  // and leaves their slots to the caller. `release` wants all blocks of each held cluster either started, and then it
  // runs on, or free, and then it counts as saved: it will be placed again, and held for the caller to restore.
  bool hold(LaunchId launch);
  bool release(LaunchId launch);
  bool is_held(LaunchId launch) const;

  // Call these from a SystemC thread. The first call resets the engine. They pass on its CheckFailure.
  GpuStop run(Cycle until = kNever);  // Until every launch has ended, or a fault or a deadlock.
  GpuStop advance(Cycle until);       // Until any reason to stop. Time passes even if there is nothing to run.
  GpuStop tick(const std::optional<ApbRequest>& bus);  // One cycle, with this on the engine's register bus.

  // For a caller that has turned detect_hangs off, to call between advances for as long as nothing else could end a
  // hang: the deadlock of warps that poll for ever, once that is evident. It records nothing.
  std::optional<GpuFault> look_for_hang();

  Cycle now() const;
  Cycle next_activity() const;  // Nothing happens before this cycle; kNever if nothing will.

  std::uint32_t launch_count() const;
  const LaunchRun& launch(LaunchId launch) const;
  std::span<const GpuFault> faults() const;
  std::span<const GpuFault> warnings() const;  // One for each kind and instruction.

  // The clusters that are resident or saved, by launch and number. Valid until time goes on.
  std::vector<const ClusterRun*> clusters() const;

  // From the engine or, if the block's cluster is saved, from its context.
  BlockState barrier_state(const BlockRun& block) const;

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
};

}  // namespace cbar
