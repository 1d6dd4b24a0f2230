#include "tb/apps/cli/simulation.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "sc_models/ports/simulate.h"
#include "tb/apps/cli/seed_search.h"
#include "tb/apps/diagnosis/races.h"
#include "tb/apps/report/fault_view.h"
#include "tb/apps/report/json_report.h"
#include "tb/apps/report/summary.h"
#include "tb/env/rtl/rtl_engine.h"

namespace cbar {
namespace {

// Between looks at Ctrl-C and the progress line.
constexpr Cycle kSliceCycles = 1024;

void print_diagnostics(const RunReport& report) {
  const bool colour = isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  std::fflush(stdout);
  for (const Diagnostic& warning : report.warnings) print(stderr, render(warning, "warning", colour) + '\n');
  for (const Diagnostic& fault : report.faults) print(stderr, render(fault, "error", colour) + '\n');
}

// The RTL's largest block is fixed when it is built, and a lower limit is the dispatcher's to keep. Every engine gets
// the same sizes, so that they agree on which counts are faults.
HardwareSizes engine_sizes(const GpuConfig& config) {
  HardwareSizes sizes = hardware_sizes(config);
  sizes.block_warps = std::max(sizes.block_warps, built_rtl_sizes(false).block_warps);
  sizes.warps = std::max(sizes.warps, sizes.block_warps);
  sizes.options.snapshots = built_rtl_sizes(false).options.snapshots;  // Kernels take none.
  return sizes;
}

}  // namespace

void print(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

Simulation::Simulation(const RunOptions& options, const GpuConfig& config, const InterruptWatch& watch,
                       std::function<void(std::string_view)> printed)
    : options_(options), watch_(watch), progress_(!options.quiet), recorders_(options.outputs) {
  engine_ = recorders_.make_recorded_engine(
      {.kind = options.engine, .sizes = engine_sizes(config), .seed = options.gpu.seed}, false);
  GpuOptions gpu_options = options.gpu;
  gpu_options.loosely_timed = options.engine == EngineKind::kTlm;
  gpu_options.print = [this, printed = std::move(printed)](std::string_view text) {
    progress_.erase();
    printed(text);
  };
  gpu_ = std::make_unique<Gpu>(*engine_, config, gpu_options);

  if (options.races) checker_ = std::make_unique<RaceChecker>(*gpu_);
  if (!options.quiet || !options.outputs.json.empty()) gpu_->add_observer(profile_);
  recorders_.watch(*gpu_);
}

RunReport Simulation::run(const Workload& workload, GlobalMemory memory) {
  gpu_->memory() = std::move(memory);
  for (const LaunchRequest& request : workload.requests) gpu_->submit(request);
  return run(workload, [this] {
    std::optional<RunStatus> end;
    while (!end) end = advance(&Gpu::run);
    return *end;
  });
}

RunReport Simulation::run(const Workload& workload, const std::function<RunStatus()>& body) {
  RunEnd end;
  try {
    simulate([&] { end.status = body(); });
  } catch (const CheckFailure& failure) {
    end = {RunStatus::kMismatch, failure.what(), engine_->now()};
  }
  progress_.erase();
  if (checker_) end.races = diagnose_races(*checker_);

  RunReport report = make_report(*gpu_, workload, end, options_.gpu.strict);
  report.engine = options_.engine;
  report.seed = options_.gpu.seed;
  report.sites = profile_.sites();
  return report;
}

std::optional<RunStatus> Simulation::advance(GpuStop (Gpu::*step)(Cycle)) {
  if (gpu_->now() >= options_.max_cycles) return RunStatus::kCycleLimit;
  // A long sleep is one slice.
  const Cycle next = gpu_->next_activity();
  const Cycle from = next == kNever ? gpu_->now() : std::max(next, gpu_->now());
  const GpuStop stop = (*gpu_.*step)(std::min(from + kSliceCycles, options_.max_cycles));
  if (stop == GpuStop::kIdle) return RunStatus::kSuccess;
  if (stop == GpuStop::kFault || stop == GpuStop::kDeadlock) return RunStatus::kFault;
  if (watch_.interrupted()) return RunStatus::kInterrupted;
  if (stop == GpuStop::kTimeUp) progress_.update(*gpu_);
  if (stop == GpuStop::kLaunchChanged) progress_.erase();
  return std::nullopt;
}

void Simulation::finish(const RunReport& report, std::FILE* stream) {
  print_diagnostics(report);
  if (report.seeds && (report.seeds->failed || !options_.quiet)) {
    print(report.seeds->failed ? stderr : stream, summarize(*report.seeds, report));
  }
  outputs_.write_report(options_.outputs.json, [&] { return report_as_json(report); });
  recorders_.finish(outputs_, report.cycles, [&](Waves& waves) { mark_faults(waves, *gpu_, report.faults); });
  if (!options_.quiet) print(stream, summarize(report) + outputs_.listing());
  outputs_.finish();
}

}  // namespace cbar
