// The phrases that messages and reports share: counts, ranges of numbers, positions and source lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/ptx/program.h"

namespace cbar {

struct NumberRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};
using NumberRanges = std::vector<NumberRange>;

// Adds a number above all that are there.
void extend(NumberRanges& ranges, std::uint64_t number);
NumberRanges ranges_of(std::uint64_t mask);

// "warp 3", or "warps 0-2,5". A long list is cut short.
std::string numbered(std::string_view noun, const NumberRanges& ranges);

// "12,345"
std::string with_commas(std::uint64_t number);

// "1 warp", or "2,048 warps".
std::string counted(std::uint64_t count, std::string_view noun);

// "3", or "(3,1,0)".
std::string position(Dim3 id);

// For an inlined instruction, the outermost call. Its file is empty without -lineinfo.
CudaLine cuda_line(const SourceLocation& source);

// The lines that were inlined there and are not the CUDA toolkit's, the outermost first.
std::vector<CudaLine> inlined_lines(const SourceLocation& source);

// Under -G library functions are really called. The PC itself if it is in the user's own code, and otherwise the
// innermost of the calls that is.
std::uint32_t own_site(const KernelProgram& program, std::uint32_t pc, const std::vector<std::uint32_t>& callers);

// The place of `pc`, as if it had been inlined at `site`.
SourceLocation place_from(const KernelProgram& program, std::uint32_t pc, std::uint32_t site);

// PTX may have been compiled elsewhere, so its source is also looked for beside it.
std::optional<std::string> find_source(const std::string& ptx_file, const std::string& cuda_file);

// "ring.cu:12", with any inlined lines as in "ring.cu:12 > queue.cuh:9 > 5"; or "ring.ptx:80" without -lineinfo.
std::string nested_location(const SourceLocation& source);

// "ring.cu:12 > 5 (ring.ptx:80)", or "ring.ptx:80".
std::string full_location(const SourceLocation& source);

}  // namespace cbar
