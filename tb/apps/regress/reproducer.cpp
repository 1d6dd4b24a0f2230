#include "tb/apps/regress/reproducer.h"

#include <fmt/core.h>

#include "tb/apps/regress/shrink.h"
#include "tb/env/files/files.h"

namespace cbar {
namespace {

constexpr unsigned kTries = 500;

// Each try that still hangs costs the time that it takes to be sure of that.
constexpr unsigned kTriesOfAHang = 40;
constexpr ChildProcess::Duration kTimeoutWithAHang{1};

std::string as_comment(std::string_view text) {
  std::string comment = "# ";
  for (const char letter : text) comment += letter == '\n' ? "\n# " : std::string(1, letter);
  return comment + '\n';
}

Reproducer reproduce(Trial trial, const TrialResult& failure, const std::string& stem) {
  const std::string path = stem + ".trace";
  const auto repeats = [&](const TrialResult& result) {
    return result.status == failure.status && failure_cause(result) == failure_cause(failure);
  };
  trial.record = path;
  const TrialResult recorded = run_trial(trial);
  if (recorded.status == TrialStatus::kBadInput) return {.note = recorded.message};
  if (!repeats(recorded)) return {.note = "the seed did not fail in this way when it was run again"};
  trial.record.clear();

  Trace trace = read_trace(path, trial.bench->top);
  // Hardware that is wrong straight after its reset has been given nothing else.
  const std::vector<TraceLine> only_reset = {{.verb = TraceVerb::kReset}};
  if (trace.lines.empty()) trace.lines = only_reset;
  Reproducer reproducer{.recorded_lines = trace.lines.size()};
  Trial replay = trial;
  const bool hangs = failure.status == TrialStatus::kHung;
  if (hangs) replay.timeout = std::min(replay.timeout, kTimeoutWithAHang);
  const auto still_fails = [&](const Trace& candidate) {
    replay.trace = &candidate;
    return repeats(run_trial(replay));
  };
  if (!still_fails(trace))
    return {.note = fmt::format("only the seed shows this, and not its trace {}.trace", reproducer_stem(trial.seed))};
  trace = shrink_trace(std::move(trace), still_fails, hangs ? kTriesOfAHang : kTries);
  if (trace.lines.empty()) trace.lines = only_reset;
  reproducer.lines = trace.lines.size();

  trial.trace = &trace;
  trial.waves.path = stem + ".vcd";
  TrialResult shown = run_trial(trial);
  if (shown.status == TrialStatus::kBadInput) reproducer.note = "no waves: " + std::exchange(shown, failure).message;
  OutputFile file(path);
  file.write(as_comment(
      fmt::format("Shrunk from seed {}. With --engine {}:\n{}", trial.seed, name(trial.engine), shown.message)));
  file.write(format_trace(trace));
  file.commit();
  return reproducer;
}

}  // namespace

std::string reproducer_stem(std::uint64_t seed) { return fmt::format("seed-{}", seed); }

Reproducer make_reproducer(const Trial& seed_trial, const TrialResult& failure, const std::string& folder) {
  try {
    return reproduce(seed_trial, failure, folder + '/' + reproducer_stem(failure.seed));
  } catch (const std::runtime_error& error) {
    return {.note = error.what()};
  }
}

}  // namespace cbar
