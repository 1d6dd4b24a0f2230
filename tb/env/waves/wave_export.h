// Makes the waveform and its save file from a journal.
#pragma once

#include <string>

#include "tb/env/waves/journal.h"

namespace cbar {

// Empty if the waveform goes to a device or a pipe.
std::string save_file_path(const std::string& waveform);

// The last cycle of a run that `was_killed` gets a marker.
void export_waves(const Journal& journal, const std::string& waveform, bool was_killed);

}  // namespace cbar
