// Folds any number of stalled warps into a few rows, each with a range of warps that do the same thing.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/diagnosis/stalls.h"

namespace cbar {

struct ThreadRow {
  std::string who;   // "blocks 0-3, warps 1-7"
  std::string what;  // "blocked at barrier 1, ring.cu:12"
  std::uint64_t warps = 0;
};

// Kernels other than `home` are named. If all stalls are at one obstacle, `waiters` leaves its name out.
std::vector<ThreadRow> fold_stalls(const std::vector<const Stall*>& stalls, const LaunchRun& home,
                                   bool waiters = false);

// The clusters of a launch that have no stalls: they have exited, or have never been resident.
std::vector<ThreadRow> absent_clusters(const Gpu& gpu, const LaunchRun& launch, const LaunchRun& home);

}  // namespace cbar
