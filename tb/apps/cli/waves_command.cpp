// `cbar waves`: questions to a waveform, and the recovery of one whose run was killed.
#include <fmt/core.h>

#include <memory>

#include "tb/apps/cli/commands.h"
#include "tb/apps/report/wave_queries.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/waves.h"

namespace cbar {
namespace {

struct WavesArguments {
  std::string path;
  Cycle at = kNever;
  std::string history;
  std::string other;
  bool recover = false;
  WaveQuery query;
};

void check(const WavesArguments& arguments) {
  const int over_time = int{!arguments.history.empty()} + int{!arguments.other.empty()};
  if (over_time + int{arguments.at != kNever} + int{arguments.recover} > 1) {
    throw InputError("give only one of --at, --history, --diff and --recover");
  }
  const WaveQuery& query = arguments.query;
  if (over_time == 0 && (query.from != 0 || query.to != kNever))
    throw InputError("--from and --to need --history or --diff");
  if (query.from > query.to) throw InputError(fmt::format("--from {} is after --to {}", query.from, query.to));
}

WaveFile open_waveform(const std::string& path) {
  if (const std::string journal = find_wave_journal(path); !journal.empty()) {
    fmt::print(stderr, "note: {} is from a run that has not ended; if that was killed, --recover gives its waves\n",
               printable(journal));
  }
  return WaveFile(path);
}

ExitStatus answer(const WavesArguments& arguments) {
  check(arguments);
  if (arguments.recover) {
    const std::string journal = find_wave_journal(arguments.path);
    if (journal.empty()) throw InputError("no killed run has left a journal for '" + printable(arguments.path) + "'");
    fmt::print("Waveform: {}\n", printable(recover_waves(journal), FILENAME_MAX));
    return ExitStatus::kSuccess;
  }
  WaveFile file = open_waveform(arguments.path);
  if (!arguments.other.empty()) {
    WaveFile other = open_waveform(arguments.other);
    return print_wave_difference(file, other, arguments.query, stdout) ? ExitStatus::kFault : ExitStatus::kSuccess;
  }
  if (!arguments.history.empty()) {
    print_wave_history(file, arguments.history, arguments.query, stdout);
  } else {
    print_wave_state(file, {.engine = arguments.query.engine, .to = arguments.at}, stdout);
  }
  return ExitStatus::kSuccess;
}

}  // namespace

ProgramCommand waves_command() {
  const auto arguments = std::make_shared<WavesArguments>();
  WaveQuery& query = arguments->query;
  return {
      .name = "waves",
      .summary = "Answer questions about a waveform in the terminal, or recover that of a killed run",
      .footer =
          "Examples:\n"
          "  cbar waves run.vcd --at 120\n"
          "  cbar waves run.vcd --history sm0.slot0.named_barriers.id0\n"
          "  cbar waves run.fst --history sm0.slot0.warp3 --from 100\n"
          "  cbar waves good.vcd --diff bad.vcd\n\n"
          "Exit status: 0 success; 1 the runs differ; 2 bad input.",
      .groups =
          {{"Questions",
            {{"FILE", "", "A VCD or FST that cbar has written", set_text(arguments->path), CommandOption::Times::kOnce},
             {"--at", "CYCLE", "Every barrier and warp in this cycle (default: at the end)",
              set_number(arguments->at, 0, kNever - 1)},
             {"--history", "NAME", "Each change of one barrier, warp, port or signal", set_text(arguments->history)},
             {"--diff", "OTHER", "The first difference from another run", set_text(arguments->other)},
             {"--recover", "", "Make FILE from the journal that a killed run has left",
              set_switch(arguments->recover)}}},
           {"Options",
            {{"--from", "CYCLE", "Where --history or --diff begins", set_number(query.from, 0, kNever - 1)},
             {"--to", "CYCLE", "Where it ends", set_number(query.to)},
             {"--engine", "NAME", "model, rtl or tlm (default: the file's first)", set_text(query.engine)}}}},
      .run = [arguments] { return answer(*arguments); }};
}

}  // namespace cbar
