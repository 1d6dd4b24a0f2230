#include "tb/apps/cli/run_command.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "sc_models/ports/simulate.h"
#include "tb/apps/cli/progress.h"
#include "tb/apps/cli/run_options.h"
#include "tb/apps/report/fault_view.h"
#include "tb/apps/cli/seed_search.h"
#include "tb/apps/diagnosis/races.h"
#include "tb/apps/report/json_report.h"
#include "tb/apps/report/summary.h"
#include "tb/apps/report/timeline.h"
#include "tb/apps/report/wave_labels.h"
#include "tb/apps/support/interrupt.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/rtl/rtl_engine.h"
#include "tb/env/trace/recorder.h"

namespace cbar {
namespace {

// Between looks at Ctrl-C and the progress line.
constexpr Cycle kSliceCycles = 1024;

void print(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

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
  return sizes;
}

// One run, from the checked inputs to the written outputs.
class KernelRun {
 public:
  // Every input is read, and every refusal made, before any output is opened.
  explicit KernelRun(const RunOptions& options) : options_(options), progress_(!options.quiet) {
    const Scenario scenario = scenario_for(options);
    config_ = scenario.config;
    workload_ = load_workload(scenario, memory_);
    check_outputs(options, scenario, workload_);
    watch_ = std::make_unique<InterruptWatch>();
  }

  ExitStatus run() {
    std::optional<SeedReport> seeds;
    if (options_.seeds != 0) {
      options_.races = true;
      options_.gpu.schedule = WarpSchedule::kRandom;
      seeds = search_seeds(options_, workload_, [this](std::uint64_t seed) { return passes(seed); }, *watch_);
      options_.gpu.seed = seeds->failed.value_or(seeds->first);
    }
    RunReport report = simulate_workload();
    report.engine = options_.engine;
    report.seed = options_.gpu.seed;
    report.sites = profile_.sites();
    if (seeds) add_seeds(report, *seeds, options_);
    print_diagnostics(report);
    if (seeds && (seeds->failed || !options_.quiet)) print(seeds->failed ? stderr : text_stream(), summarize(*seeds, report));
    write_outputs(report);
    if (!options_.quiet) print(text_stream(), summarize(report, written_));
    if (!write_errors_.empty()) throw InputError(write_errors_);
    return exit_status(report.status);
  }

 private:
  RunReport simulate_workload() {
    make_hardware(config_);
    gpu_->memory() = std::move(memory_);
    for (const LaunchRequest& request : workload_.requests) gpu_->submit(request);
    add_observers();

    RunEnd end;
    try {
      simulate([&] { end.status = run_to_end(); });
    } catch (const CheckFailure& failure) {
      end = {RunStatus::kMismatch, failure.what(), engine_->now()};
    }
    progress_.erase();
    if (checker_) end.races = diagnose_races(*checker_);
    return make_report(*gpu_, workload_, end, options_.gpu.strict);
  }

  // Runs in a process of its own, and writes no file.
  bool passes(std::uint64_t seed) {
    options_.gpu.seed = seed;
    options_.quiet = true;
    options_.json = options_.timeline = options_.record = options_.waves.path = "";
    return simulate_workload().status == RunStatus::kSuccess;
  }

  // JSON on the standard output has it to itself.
  std::FILE* text_stream() const { return options_.json == "-" ? stderr : stdout; }

  void make_hardware(const GpuConfig& config) {
    if (!options_.waves.path.empty()) waves_ = std::make_unique<Waves>(options_.waves);
    const std::uint64_t seed = options_.gpu.seed;
    engine_ =
        make_engine({.kind = options_.engine, .sizes = engine_sizes(config), .seed = seed, .waves = waves_.get()});
    if (!options_.record.empty()) {
      std::unique_ptr<RecordingEngine> recorder = with_recorder(std::move(engine_), options_.record, {.seed = seed});
      recorder_ = recorder.get();
      engine_ = std::move(recorder);
    }

    GpuOptions gpu_options = options_.gpu;
    gpu_options.loosely_timed = options_.engine == EngineKind::kTlm;
    gpu_options.print = [this](std::string_view text) {
      progress_.erase();
      print(text_stream(), text);
    };
    gpu_ = std::make_unique<Gpu>(*engine_, config, gpu_options);
  }

  void add_observers() {
    if (options_.races) checker_ = std::make_unique<RaceChecker>(*gpu_);
    if (!options_.quiet || !options_.json.empty()) gpu_->add_observer(profile_);
    if (!options_.timeline.empty()) gpu_->add_observer(*(timeline_ = std::make_unique<Timeline>(options_.timeline)));
    if (waves_) gpu_->add_observer(*(labels_ = std::make_unique<WaveLabels>(*waves_)));
  }

  RunStatus run_to_end() {
    while (gpu_->now() < options_.max_cycles) {
      // A long sleep is one slice.
      const Cycle next = gpu_->next_activity();
      const Cycle from = next == kNever ? gpu_->now() : std::max(next, gpu_->now());
      const GpuStop stop = gpu_->run(std::min(from + kSliceCycles, options_.max_cycles));
      if (stop != GpuStop::kTimeUp) return stop == GpuStop::kIdle ? RunStatus::kSuccess : RunStatus::kFault;
      if (watch_->interrupted()) return RunStatus::kInterrupted;
      progress_.update(*gpu_);
    }
    return RunStatus::kCycleLimit;
  }

  // One output that fails does not cost the others.
  template <class Write>
  void write_output(const std::string& what, const std::string& path, Write write) {
    if (path.empty()) return;
    try {
      write();
      if (path != "-") written_.push_back({what, path});
    } catch (const std::runtime_error& error) {
      write_errors_ += (write_errors_.empty() ? "" : "; ") + std::string(error.what());
    }
  }

  void write_outputs(const RunReport& report) {
    for (const BufferFile& dump : options_.dumps) write_dump(dump, report.status);
    write_output("Report", options_.json, [&] {
      if (options_.json == "-") return print(stdout, report_as_json(report));
      OutputFile file(options_.json);
      file.write(report_as_json(report));
      file.commit();
    });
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
  }

  void write_dump(const BufferFile& dump, RunStatus status) {
    const LoadedBuffer& buffer =
        *std::find_if(workload_.buffers.begin(), workload_.buffers.end(),
                      [&](const LoadedBuffer& other) { return other.spec.name == dump.buffer; });
    const std::optional<BufferContents>& initial = buffer.spec.initial;
    if (status != RunStatus::kSuccess && initial && !initial->file.empty() && same_file(initial->file, dump.path)) {
      written_.push_back({"Left as it was, because the run failed and it is also an input", dump.path});
      return;
    }
    write_output("Buffer " + dump.buffer, dump.path, [&] { dump_buffer(buffer.spec.type, buffer.bytes, dump.path); });
  }

  RunOptions options_;
  ProgressLine progress_;
  GpuConfig config_;
  GlobalMemory memory_;  // Until the device has it.
  Workload workload_;
  std::unique_ptr<InterruptWatch> watch_;
  std::unique_ptr<Waves> waves_;
  std::unique_ptr<Engine> engine_;
  RecordingEngine* recorder_ = nullptr;
  WaitProfile profile_;
  std::unique_ptr<Timeline> timeline_;
  std::unique_ptr<WaveLabels> labels_;
  std::unique_ptr<Gpu> gpu_;
  std::unique_ptr<RaceChecker> checker_;
  std::vector<WrittenFile> written_;
  std::string write_errors_;
};

}  // namespace

ProgramCommand run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {.name = "run",
          .summary = "Run a CUDA kernel, or a scenario of several, on the barrier hardware",
          .footer =
              "Examples:\n"
              "  cbar run examples/cluster_exchange.toml --vcd waves/exchange.vcd\n"
              "  cbar run sum.ptx --grid 8 --block 256 --cluster 4 --buffer in:f32:2048:in.txt \\\n"
              "      --buffer out:f32:1 --arg out --arg in --arg 2048 --dump out=out.txt\n\n"
              "Exit status: 0 success; 1 the kernel is at fault; 2 bad input; 3 the model, the RTL\n"
              "and the reference disagree; 4 the cycle limit was reached; 130 interrupted.",
          .groups = run_option_groups(*options),
          .run = [options] { return KernelRun(*options).run(); }};
}

}  // namespace cbar
