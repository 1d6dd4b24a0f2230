// Makes the waves open on the cause of a failure. For a deadlock that is the stuck barrier, the warps that it lacks,
// those that wait for it, and its last arrival.
#pragma once

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/env/waves/waves.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// `gpu` is as the failure has left it.
void open_on_fault(Waves& waves, const Gpu& gpu, const Diagnostic& fault);

}  // namespace cbar
