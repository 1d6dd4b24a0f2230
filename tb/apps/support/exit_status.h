// What the programs tell the shell.
#pragma once

namespace cbar {

enum class ExitStatus {
  kSuccess = 0,
  kFault = 1,     // The kernel or the firmware is at fault.
  kBadInput = 2,  // Also a launch that cannot run, and an output that cannot be written.
  kMismatch = 3,  // The model, the RTL and the reference disagree, or an assertion fired.
  kCycleLimit = 4,
  kInterrupted = 130,
};

}  // namespace cbar
