// `cbar regress` and `cbar replay`.
#pragma once

#include "tb/cli/command_line.h"
#include "tb/regress/trial.h"

namespace cbar {

ProgramCommand regress_command(const TestBench& bench);
ProgramCommand replay_command(const TestBench& bench);

}  // namespace cbar
