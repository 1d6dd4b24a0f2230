// What the command line of `cbar run` says.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sc_models/gpu/gpu.h"
#include "tb/engines/engines.h"
#include "tb/input/workload.h"
#include "tb/support/command_line.h"
#include "tb/waves/waves.h"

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

  bool quiet = false;
  std::string json;
  std::string timeline;
  std::string record;
  WaveOptions waves;
};

// The table that fills `options`.
std::vector<OptionGroup> run_option_groups(RunOptions& options);

// The scenario file or the kernel's launch, with the options' changes. Throws InputError or ConfigError.
Scenario scenario_for(const RunOptions& options);

// Refuses an output that cannot be written, or that would overwrite an input or another output.
void check_outputs(const RunOptions& options, const Scenario& scenario, const Workload& workload);

}  // namespace cbar
