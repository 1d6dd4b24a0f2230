// `cbar regress` and `cbar replay`.
#pragma once

#include "tb/regress/trial.h"
#include "tb/support/command_line.h"

namespace cbar {

ProgramCommand regress_command(const TestBench& bench);
ProgramCommand replay_command(const TestBench& bench);

}  // namespace cbar
