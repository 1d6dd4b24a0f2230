// What `cbar run` and `cbar exec` share: an engine with a device on it, all that watches them, and the outputs.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>

#include "tb/apps/cli/progress.h"
#include "tb/apps/cli/run_options.h"
#include "tb/apps/report/recorders.h"
#include "tb/apps/report/run_report.h"
#include "tb/apps/support/interrupt.h"
#include "tb/harness/races/race_checker.h"

namespace cbar {

void print(std::FILE* stream, std::string_view text);

// A process can have only one.
class Simulation {
 public:
  // Opens the outputs. `printed` receives what kernels print.
  Simulation(const RunOptions& options, const GpuConfig& config, const InterruptWatch& watch,
             std::function<void(std::string_view)> printed);

  Gpu& gpu() { return *gpu_; }
  RaceChecker* checker() { return checker_.get(); }
  Waves* waves() { return recorders_.waves(); }
  OutputWriter& outputs() { return outputs_; }

  // Runs all launches to their end. `memory` holds the workload's buffers.
  RunReport run(const Workload& workload, GlobalMemory memory);

  // Calls `body`, which lets time pass by calling `advance`.
  RunReport run(const Workload& workload, const std::function<RunStatus()>& body);

  // Lets a slice of time pass by Gpu::run or Gpu::advance. Gives a status if there is no going on.
  std::optional<RunStatus> advance(GpuStop (Gpu::*step)(Cycle));

  // Prints the report, with its summary on `stream`, and writes the outputs. Throws InputError if any has failed.
  void finish(const RunReport& report, std::FILE* stream);

 private:
  const RunOptions& options_;
  const InterruptWatch& watch_;
  ProgressLine progress_;
  Recorders recorders_;
  std::unique_ptr<Engine> engine_;
  WaitProfile profile_;
  std::unique_ptr<Gpu> gpu_;
  std::unique_ptr<RaceChecker> checker_;
  OutputWriter outputs_;
};

}  // namespace cbar
