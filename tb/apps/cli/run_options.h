// What the command line of `cbar run` says.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tb/apps/input/workload.h"
#include "tb/apps/support/command_line.h"
#include "tb/apps/support/output_paths.h"
#include "tb/env/engines/engines.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// NAME=FILE
struct BufferFile {
  std::string buffer;
  std::string path;
};

struct RunOptions {
  std::string input;
  std::vector<std::function<void(LaunchSpec&)>> launch_changes;
  std::vector<std::string> arguments;
  std::vector<BufferSpec> buffers;
  std::vector<BufferFile> expected;
  std::vector<BufferFile> dumps;

  std::string config;
  std::vector<std::string> settings;
  std::optional<PreemptionKind> preemption;
  EngineKind engine = EngineKind::kLockstep;
  GpuOptions gpu;
  Cycle max_cycles = kNever;
  bool races = false;
  std::uint64_t seeds = 0;
  unsigned jobs = 0;
  bool ordered_schedule = false;     // It was asked for.
  std::vector<std::string> words;    // Of the command line, as far as they say what is simulated.
  std::vector<std::string> program;  // Of cbar exec, with its arguments.

  bool quiet = false;
  OutputOptions outputs;
};

// The table that fills `options`.
std::vector<OptionGroup> run_option_groups(RunOptions& options);

// Its groups that say what is simulated.
std::vector<OptionGroup> launch_option_groups(RunOptions& options);

// The scenario file or the kernel's launch, with the options' changes. Throws InputError or ConfigError.
Scenario scenario_for(const RunOptions& options);

// Refuses an output that cannot be written, or that would overwrite an input or another output.
void check_outputs(const RunOptions& options, const Scenario& scenario, const Workload& workload,
                   const std::vector<PathUse>& more = {});

}  // namespace cbar
