// GTKWave's translate filters, which turn the numbers of a standard VCD into words.
#pragma once

#include <string>

#include "tb/env/waves/wave_writer.h"

namespace cbar {

// The path of a fixed vocabulary's filter, as a save file names it. That is the one in cbar's own folder `waves` if
// the program has such a folder and the words agree. Otherwise it is written to `cbar-filters`, beside the waveform.
std::string filter_for(const Vocabulary& vocabulary, const std::string& waveform);

}  // namespace cbar
