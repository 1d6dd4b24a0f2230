// Turns a failing seed into a short trace that fails in the same way, and its waves.
#pragma once

#include <string>

#include "tb/apps/regress/trial.h"

namespace cbar {

// The name that a seed's files have, before the extension.
std::string reproducer_stem(std::uint64_t seed);

// Writes the files into `folder`. `seed_trial` is the trial that gave `failure`.
Reproducer make_reproducer(const Trial& seed_trial, const TrialResult& failure, const std::string& folder);

}  // namespace cbar
