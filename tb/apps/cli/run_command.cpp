// `cbar run`: runs a kernel or a scenario, and reports on it.
#include <algorithm>

#include "tb/apps/cli/commands.h"
#include "tb/apps/cli/seed_search.h"
#include "tb/apps/cli/simulation.h"
#include "tb/env/files/files.h"

namespace cbar {
namespace {

// One run, from the checked inputs to the written outputs.
class KernelRun {
 public:
  // Every input is read, and every refusal made, before any output is opened.
  explicit KernelRun(const RunOptions& options) : options_(options) {
    const Scenario scenario = scenario_for(options);
    config_ = scenario.config;
    workload_ = load_workload(scenario, memory_);
    check_outputs(options, scenario, workload_);
    watch_.emplace();
  }

  ExitStatus run() {
    std::optional<SeedReport> seeds;
    if (options_.seeds != 0) {
      const SeedTrial passes = [this] { return simulate_workload().status == RunStatus::kSuccess; };
      seeds = search_seeds(options_, workload_, passes, *watch_);
    }
    RunReport report = simulate_workload();
    if (seeds) add_seeds(report, *seeds, options_);
    for (const BufferFile& dump : options_.dumps) write_dump(dump, report.status);
    simulation_->finish(report, text_stream());
    return exit_status(report.status);
  }

 private:
  RunReport simulate_workload() {
    simulation_.emplace(options_, config_, *watch_, [this](std::string_view text) { print(text_stream(), text); });
    return simulation_->run(workload_, std::move(memory_));
  }

  // JSON on the standard output has it to itself.
  std::FILE* text_stream() const { return options_.outputs.json == kStandardOutput ? stderr : stdout; }

  void write_dump(const BufferFile& dump, RunStatus status) {
    const LoadedBuffer& buffer =
        *std::ranges::find(workload_.buffers, dump.buffer, [](const LoadedBuffer& other) { return other.spec.name; });
    const std::optional<BufferContents>& initial = buffer.spec.initial;
    if (status != RunStatus::kSuccess && initial && !initial->file.empty() && same_file(initial->file, dump.path)) {
      return simulation_->outputs().list("Left as it was, because the run failed and it is also an input", dump.path);
    }
    simulation_->outputs().write("Buffer " + dump.buffer, dump.path,
                                 [&] { dump_buffer(buffer.spec.type, buffer.bytes, dump.path); });
  }

  RunOptions options_;
  GpuConfig config_;
  GlobalMemory memory_;  // Until the device has it.
  Workload workload_;
  std::optional<InterruptWatch> watch_;
  std::optional<Simulation> simulation_;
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
