// Makes the waves open on the cause of a failure. For a deadlock that is the stuck barrier, the warps that it lacks,
// those that wait for it, and its last arrival.
#pragma once

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/env/waves/waves.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// The view opens on the first, and the others get markers. `gpu` is as the failure has left it.
void mark_faults(Waves& waves, const Gpu& gpu, const std::vector<Diagnostic>& faults);

}  // namespace cbar
