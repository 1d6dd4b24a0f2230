// The launch queue as firmware sees it: registers over the harness's dispatcher.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sc_models/registers/register_file.h"
#include "sc_models/registers/register_map.h"
#include "tb/apps/cosim/job_watchdog.h"
#include "tb/apps/cosim/observer.h"
#include "tb/apps/cosim/outcome.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// The memory from an address to the end of its region; empty if there is none.
using MemoryReader = std::function<std::span<const std::uint8_t>(std::uint64_t address)>;

class DispatcherRegisters {
 public:
  CosimObservers observers;

  DispatcherRegisters(Gpu& gpu, std::vector<PtxModule> modules, MemoryReader memory);

  std::optional<std::uint32_t> read(std::uint32_t offset);
  bool write(std::uint32_t offset, std::uint32_t value);
  bool interrupt() const;

  // Follows the launches' states, and interrupts for those that have changed.
  void refresh();

  // The launch that a write would release, if any.
  std::optional<LaunchId> releases(std::uint32_t offset, std::uint32_t value) const;

  // The cycle of the job watchdog's next look; kNever while it is off.
  Cycle next_look() const { return next_look_; }
  bool expects_bark() const;

  const std::vector<JobRecord>& records() const { return records_; }

 private:
  using Map = DispatcherMap;
  static constexpr unsigned kJobs = 1U << Map::kCommandJob.width;

  struct Job {
    std::size_t record = 0;
    std::optional<LaunchId> launch;  // While the job is in use.
    Cycle start = 0;
  };

  bool command(unsigned job, Map::CommandAction action);
  void launch(unsigned job);
  void set_state(unsigned job, Map::JobState state);
  void show_clusters();
  void show_held_block();
  void watch();
  std::optional<LaunchId> watched(unsigned job) const;
  LaunchRequest request(const std::string& kernel);
  const KernelProgram& program(const std::string& kernel);
  std::string kernel_name() const;
  std::vector<std::uint8_t> parameters(const KernelInfo& kernel) const;
  std::span<const std::uint8_t> fetch(std::uint64_t address, std::size_t bytes, std::string_view what) const;
  Dim3 shape(RegisterField array) const;

  Gpu& gpu_;
  std::vector<PtxModule> modules_;
  MemoryReader memory_;
  RegisterFile file_{Map::kRegisters};
  std::map<std::string, KernelProgram> programs_;
  std::array<Job, kJobs> jobs_;
  std::vector<JobRecord> records_;
  JobWatchdog watchdog_;
  Cycle next_look_ = kNever;
};

}  // namespace cbar
