// `cbar regress` and `cbar replay`.
#pragma once

#include "tb/apps/regress/trial.h"
#include "tb/apps/support/command_line.h"

namespace cbar {

ProgramCommand regress_command(const TestBench& bench);
ProgramCommand replay_command(const TestBench& bench);

}  // namespace cbar
