#include "tb/diagnosis/wording.h"

#include <fmt/core.h>

#include "sc_models/ports/ids.h"
#include "tb/input/input_error.h"

namespace cbar {
namespace {

std::string file_and_line(std::string_view path, std::uint32_t line) {
  return fmt::format("{}:{}", printable(path.substr(path.find_last_of("/\\") + 1)), line);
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

CudaLine cuda_line(const SourcePlace& source) {
  if (!source.caller_file.empty()) return {source.caller_file, source.caller_line};
  return {source.cuda_line == 0 ? "" : source.cuda_file, source.cuda_line};
}

std::string brief_place(const SourcePlace& source) {
  const CudaLine cuda = cuda_line(source);
  return cuda.file.empty() ? file_and_line(source.ptx_file, source.ptx_line) : file_and_line(cuda.file, cuda.line);
}

std::string full_place(const SourcePlace& source) {
  if (cuda_line(source).file.empty()) return brief_place(source);
  return fmt::format("{} ({})", brief_place(source), file_and_line(source.ptx_file, source.ptx_line));
}

}  // namespace cbar
