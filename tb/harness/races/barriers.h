// Follows warp syncs, named barriers, the cluster barrier and exits. It counts arrivals by itself, as they issue, so
// hardware that wakes a thread early leaves it without the order that the barrier should have given.
#pragma once

#include "tb/harness/races/findings.h"

namespace cbar {

void barrier_issued(Findings& findings, TrackedWarp& warp, const Operation& operation, Strength strength);
void barrier_woken(TrackedWarp& warp, const Operation& operation);

}  // namespace cbar
