// The Verilated RTL as an Engine. Each build of the RTL (see scripts/cmake/CbarRtl.cmake) is a library that defines
// these functions, so a program chooses its RTL by what it links.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sc_models/ports/engine.h"

namespace cbar {

struct RtlOptions {
  bool assembled = false;    // cbar_top with its registers, instead of one object for each unit and interconnect.
  std::uint64_t seed = 1;    // Of the values that flip-flops and RAM have before reset.
  bool clock_gating = true;  // Without it, idle parts are clocked too.

  // A VCD of every internal signal, written while the engine runs. Cycle c lasts from time 2c to 2c + 2.
  // Needs a build with TRACE.
  std::string trace_file;

  // Line, branch and toggle counts for verilator_coverage, written when the engine is destroyed.
  // Needs a build with COVERAGE.
  std::string coverage_file;
};

// What the linked build of the RTL contains.
struct RtlFeatures {
  bool parts = false;
  bool assembled = false;
  bool trace = false;
  bool coverage = false;
  bool full_top = false;  // A second top, of 16 SMs.
};

// The parts serve any number of SMs and link stages, and fewer warps, slots and links than these. The assembled top,
// whose registers state its sizes, serves exactly these.
HardwareSizes built_rtl_sizes(bool assembled);
std::optional<HardwareSizes> built_full_top();
RtlFeatures built_rtl_features();

// Throws std::invalid_argument, which names the CMake option to change, if the build cannot serve the sizes.
void require_rtl_sizes(const HardwareSizes& sizes, bool assembled);

// Throws likewise if the build cannot serve the request.
// When an assertion of the RTL fails, `tick` throws CheckFailure with its name, file and line.
std::unique_ptr<Engine> make_rtl_engine(const HardwareSizes& sizes, const RtlOptions& options);

}  // namespace cbar
