// What a run came to, as plain data for the summary and the JSON report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/apps/input/workload.h"
#include "tb/apps/report/wait_profile.h"
#include "tb/apps/support/exit_status.h"
#include "tb/env/engines/engines.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

enum class RunStatus : std::uint8_t { kSuccess, kFault, kMismatch, kCycleLimit, kInterrupted };

template <>
inline constexpr std::array kNames<RunStatus> = {"success", "fault", "mismatch", "cycle_limit", "interrupted"};

ExitStatus exit_status(RunStatus status);

struct LaunchReport {
  const LaunchRun* run = nullptr;
  std::optional<Cycle> deadline;  // The cycle by which it has to end.
  bool late = false;
};

struct BufferReport {
  const LoadedBuffer* buffer = nullptr;
  std::optional<bool> as_expected;  // Empty if nothing is expected, or the run did not finish.
};

// A search of random schedules.
struct SeedReport {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t passed = 0;
  std::optional<std::uint64_t> failed;  // The first seed that did.
  std::string other_bytes;              // The buffer, if it only gave those.
  std::string command;                  // That repeats it.
};

// Refers to the device and the workload, which have to outlive it.
struct RunReport {
  RunStatus status = RunStatus::kSuccess;
  EngineKind engine{};
  std::uint64_t seed = 0;
  Cycle cycles = 0;
  LaunchStatistics totals;
  std::vector<LaunchReport> launches;
  std::vector<BufferReport> buffers;
  std::vector<BarrierSite> sites;
  std::vector<Diagnostic> faults;
  std::vector<Diagnostic> warnings;
  std::optional<SeedReport> seeds;
};

// How the simulation stopped.
struct RunEnd {
  RunStatus status = RunStatus::kSuccess;
  std::string mismatch;
  Cycle mismatch_cycle = 0;  // The engine's, which may be ahead of the device's.
  std::vector<Diagnostic> races;
};

// Judges expected outputs and deadlines, so a run that ended with kSuccess may be reported as a fault.
RunReport make_report(const Gpu& gpu, const Workload& workload, const RunEnd& end, bool strict);

}  // namespace cbar
