// Makes sure, before anything is written, that no output of a command costs the user a file.
#pragma once

#include <string>
#include <vector>

#include "tb/env/waves/waves.h"

namespace cbar {

struct PathUse {
  std::string what;    // "--json", "the kernel"
  std::string path;    // Empty for none.
  std::string buffer;  // That it fills or dumps. A buffer may be dumped over its own input.
};

// An output that may also be the standard output.
PathUse report_output(const std::string& what, const std::string& path);

// The waveform and its layout.
std::vector<PathUse> wave_outputs(const WaveOptions& waves);

// Refuses an output that cannot be written, or that would replace an input, another output, or a file of a kind that
// users write and cbar does not. Throws InputError.
void check_output_paths(const std::vector<PathUse>& outputs, std::vector<PathUse> inputs);

}  // namespace cbar
