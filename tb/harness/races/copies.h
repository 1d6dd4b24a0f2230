// The accesses of asynchronous agents. They are checked when they issue, and last until their completion is observed.
#pragma once

#include "tb/harness/races/access_check.h"

namespace cbar {

// Follows a step that starts, commits or waits for copies or matrix products, and ignores any other.
void follow_asynchronous_step(CheckerState& state, TrackedWarp& warp, const WarpStep& step, const Semantics& semantics);

}  // namespace cbar
