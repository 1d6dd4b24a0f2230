// The GTKWave save file of a waveform: what is on the screen, in which order, and where the markers are.
#pragma once

#include <string>

#include "tb/env/waves/recording.h"

namespace cbar {

// GTKWave will not scroll past the end of a file, so the last values have to be held until this cycle.
Cycle held_until(const Recording& recording);

// `recording` has been replayed.
std::string save_file_text(const Recording& recording, const std::string& waveform);

}  // namespace cbar
