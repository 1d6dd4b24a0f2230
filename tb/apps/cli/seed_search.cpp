#include "tb/apps/cli/seed_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/regress/child_process.h"

namespace cbar {
namespace {

using Hash = std::size_t;

// Empty if the run failed. Otherwise a byte, and then a hash of each buffer.
std::string outcome_of(const SeedTrial& trial, RunOptions& options, std::uint64_t seed, const Workload& workload) {
  options.gpu.seed = seed;
  options.quiet = true;
  options.outputs = {};
  try {
    if (!trial()) return "";
  } catch (const std::runtime_error&) {
    return "";  // The seed is run again, and then says what is wrong.
  }
  std::string outcome = "+";
  for (const LoadedBuffer& buffer : workload.buffers) {
    const std::string_view bytes(reinterpret_cast<const char*>(buffer.bytes.data()), buffer.bytes.size());
    const Hash hash = buffer.expected.empty() ? std::hash<std::string_view>{}(bytes) : 0;
    outcome.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  }
  return outcome;
}

std::string command_for(const RunOptions& options, std::uint64_t seed) {
  std::string command = shell_word(program_invocation_name) + (options.program.empty() ? " run" : " exec");
  for (const std::string& word : options.words) command += " " + shell_word(word);
  command += fmt::format(" --races --schedule random --seed {}{}", seed, options.program.empty() ? "" : " --");
  for (const std::string& word : options.program) command += " " + shell_word(word);
  return command;
}

}  // namespace

SeedReport search_seeds(RunOptions& options, const Workload& workload, const SeedTrial& trial,
                        const InterruptWatch& watch) {
  constexpr std::chrono::hours kNoTimeLimit{1'000'000};  // Hangs are found within the run.
  options.races = true;
  options.gpu.schedule = WarpSchedule::kRandom;
  SeedReport report{.first = options.gpu.seed, .count = options.seeds};
  std::deque<std::unique_ptr<ChildProcess>> children;  // Of the seeds after those that have passed, in order.
  std::string reference;
  while (report.passed < report.count && !watch.interrupted()) {
    std::vector<ChildProcess*> running;
    for (const auto& child : children) {
      if (child->state() == ChildProcess::State::kRunning) running.push_back(child.get());
    }
    const std::uint64_t begun = report.passed + children.size();
    if (!children.empty() && children.front()->state() != ChildProcess::State::kRunning) {
      const std::string outcome = children.front()->returned();
      if (report.passed == 0) reference = outcome;
      if (outcome.empty() || outcome != reference) {
        report.failed = report.first + report.passed;
        report.command = command_for(options, report.first + report.passed);
        const std::size_t at = std::ranges::mismatch(outcome, reference).in1 - outcome.begin();
        if (!outcome.empty()) report.other_bytes = workload.buffers[(at - 1) / sizeof(Hash)].spec.name;
        break;
      }
      children.pop_front();
      ++report.passed;
    } else if (begun < report.count && running.size() < options.jobs && children.size() < 4 * options.jobs) {
      const auto body = [&](ChildPulse& /*pulse*/) {
        return outcome_of(trial, options, report.first + begun, workload);
      };
      children.push_back(std::make_unique<ChildProcess>(body, kNoTimeLimit));
    } else {
      ChildProcess::watch(running);
    }
  }
  options.gpu.seed = report.failed.value_or(report.first);
  return report;
}

void add_seeds(RunReport& report, const SeedReport& seeds, const RunOptions& options) {
  report.seeds = seeds;
  if (!seeds.failed || report.status != RunStatus::kSuccess) return;
  report.status = RunStatus::kFault;
  if (seeds.other_bytes.empty()) {
    return report.faults.push_back(
        {.kind = "not_repeatable",
         .message = fmt::format("seed {} failed once, and then passed", report.seed),
         .cycle = report.cycles,
         .help = "look for files that the runs share, or for too little memory; try --jobs 1"});
  }
  const auto dumping = [&](std::uint64_t seed) {
    return command_for(options, seed) + " --dump " + shell_word(fmt::format("{}=seed{}.txt", seeds.other_bytes, seed));
  };
  report.faults.push_back({.kind = "schedule_dependent",
                           .message = fmt::format("{} has other bytes with seed {} than with seed {}",
                                                  seeds.other_bytes, report.seed, seeds.first),
                           .cycle = report.cycles,
                           .notes = {"there is no race, so it depends on the order of atomics or flags, or on a clock"},
                           .details = {"To compare the two:", "  " + dumping(seeds.first), "  " + dumping(report.seed)},
                           .help = "if small differences are right, give the buffer expected values and a tolerance",
                           .variable = seeds.other_bytes});
}

std::string summarize(const SeedReport& seeds, const RunReport& report) {
  if (!seeds.failed && seeds.passed < seeds.count) {
    return fmt::format("{} of {} had passed.\n", with_commas(seeds.passed), counted(seeds.count, "seed"));
  }
  if (!seeds.failed) {
    return fmt::format("{} gave no hang, no race and {}. The rest is of seed {}.\n\n",
                       counted(seeds.count, "random schedule"),
                       report.buffers.empty() ? "no failure" : "the same bytes", seeds.first);
  }
  std::string_view what = report.status == RunStatus::kSuccess ? "the program's exit status" : name(report.status);
  if (!report.faults.empty()) what = report.faults[0].kind;
  return fmt::format("Seed {} is the first to fail, with {}. To repeat it:\n  {}\n", *seeds.failed, what,
                     seeds.command);
}

}  // namespace cbar
