// Makes sure, before anything is written, that no output of a command costs the user a file.
#pragma once

#include <string>
#include <vector>

#include "tb/env/waves/waves.h"

namespace cbar {

// What a simulation is to write. An empty path stands for an output that is not wanted.
struct OutputOptions {
  std::string json;
  std::string timeline;
  std::string record;
  WaveOptions waves;
};

struct PathUse {
  std::string what;    // "--json", "the kernel"
  std::string path;    // Empty for none.
  std::string buffer;  // That it fills or dumps. A buffer may be dumped over its own input.
};

// An output that may also be the standard output.
PathUse report_output(const std::string& what, const std::string& path);

// The waveform and its layout.
std::vector<PathUse> wave_outputs(const WaveOptions& waves);
std::vector<PathUse> all_outputs(const OutputOptions& options);  // Throws InputError as check_wave_options does.

// Refuses an output that cannot be written, or that would replace an input, another output, or a file of a kind that
// users write and cbar does not. Throws InputError.
void check_output_paths(const std::vector<PathUse>& outputs, std::vector<PathUse> inputs);

}  // namespace cbar
