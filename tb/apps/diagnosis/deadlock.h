// Explains a deadlock in one screen: which barrier, who has arrived, who is missing, and where they are instead.
#pragma once

#include "tb/apps/diagnosis/diagnostic.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// The diagnostic comes with the detector's reason as its message. Its message and place become those of the barrier
// that is most likely at the root.
void explain_deadlock(const Gpu& gpu, const GpuFault& fault, Diagnostic& diagnostic);

}  // namespace cbar
