#include "tb/apps/diagnosis/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/diagnosis/wording.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::uint64_t kLongestSourceLine = 1U << 20;
constexpr std::size_t kMostLineBytes = 110;
constexpr std::size_t kMostTextBytes = 1000;

std::optional<std::string> read_line(const std::string& path, std::uint32_t number) {
  // The name comes from the PTX, which should not be able to have just any file printed.
  const auto is_source = [&](const char* extension) { return has_extension(path, extension); };
  const auto extensions = {".cu", ".cuh", ".h", ".hpp", ".c", ".cc", ".cpp", ".inl", ".py"};
  if (std::none_of(extensions.begin(), extensions.end(), is_source)) return std::nullopt;
  std::optional<std::string> found;
  try {
    read_text_lines(path, kLongestSourceLine, [&](std::string_view line) {
      if (--number == 0) found = line;
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
  return found;
}

std::string quote(const std::string& file, std::uint32_t number, const std::optional<std::string>& line) {
  std::string text = fmt::format("     --> {}:{}\n", printable(file), number);
  return line ? text + fmt::format("{:>5} | {}\n", number, printable(*line, kMostLineBytes)) : text;
}

std::string quote(const SourceLocation& source) {
  std::string text;
  std::vector<CudaLine> frames = inlined_lines(source);
  frames.insert(frames.begin(), cuda_line(source));
  for (const CudaLine& cuda : frames) {
    if (cuda.file.empty()) continue;
    const std::optional<std::string> path = find_source(source.ptx_file, cuda.file);
    text += quote(path.value_or(cuda.file), cuda.line, path ? read_line(*path, cuda.line) : std::nullopt);
    if (cuda.or_later)
      text += "      | or soon after: -G gives no line for a call that it inlines, and -lineinfo does\n";
  }
  return text + quote(source.ptx_file, source.ptx_line, source.text);
}

std::string describe(const ThreadLocation& place) {
  return fmt::format("kernel {}, cluster {}, block {}, warp {}, {}", printable(place.kernel), position(place.cluster),
                     position(place.block), place.warp,
                     place.lanes == 0 ? "a copy" : numbered("lane", ranges_of(place.lanes)));
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view level, bool colour) {
  std::string label = fmt::format("{}[{}]", level, diagnostic.kind);
  if (colour) label = fmt::format("\x1b[1;{}m{}\x1b[0m", level == "error" ? 31 : 33, label);
  std::string text = fmt::format("{}: {}\n", label, printable(diagnostic.message, kMostTextBytes));
  const auto remark = [&](std::string_view heading, std::string_view line) {
    text += fmt::format("      = {}{}\n", heading, printable(line, kMostTextBytes));
  };
  if (diagnostic.place) {
    text += quote(diagnostic.place->source);
    remark("in ", fmt::format("{}, at cycle {}", describe(*diagnostic.place), diagnostic.cycle));
  }
  if (const std::optional<EarlierEvent>& earlier = diagnostic.earlier) {
    remark("earlier, ", earlier->what + ":");
    text += quote(earlier->location.source);
    remark("in ", fmt::format("{}, at cycle {}", describe(earlier->location), earlier->cycle));
  }
  for (const std::string& note : diagnostic.notes) remark("note: ", note);
  if (!diagnostic.help.empty()) remark("help: ", diagnostic.help);
  if (!diagnostic.details.empty()) text += '\n';
  for (const std::string& line : diagnostic.details) text += printable(line, kMostTextBytes) + '\n';
  return text;
}

}  // namespace cbar
