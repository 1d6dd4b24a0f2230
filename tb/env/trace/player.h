// Drives a trace into an engine. Lines take effect in order, and each waits until the hardware can take it, so a trace
// also runs on hardware whose timing has changed.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "tb/env/trace/trace.h"

namespace cbar {

// The hardware did not do what the trace expects. The text begins with the file and the line.
class TraceFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ReplayTotals {
  std::uint64_t operations = 0;
  std::uint64_t expectations = 0;
  std::uint64_t faults = 0;
  std::uint64_t skipped = 0;  // Lines.
};

// Resets the engine and drives it, so call it inside `simulate`. Throws TraceFailure; InputError for a line that an SM
// may not drive; and the engine's CheckFailure.
ReplayTotals play_trace(Engine& engine, const Trace& trace);

}  // namespace cbar
