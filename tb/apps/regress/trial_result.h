// What came of running one seed or one trace.
#pragma once

#include <cstdint>
#include <string>

#include "sc_models/ports/names.h"

namespace cbar {

enum class TrialStatus : std::uint8_t {
  kPassed,
  kMismatch,  // A CheckFailure.
  kCrashed,
  kHung,
  kUnmet,     // A TraceFailure.
  kBadInput,  // It could not be run, or its files could not be written.
};

template <>
inline constexpr std::array kNames<TrialStatus> = {"passed", "mismatch", "crashed", "hung", "unmet", "bad_input"};

// The short trace that was made from a failing seed.
struct Reproducer {
  std::uint64_t recorded_lines = 0;
  std::uint64_t lines = 0;  // Zero if there is none.
  std::string note;         // What kept it, or its waves, from being made.
};

struct TrialResult {
  std::uint64_t seed = 0;
  TrialStatus status{};
  std::string message;
  Cycle cycle = 0;
  std::uint64_t ticks = 0;  // Cycles that were not skipped.
  std::uint64_t operations = 0;
  std::string coverage;  // A hexadecimal digit for every four coverage points.
  Reproducer reproducer;
  double seconds = 0;  // That it took to run, without shrinking.
};

// The first line of a failure's message without its numbers, which failures with one cause have in common.
std::string failure_cause(const TrialResult& result);

}  // namespace cbar
