// The subcommands of cbar that run kernels or read their waves. Each is in a file of its name.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/support/command_line.h"

namespace cbar {

ProgramCommand run_command();
ProgramCommand exec_command(std::vector<std::string> words);  // Those after `--`, which go to the program as they are.
ProgramCommand sweep_command();
ProgramCommand waves_command();

}  // namespace cbar
