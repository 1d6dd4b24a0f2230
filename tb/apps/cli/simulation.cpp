#include "tb/apps/cli/simulation.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "sc_models/ports/simulate.h"
#include "tb/apps/cli/seed_search.h"
#include "tb/apps/diagnosis/races.h"
#include "tb/apps/report/fault_view.h"
#include "tb/apps/report/json_report.h"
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
    : options_(options), watch_(watch), progress_(!options.quiet) {
  if (!options.waves.path.empty()) waves_ = std::make_unique<Waves>(options.waves);
  const std::uint64_t seed = options.gpu.seed;
  engine_ = make_engine({.kind = options.engine, .sizes = engine_sizes(config), .seed = seed, .waves = waves_.get()});
  if (!options.record.empty()) {
    std::unique_ptr<RecordingEngine> recorder = with_recorder(std::move(engine_), options.record, {.seed = seed});
    recorder_ = recorder.get();
    engine_ = std::move(recorder);
  }

  GpuOptions gpu_options = options.gpu;
  gpu_options.loosely_timed = options.engine == EngineKind::kTlm;
  gpu_options.print = [this, printed = std::move(printed)](std::string_view text) {
    progress_.erase();
    printed(text);
  };
  gpu_ = std::make_unique<Gpu>(*engine_, config, gpu_options);

  if (options.races) checker_ = std::make_unique<RaceChecker>(*gpu_);
  if (!options.quiet || !options.json.empty()) gpu_->add_observer(profile_);
  if (!options.timeline.empty()) gpu_->add_observer(*(timeline_ = std::make_unique<Timeline>(options.timeline)));
  if (waves_) gpu_->add_observer(*(labels_ = std::make_unique<WaveLabels>(*waves_)));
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

void Simulation::write_output(const std::string& what, const std::string& path, const std::function<void()>& write) {
  if (outputs_.write(path, write)) list_output({what, path});
}

void Simulation::finish(const RunReport& report, std::FILE* stream) {
  print_diagnostics(report);
  if (report.seeds && (report.seeds->failed || !options_.quiet)) {
    print(report.seeds->failed ? stderr : stream, summarize(*report.seeds, report));
  }
  if (outputs_.write_report(options_.json, [&] { return report_as_json(report); }))
    list_output({"Report", options_.json});
  write_output("Timeline", options_.timeline, [&] { timeline_->finish(report.cycles); });
  write_output("Trace", options_.record, [&] { recorder_->finish(); });
  write_output("Waveform", options_.waves.path, [&] {
    if (!report.faults.empty()) open_on_fault(*waves_, *gpu_, report.faults.front());
    for (const Diagnostic& fault : report.faults) {
      if (fault.earlier) waves_->add_marker(fault.earlier->cycle, fault.kind + ": earlier, " + fault.earlier->what);
      if (&fault != &report.faults.front()) waves_->add_marker(fault.cycle, fault.kind);
    }
    waves_->close();
  });
  if (!options_.quiet) print(stream, summarize(report, written_));
  outputs_.finish();
}

}  // namespace cbar
