// Writes what is driven into an engine as a trace, which `cbar replay` repeats cycle for cycle.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sc_models/ports/engine.h"

namespace cbar {

// What a replay needs to know about the recorded run, besides its sizes.
struct TraceSetup {
  bool assembled = false;  // These three are those of EngineOptions.
  std::uint64_t seed = 0;
  bool clock_gating = true;
  bool allow_faults = false;  // A fault does not fail the replay.

  bool operator==(const TraceSetup&) const = default;
};

// Returns an engine that passes everything on to `engine`. The file is complete once that has been destroyed.
// Throws std::runtime_error, here or from a tick, if the file cannot be written.
std::unique_ptr<Engine> with_recorder(std::unique_ptr<Engine> engine, const std::string& path,
                                      const TraceSetup& setup = {});

}  // namespace cbar
