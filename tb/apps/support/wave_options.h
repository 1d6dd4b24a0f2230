// The options for waves, which every command that can write them shares.
#pragma once

#include "tb/apps/support/command_line.h"
#include "tb/env/waves/waves.h"

namespace cbar {

OptionGroup wave_options(WaveOptions& waves);

// Throws InputError if the options shape a waveform that is not asked for.
void check_wave_options(const WaveOptions& waves);

}  // namespace cbar
