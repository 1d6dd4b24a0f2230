// `cbar exec`: runs a CUDA program, with its kernels on the barrier hardware, and reports on them.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <utility>

#include "tb/apps/cli/commands.h"
#include "tb/apps/cli/seed_search.h"
#include "tb/apps/cli/simulation.h"
#include "tb/env/files/input_error.h"
#include "tb/harness/runtime/device.h"
#include "tb/harness/runtime/host_program.h"
#include "tb/harness/runtime/refusal.h"

namespace cbar {
namespace {

// One run of a program, from its start to the written outputs.
class ProgramRun {
 public:
  ProgramRun(const RunOptions& options, const GpuConfig& config, const InterruptWatch& watch)
      : options_(options),
        watch_(watch),
        simulation_(options, config, watch, [this](std::string_view text) { printed_ += text; }),
        device_(simulation_.gpu(), {.program = std::filesystem::path(options.program[0]).filename(),
                                    .preemption = options.preemption.value_or(PreemptionKind::kBlock),
                                    .advance = [this] { return advance(); },
                                    .note = [this](std::string_view text) { note(text); }}),
        program_(options.program, device_.shared_file()) {
    if (RaceChecker* checker = simulation_.checker()) {
      checker->order_launches([this](LaunchId earlier, LaunchId later) { return device_.precedes(earlier, later); });
    }
  }

  ExitStatus run(const std::optional<SeedReport>& seeds = {}) {
    RunReport report = simulation_.run({}, [this] { return serve(); });
    int status = 0;
    unless_refused([&] { status = program_.finish(); });
    print(stdout, printed_);
    if (refusal_) {
      report.status = RunStatus::kFault;
      report.faults.push_back({.kind = "unsupported", .message = *refusal_, .cycle = report.cycles});
    }
    report.seeds = seeds;
    if (seeds && status == 0) add_seeds(report, *seeds, options_);
    simulation_.finish(report, stderr);
    if (refusal_) return ExitStatus::kBadInput;
    if (report.status != RunStatus::kSuccess) return exit_status(report.status);
    if (status != 0) note(fmt::format("the program ended with status {}", status));
    return static_cast<ExitStatus>(status);
  }

 private:
  // Kernels that the program has not waited for are run too.
  RunStatus serve() {
    const auto answer = [this](const cuda::Request& request, std::string data) {
      std::optional<cuda::Reply> reply = device_.serve(request, std::move(data));
      if (reply) reply->printed = std::exchange(printed_, {});
      return reply;
    };
    unless_refused([&] {
      while (!watch_.interrupted() && program_.serve(answer)) {
      }
      if (watch_.interrupted() && !end_) end_ = RunStatus::kInterrupted;
      device_.serve(cuda::Synchronize{}, {});
    });
    return end_.value_or(RunStatus::kSuccess);
  }

  bool advance() {
    const Gpu& gpu = simulation_.gpu();
    for (; simulation_.waves() != nullptr && marked_ < gpu.launch_count(); ++marked_) {
      simulation_.waves()->add_marker(gpu.now(), gpu.launch(LaunchId{marked_}).request.name);
    }
    if (!end_) end_ = simulation_.advance(&Gpu::advance);
    return !end_;
  }

  // What has been simulated is still reported.
  void unless_refused(const std::function<void()>& action) {
    try {
      action();
    } catch (const cuda::Unsupported& error) {
      refusal_ = error.what();
    } catch (const PtxError& error) {
      refusal_ = error.what();
    }
  }

  void note(std::string_view text) const {
    if (!options_.quiet) print(stderr, fmt::format("note: {}\n", text));
  }

  const RunOptions& options_;
  const InterruptWatch& watch_;
  std::string printed_;  // By kernels. It goes through the program, to keep its order with the program's own output.
  Simulation simulation_;
  cuda::Device device_;
  cuda::HostProgram program_;
  std::uint32_t marked_ = 0;
  std::optional<RunStatus> end_;
  std::optional<std::string> refusal_;
};

// Gives this process a position of its own in the standard input, so that it leaves the same bytes to the next run.
void reopen_input(off_t position) {
  if (std::freopen(nullptr, "r", stdin) == nullptr) throw InputError("cannot open the standard input again");
  lseek(STDIN_FILENO, position, SEEK_SET);
}

// What cannot be read twice is read by no run, or else the seeds would differ in more than their schedules.
SeedReport try_seeds(RunOptions& options, const GpuConfig& config, const InterruptWatch& watch) {
  const std::filesystem::file_status input = std::filesystem::status("/proc/self/fd/0");
  if (!is_regular_file(input) && std::freopen("/dev/null", "r", stdin) == nullptr) {
    throw InputError("cannot open /dev/null");
  }
  const off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
  const SeedTrial passes = [&] {
    reopen_input(position);
    return ProgramRun(options, config, watch).run() == ExitStatus::kSuccess;
  };
  SeedReport seeds = search_seeds(options, {}, passes, watch);
  if (seeds.failed && is_fifo(input)) {
    print(stderr, "note: with --seeds the program gets no input from a pipe; if it needs any, redirect a file\n");
  }
  return seeds;
}

ExitStatus run_program(RunOptions options) {
  if (options.program.empty()) throw InputError("name a program: cbar exec [OPTION]... -- PROGRAM [ARG]...");
  const Scenario scenario = scenario_for(options);
  for (const std::string& word : options.program) {
    options.input = word;
    check_outputs(options, scenario, {});
  }
  const InterruptWatch watch;
  std::optional<SeedReport> seeds;
  if (options.seeds != 0) seeds = try_seeds(options, scenario.config, watch);
  return ProgramRun(options, scenario.config, watch).run(seeds);
}

}  // namespace

ProgramCommand exec_command(std::vector<std::string> words) {
  const auto options = std::make_shared<RunOptions>();
  // The program says what is launched, and on which data.
  std::vector<OptionGroup> groups = run_option_groups(*options);
  groups.erase(groups.begin());
  groups.front() = {
      "Program",
      {{"PROGRAM", "", "The program and its arguments; put -- before it if any starts with a dash",
        [options](const std::string& word) { options->program.push_back(word); }, CommandOption::Times::kAny}}};
  return {.name = "exec",
          .summary = "Run a CUDA program, with no GPU, and its kernels on the barrier hardware",
          .footer =
              "Example:\n"
              "  nvcc -cudart shared -gencode arch=compute_90a,code=compute_90a -lineinfo gemm.cu -o gemm\n"
              "  cbar exec --races -- ./gemm --size 256\n\n"
              "The standard output is the program's. So is the exit status, unless cbar has one of its own:\n"
              "1 a kernel is at fault; 2 cbar cannot run it; 3 the model, the RTL and the reference\n"
              "disagree; 4 the cycle limit was reached; 130 interrupted.",
          .groups = std::move(groups),
          .run = [options, words = std::move(words)] {
            options->program.insert(options->program.end(), words.begin(), words.end());
            return run_program(*options);
          }};
}

}  // namespace cbar
