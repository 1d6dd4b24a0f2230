// Runs many seeds in parallel, or merges the shards of such a run, and writes the reports into a folder.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tb/apps/regress/journal.h"
#include "tb/apps/regress/trial.h"

namespace cbar {

// Of every `count` seeds, a shard takes the one at `number`, counted from 1.
struct RegressShard {
  std::uint64_t number = 1;
  std::uint64_t count = 1;
};

struct RegressOptions {
  RegressPlan plan;  // Its program and engine are filled in.
  EngineKind engine = EngineKind::kLockstep;
  std::optional<RegressShard> shard;
  unsigned jobs = 1;
  unsigned timeout = 30;  // Seconds in which a seed must finish a cycle.
  std::string out = "regress-out";
  std::string junit;
  std::string rtl_coverage;  // A folder for Verilator's counts, one file a seed.
  std::string program;       // How the user calls this program.
};

enum class RegressOutcome : std::uint8_t { kPassed, kFailed, kIncomplete, kInterrupted };

// These print their progress and summary, and throw InputError.
RegressOutcome run_regression(const TestBench& bench, RegressOptions options, const std::function<bool()>& interrupted);
RegressOutcome merge_regression(const std::vector<std::string>& folders, const RegressOptions& options);

}  // namespace cbar
