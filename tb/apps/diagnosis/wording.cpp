#include "tb/apps/diagnosis/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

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

bool in_one_folder(const CudaLine& a, const CudaLine& b) {
  const auto folder = [](std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); };
  return folder(a.file) == folder(b.file);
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

std::string position(Dim3 place) {
  return place.y == 0 && place.z == 0 ? std::to_string(place.x) : fmt::format("({},{},{})", place.x, place.y, place.z);
}

CudaLine cuda_line(const SourceLocation& source) { return source.cuda.empty() ? CudaLine{} : source.cuda.back(); }

std::optional<CudaLine> inlined_line(const SourceLocation& source) {
  const CudaLine outermost = cuda_line(source);
  const auto is_own = [&](const CudaLine& line) { return in_one_folder(line, outermost); };
  const auto own = std::find_if(source.cuda.begin(), source.cuda.end(), is_own);
  return own == source.cuda.end() || *own == outermost ? std::nullopt : std::optional(*own);
}

std::uint32_t own_site(const KernelProgram& program, std::uint32_t pc, const std::vector<std::uint32_t>& callers) {
  const CudaLine kernel = callers.empty() ? CudaLine{} : cuda_line(program.place(callers.front()));
  if (kernel.file.empty()) return pc;
  const auto is_own = [&](std::uint32_t site) {
    const CudaLine line = cuda_line(program.place(site));
    return !line.file.empty() && in_one_folder(line, kernel);
  };
  return is_own(pc) ? pc : *std::find_if(callers.rbegin(), callers.rend(), is_own);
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

std::string brief_location(const SourceLocation& source) {
  const CudaLine cuda = cuda_line(source);
  return cuda.file.empty() ? file_and_line(source.ptx_file, source.ptx_line) : file_and_line(cuda);
}

std::string nested_location(const SourceLocation& source) {
  const std::optional<CudaLine> inner = inlined_line(source);
  if (!inner) return brief_location(source);
  const bool same_file = inner->file == cuda_line(source).file;
  return brief_location(source) + " > " +
         (same_file ? std::to_string(inner->line).append(doubt(*inner)) : file_and_line(*inner));
}

std::string full_location(const SourceLocation& source) {
  if (cuda_line(source).file.empty()) return brief_location(source);
  return fmt::format("{} ({})", brief_location(source), file_and_line(source.ptx_file, source.ptx_line));
}

}  // namespace cbar
