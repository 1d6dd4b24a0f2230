// --seeds: one workload or program under many random schedules, each in a process of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tb/apps/cli/run_options.h"
#include "tb/apps/report/run_report.h"
#include "tb/apps/support/interrupt.h"

namespace cbar {

// Runs the workload as the options now say, and says whether it had no fault. It is called in a new process each time.
using SeedTrial = std::function<bool()>;

// Finds the first seed that fails, or that leaves other bytes than the first of all in a buffer of which nothing is
// expected. It leaves the options to run that seed, or else the first. The calling process must never have simulated.
SeedReport search_seeds(RunOptions& options, const Workload& workload, const SeedTrial& trial,
                        const InterruptWatch& watch);

// Adds the search to the report of the seed that it names, or else of the first.
void add_seeds(RunReport& report, const SeedReport& seeds, const RunOptions& options);

std::string summarize(const SeedReport& seeds, const RunReport& report);

}  // namespace cbar
