// Writes what is driven into an engine as a trace, which `cbar replay` repeats cycle for cycle.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sc_models/ports/forwarding_engine.h"

namespace cbar {

// What a replay needs to know about the recorded run, besides its sizes.
struct TraceSetup {
  bool assembled = false;  // These three are those of EngineOptions.
  std::uint64_t seed = 0;
  bool clock_gating = true;
  bool allow_faults = false;  // A fault does not fail the replay.

  bool operator==(const TraceSetup&) const = default;
};

// Anything that is wrong with the file is an InputError.
class RecordingEngine : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  // Completes the file; call it after a failure too. The destructor does so if the caller has not, and ignores errors.
  // An engine that was never reset leaves an earlier file as it is.
  virtual void finish() = 0;
};

std::unique_ptr<RecordingEngine> with_recorder(std::unique_ptr<Engine> engine, const std::string& path,
                                               const TraceSetup& setup = {});

}  // namespace cbar
