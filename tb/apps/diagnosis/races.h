// Puts races into words: both sides, why nothing orders them, and what would.
#pragma once

#include <vector>

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/harness/races/race_checker.h"

namespace cbar {

// One for each kind and pair of source lines, in the order in which they were found.
std::vector<Diagnostic> diagnose_races(const RaceChecker& checker);

}  // namespace cbar
