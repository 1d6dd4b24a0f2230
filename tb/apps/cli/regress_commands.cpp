#include "tb/apps/cli/regress_commands.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "tb/apps/regress/child_process.h"
#include "tb/apps/regress/regression.h"
#include "tb/apps/support/interrupt.h"
#include "tb/apps/support/output_paths.h"
#include "tb/apps/support/wave_options.h"
#include "tb/env/coverage/coverage.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::uint64_t kMostSeeds = 100'000'000;
constexpr std::uint64_t kLongestSoak = 1'000'000;

struct RegressArguments {
  RegressOptions options;
  std::vector<std::string> merge;
  bool list_coverage = false;
};

// Shard 0 is shard N, so both ways of counting cover all seeds.
RegressShard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) throw InputError(fmt::format("'{}' is not I/N, such as 2/8", printable(text)));
  const std::uint64_t count = parse_count(text.substr(slash + 1), 1, kMostSeeds);
  const std::uint64_t number = parse_count(text.substr(0, slash), 0, count);
  return {number == 0 ? count : number, count};
}

CommandOption engine_option(EngineKind& engine) {
  return {"--engine", "ENGINE", "tlm, model, rtl (against the scoreboard alone), or lockstep (the default)",
          set_choice(engine)};
}

CommandOption timeout_option(unsigned& seconds) {
  return {"--timeout", "SECONDS", "An engine that takes this long for one cycle hangs (default 30)",
          set_number(seconds, 1)};
}

ExitStatus regress(const TestBench& bench, RegressArguments& arguments) {
  RegressOptions& options = arguments.options;
  options.program = program_invocation_name;
  if (arguments.list_coverage) {
    for (const std::string& point : coverage_points()) std::puts(point.c_str());
    return ExitStatus::kSuccess;
  }
  const bool merges = !arguments.merge.empty();
  if (merges && (options.plan.seeds != 0 || options.shard))
    throw InputError("--merge runs nothing, so it takes no --seeds or --shard");
  if (!merges && options.plan.seeds == 0) throw InputError("say how many seeds to run, as in --seeds 200");
  // Its folder may be one that the run has yet to make.
  if (std::filesystem::exists(options.junit)) check_output_paths({{"--junit", options.junit}}, {});

  const InterruptWatch watch;
  const RegressOutcome outcome = merges ? merge_regression(arguments.merge, options)
                                        : run_regression(bench, options, [&] { return watch.interrupted(); });
  if (outcome == RegressOutcome::kIncomplete)
    throw InputError("some shards are missing or unfinished; run them, and merge again");
  if (outcome == RegressOutcome::kInterrupted) return ExitStatus::kInterrupted;
  return outcome == RegressOutcome::kPassed ? ExitStatus::kSuccess : ExitStatus::kMismatch;
}

struct ReplayArguments {
  std::string path;
  Trial trial;
  unsigned timeout = RegressOptions{}.timeout;
};

ExitStatus replay(const TestBench& bench, const ReplayArguments& arguments) {
  Trial trial = arguments.trial;
  check_wave_options(trial.waves);
  std::vector<PathUse> outputs = wave_outputs(trial.waves);
  outputs.push_back({"--rtl-coverage", trial.rtl_coverage});
  check_output_paths(outputs, {{"the trace", arguments.path}});
  const Trace trace = open_trace(arguments.path, bench.top);
  trial.bench = &bench;
  trial.trace = &trace;
  trial.timeout = std::chrono::seconds(arguments.timeout);

  const TrialResult result = run_trial(trial);
  if (result.status == TrialStatus::kBadInput) throw InputError(result.message);
  if (result.status == TrialStatus::kPassed) {
    std::puts(fmt::format("passed on {} in {} cycles: {}", name(trial.engine), result.cycle, result.message).c_str());
  } else {
    std::fputs(fmt::format("error[{}]: {}\n", name(result.status), result.message).c_str(), stderr);
  }
  if (!trial.waves.path.empty()) std::puts(("waves: " + trial.waves.path).c_str());
  if (result.status == TrialStatus::kPassed) return ExitStatus::kSuccess;
  return result.status == TrialStatus::kUnmet ? ExitStatus::kFault : ExitStatus::kMismatch;
}

}  // namespace

ProgramCommand regress_command(const TestBench& bench) {
  const auto arguments = std::make_shared<RegressArguments>();
  RegressOptions& options = arguments->options;
  options.jobs = usable_cores();
  const OptionGroup run = {
      "Run",
      {{"--seeds", "N", "How many seeds to run", set_number(options.plan.seeds, 1, kMostSeeds)},
       {"--first-seed", "S", "The first of them (default 1)", set_number(options.plan.first_seed, 0, bit(63))},
       {"--soak", "N", "A seed ends with N operations for each SM under full load (default 2000)",
        set_number(options.plan.soak, 0, kLongestSoak)},
       {"--jobs", "J", "Seeds that run at once (default: one a core)", set_number(options.jobs, 1, kMostJobs)},
       engine_option(options.engine),
       timeout_option(options.timeout),
       {"--shrink", "N", "Shrink this many seeds of each cause of failure (default 1)",
        set_number(options.plan.shrink)}}};
  const OptionGroup shards = {"Shards",
                              {{"--shard", "I/N", "Run only every Nth seed, from the Ith on",
                                [&options](const std::string& text) { options.shard = parse_shard(text); }},
                               {"--merge", "DIR", "Run nothing, and report on the shards in DIR; may be repeated",
                                [&merge = arguments->merge](const std::string& folder) { merge.push_back(folder); },
                                CommandOption::Times::kAny}}};
  const OptionGroup output = {
      "Output",
      {{"--out", "DIR", "For the reports, traces and waves (default regress-out)", set_text(options.out)},
       {"--junit", "FILE", "Where JUnit XML goes (default DIR/junit.xml)", set_text(options.junit)},
       {"--rtl-coverage", "DIR", "For Verilator's counts, from a build with CBAR_RTL_COVERAGE",
        set_text(options.rtl_coverage)},
       {"--list-coverage", "", "Print the names of the functional coverage points",
        set_switch(arguments->list_coverage)}}};
  return {.name = "regress",
          .summary = "Run random stimulus against the assembled RTL, the model and the scoreboard",
          .footer =
              "The same command continues a run that was interrupted.\n"
              "Exit status: 0 all seeds pass; 2 bad input or a missing shard; 3 a seed fails; 130 interrupted.",
          .groups = {run, shards, output},
          .run = [bench, arguments] { return regress(bench, *arguments); }};
}

ProgramCommand replay_command(const TestBench& bench) {
  const auto arguments = std::make_shared<ReplayArguments>();
  const OptionGroup run = {
      "Run",
      {{"TRACE", "", "Recorded, shrunk or written by hand", set_text(arguments->path), CommandOption::Times::kOnce},
       engine_option(arguments->trial.engine),
       timeout_option(arguments->timeout),
       {"--rtl-coverage", "FILE", "For Verilator's counts, from a build with CBAR_RTL_COVERAGE",
        set_text(arguments->trial.rtl_coverage)}}};
  return {.name = "replay",
          .summary = "Drive a trace into the barrier hardware",
          .footer =
              "Exit status: 0 passed; 1 an expectation is not met, or a fault is not expected; 2 bad input;\n"
              "3 the model, the RTL and the reference disagree, or an assertion fired.",
          .groups = {run, wave_options(arguments->trial.waves)},
          .run = [bench, arguments] { return replay(bench, *arguments); }};
}

}  // namespace cbar
