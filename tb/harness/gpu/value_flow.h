// Which instructions of a kernel use each other's results. It follows the order of the text, which is close enough for
// timing.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tb/harness/ptx/link/code.h"

namespace cbar {

inline constexpr std::uint32_t kNoPc = UINT32_MAX;

// What one instruction reads and writes. Instructions are named by their PCs.
struct ValueFlow {
  std::vector<std::uint32_t> inputs;  // Those that are not before it come round a loop.
  std::vector<std::uint32_t> readers;
  std::vector<std::uint32_t> jumps;        // Where it may go on, other than at the next PC.
  std::array<std::uint32_t, 4> sources{};  // The last writers of its first ones,
  std::uint32_t base = kNoPc;              // of its address,
  std::uint32_t guard = kNoPc;             // and of its guard.
  std::uint32_t loop = kNoPc;              // The start of the innermost, unless that only repeats a try_wait.
  std::uint32_t loop_end = kNoPc;          // Of the loop that starts here,
  std::uint32_t outer = kNoPc;             // and the start of the one around that.
  bool spins = false;                      // A loop starts here that only repeats a try_wait.
  bool merged = false;                     // Its register has other writers that reach the same reader.
  bool varies = false;                     // From lane to lane.
};

// By PC.
std::vector<ValueFlow> trace_values(const PtxCode& code);

}  // namespace cbar
