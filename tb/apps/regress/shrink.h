// Makes a failing trace as short as it can while it still fails in the same way.
#pragma once

#include <functional>

#include "tb/env/trace/trace.h"

namespace cbar {

// The trace must allow skips. `still_fails` is called `tries` times at most.
Trace shrink_trace(Trace trace, const std::function<bool(const Trace&)>& still_fails, unsigned tries);

}  // namespace cbar
