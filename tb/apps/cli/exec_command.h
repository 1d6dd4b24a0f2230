// `cbar exec`: runs a CUDA program, with its kernels on the barrier hardware, and reports on them.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/support/command_line.h"

namespace cbar {

// Takes the words after `--`, which go to the program as they are.
ProgramCommand exec_command(std::vector<std::string> words);

}  // namespace cbar
