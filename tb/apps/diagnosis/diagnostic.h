// A fault or a warning as the user reads it: what is wrong, where, and what to do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sc_models/ports/ids.h"
#include "tb/harness/ptx/program.h"

namespace cbar {

struct ThreadLocation {
  std::string kernel;
  Dim3 cluster;
  Dim3 block;
  std::uint32_t rank = 0;
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;
  std::uint32_t lanes = 0;  // None for a copy.
  SourceLocation source;
};

// The other side of a race.
struct EarlierEvent {
  std::string what;  // "a write"
  ThreadLocation location;
  Cycle cycle = 0;
};

struct Diagnostic {
  std::string kind;
  std::string message;
  Cycle cycle = 0;
  std::optional<ThreadLocation> place;
  std::vector<std::string> notes;
  std::vector<std::string> details;  // The lines of a longer account.
  std::string help;
  std::optional<bool> certain;  // Deadlocks only.
  std::string variable;         // Races only, as is the next.
  std::optional<EarlierEvent> earlier;
};

// `level` is "error" or "warning". Quotes the CUDA line if its file can be read.
std::string render(const Diagnostic& diagnostic, std::string_view level, bool colour);

}  // namespace cbar
