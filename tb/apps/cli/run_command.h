// `cbar run`: runs a kernel or a scenario, and reports on it.
#pragma once

#include "tb/apps/support/command_line.h"

namespace cbar {

ProgramCommand run_command();

}  // namespace cbar
