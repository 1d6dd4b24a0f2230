// cbar sweep: one run for each value of some settings.
#pragma once

#include "tb/apps/support/command_line.h"

namespace cbar {

ProgramCommand sweep_command();

}  // namespace cbar
