// `cbar waves`: questions to a waveform, and the recovery of one whose run was killed.
#pragma once

#include "tb/apps/support/command_line.h"

namespace cbar {

ProgramCommand waves_command();

}  // namespace cbar
