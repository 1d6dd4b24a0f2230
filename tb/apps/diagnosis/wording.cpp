#include "tb/apps/diagnosis/wording.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <utility>

#include "sc_models/ports/ids.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

std::string file_and_line(std::string_view path, std::uint32_t line) {
  return fmt::format("{}:{}", printable(path.substr(path.find_last_of("/\\") + 1)), line);
}

std::string_view doubt(const CudaLine& cuda) { return cuda.or_later ? "+" : ""; }

std::string file_and_line(const CudaLine& cuda) { return file_and_line(cuda.file, cuda.line).append(doubt(cuda)); }

// "ring.cu:12", or "ring.ptx:80" without -lineinfo.
std::string brief_location(const SourceLocation& source) {
  const CudaLine cuda = cuda_line(source);
  return cuda.file.empty() ? file_and_line(source.ptx_file, source.ptx_line) : file_and_line(cuda);
}

// PTX does not say whose a file is. The toolkit's headers are known by their path, unless the kernel is beside them.
bool is_own(const CudaLine& line, const CudaLine& kernel) {
  const auto folder = [](std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); };
  constexpr std::array kToolkitPaths = {
      "/usr/include/*",      "*cuda/include/*",      "*/cuda-[0-9]*/include/*",       "*/targets/*/include/*",
      "*/bin/../*include/*", "*/nvidia/*/include/*", "*NVIDIA GPU Computing Toolkit*"};
  const auto matches = [&](const char* pattern) { return fnmatch(pattern, line.file.c_str(), 0) == 0; };
  return !line.file.empty() &&
         (folder(line.file) == folder(kernel.file) || std::ranges::none_of(kToolkitPaths, matches));
}

}  // namespace

void extend(NumberRanges& ranges, std::uint64_t number) {
  if (ranges.empty() || ranges.back().last + 1 != number) ranges.push_back({number, number});
  ranges.back().last = number;
}

NumberRanges ranges_of(std::uint64_t mask) {
  NumberRanges ranges;
  for (const unsigned number : Members(mask)) extend(ranges, number);
  return ranges;
}

std::string numbered(std::string_view noun, const NumberRanges& ranges) {
  constexpr std::size_t kMostRanges = 5;
  const auto spell = [](const NumberRange& range) {
    return range.first == range.last ? std::to_string(range.first) : fmt::format("{}-{}", range.first, range.last);
  };
  if (ranges.empty()) return fmt::format("no {}", noun);
  std::string text =
      fmt::format("{}{} {}", noun, ranges.front().first == ranges.back().last ? "" : "s", spell(ranges[0]));
  const std::size_t shown = ranges.size() <= kMostRanges ? ranges.size() : kMostRanges - 2;
  for (std::size_t i = 1; i < shown; ++i) text += "," + spell(ranges[i]);
  return shown == ranges.size() ? text : text + ",...," + spell(ranges.back());
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string position(Dim3 id) {
  return id.y == 0 && id.z == 0 ? std::to_string(id.x) : fmt::format("({},{},{})", id.x, id.y, id.z);
}

CudaLine cuda_line(const SourceLocation& source) { return source.cuda.empty() ? CudaLine{} : source.cuda.back(); }

std::vector<CudaLine> inlined_lines(const SourceLocation& source) {
  const CudaLine outermost = cuda_line(source);
  std::vector<CudaLine> lines;
  for (auto line = source.cuda.rbegin(); line != source.cuda.rend(); ++line) {  // NOLINT(modernize-loop-convert)
    if (is_own(*line, outermost) && *line != (lines.empty() ? outermost : lines.back())) lines.push_back(*line);
  }
  return lines;
}

std::uint32_t own_site(const KernelProgram& program, std::uint32_t pc, const std::vector<std::uint32_t>& callers) {
  const CudaLine kernel = callers.empty() ? CudaLine{} : cuda_line(program.place(callers.front()));
  if (kernel.file.empty()) return pc;
  const auto is_own_site = [&](std::uint32_t site) { return is_own(cuda_line(program.place(site)), kernel); };
  return is_own_site(pc) ? pc : *std::find_if(callers.rbegin(), callers.rend(), is_own_site);
}

SourceLocation place_from(const KernelProgram& program, std::uint32_t pc, std::uint32_t site) {
  SourceLocation place = program.place(pc);
  if (site != pc) std::ranges::copy(program.place(site).cuda, std::back_inserter(place.cuda));
  return place;
}

std::optional<std::string> find_source(const std::string& ptx_file, const std::string& cuda_file) {
  namespace fs = std::filesystem;
  for (const std::string& path : {beside(ptx_file, cuda_file), beside(ptx_file, fs::path(cuda_file).filename())}) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return std::nullopt;
}

std::string nested_location(const SourceLocation& source) {
  std::string text = brief_location(source);
  std::string file = cuda_line(source).file;
  for (const CudaLine& inner : inlined_lines(source)) {
    const bool same_file = std::exchange(file, inner.file) == inner.file;
    text += " > " + (same_file ? std::to_string(inner.line).append(doubt(inner)) : file_and_line(inner));
  }
  return text;
}

std::string full_location(const SourceLocation& source) {
  if (cuda_line(source).file.empty()) return brief_location(source);
  return fmt::format("{} ({})", nested_location(source), file_and_line(source.ptx_file, source.ptx_line));
}

}  // namespace cbar
