#include "tb/apps/support/output_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "tb/apps/support/output_writer.h"
#include "tb/apps/support/wave_options.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/wave_export.h"

namespace cbar {
namespace {

// A run cannot name all of these: a header leaves no trace in PTX unless it has code, and without -lineinfo no file
// does.
bool is_source(const std::string& path) {
  constexpr std::array kExtensions = {".cu", ".cuh", ".h",   ".hpp",  ".inl", ".inc",
                                      ".c",  ".cc",  ".cpp", ".toml", ".ptx", ".elf"};
  std::error_code missing;
  const std::string target = std::filesystem::canonical(path, missing);
  return !missing && std::ranges::any_of(kExtensions, [&](const char* each) { return has_extension(target, each); });
}

}  // namespace

PathUse report_output(const std::string& what, const std::string& path) {
  return {what, path == kStandardOutput ? "" : path};
}

std::vector<PathUse> wave_outputs(const WaveOptions& waves) {
  return {{"--vcd", waves.path}, {"the layout of --vcd", waves.path.empty() ? "" : save_file_path(waves.path)}};
}

std::vector<PathUse> all_outputs(const OutputOptions& options) {
  check_wave_options(options.waves);
  std::vector<PathUse> outputs = wave_outputs(options.waves);
  outputs.insert(
      outputs.begin(),
      {report_output("--json", options.json), {"--timeline", options.timeline}, {"--record", options.record}});
  return outputs;
}

void check_output_paths(const std::vector<PathUse>& outputs, std::vector<PathUse> inputs) {
  for (const PathUse& output : outputs) {
    if (output.path.empty()) continue;
    if (output.path == kStandardOutput) {
      throw InputError(output.what + " does not take '-'; name a file, or /dev/stdout");
    }
    const auto refuse = [&](const std::string& what) {
      throw InputError(fmt::format("{}: '{}' is {}; choose another name, so as not to overwrite it", output.what,
                                   printable(output.path), what));
    };
    with_location(output.what, [&] { check_writable(output.path); });
    for (const PathUse& other : inputs) {
      const bool is_own_input = !output.buffer.empty() && output.buffer == other.buffer;
      if (!is_own_input && !other.path.empty() && same_file(output.path, other.path)) refuse("also " + other.what);
    }
    if (is_source(output.path)) refuse("a source or input file");
    inputs.push_back({"the output of " + output.what, output.path});
  }
}

}  // namespace cbar
