#include "tb/apps/input/buffers.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

bool is_text(const std::string& path) { return has_extension(path, ".txt") || has_extension(path, ".csv"); }

// Cuts `text` at the first of `separators`, and returns what was before it.
std::string_view cut(std::string_view& text, std::string_view separators) {
  const std::string_view head = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

// The likely reason for too few numbers: a spreadsheet's cell that is empty, or whose error looks like a comment.
std::string missing_cell(std::string_view text) {
  std::size_t at = text.starts_with(',') || text.starts_with(';') ? 0 : std::string_view::npos;
  for (const char* sign : {",,", ";;", "\n,", "\n;", "#N/A", "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}) {
    at = std::min(at, text.find(sign));
  }
  if (at == std::string_view::npos) return "";
  return fmt::format("; line {} has a cell without a number", 1 + std::ranges::count(text.substr(0, at + 1), '\n'));
}

// Numbers may be set apart as spreadsheets, Python and C print them.
void read_numbers(const BufferSpec& spec, const std::string& path, std::span<std::uint8_t> bytes) {
  std::string text = read_text_file(path, BufferSpec::kMostTextBytes);
  for (std::size_t at = 0; (at = text.find("\u00A0", at)) != std::string::npos;) text.replace(at, 2, "  ");

  std::uint64_t count = 0;
  std::string_view rest = text;
  for (std::uint64_t line_number = 1; !rest.empty(); ++line_number) {
    std::string_view line = cut(rest, "\n");
    line = line.substr(0, std::min(line.find('#'), line.find("//")));
    try {
      while (!line.empty()) {
        const std::string_view word = cut(line, " \t\f,;|\"[]{}");
        if (word.empty()) continue;
        const std::uint64_t bits = spec.type.parse(word);
        if (count < spec.count) spec.type.store(bytes, count, bits);
        ++count;
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}{}", printable(path), line_number, error.what(),
                                   count == 0 ? "; if the line is a heading, put a # in front" : ""));
    }
  }
  if (count == spec.count) return;
  const char* const commas =
      text.find(',') == text.npos ? "" : "; a comma separates numbers, so write 1234.5 without one";
  throw InputError(fmt::format("{}: holds {} numbers, but the buffer '{}' has {} elements{}", printable(path), count,
                               spec.name, spec.count, count < spec.count ? missing_cell(text) : commas));
}

void read_raw(const BufferSpec& spec, const std::string& path, std::span<std::uint8_t> bytes) {
  const std::string needs =
      fmt::format("the buffer '{}' needs {} bytes ({} {})", spec.name, bytes.size(), spec.count, spec.type.name());
  // Reading somewhat past the size lets the message give the size of a file that is merely wrong.
  constexpr std::uint64_t kSlack = 16U << 20;
  const std::string data = with_location(needs, [&] { return read_file(path, bytes.size() + kSlack); });
  if (data.size() != bytes.size()) {
    throw InputError(fmt::format("{}: has {} bytes, but {}; a file of numbers as text must end in .txt",
                                 printable(path), data.size(), needs));
  }
  std::copy(data.begin(), data.end(), bytes.begin());
}

}  // namespace

BufferSpec parse_buffer(std::string_view text) {
  if (std::count(text.begin(), text.end(), ':') < 2) {
    throw InputError("expected NAME:TYPE:COUNT or NAME:TYPE:COUNT:FILE, such as out:u32:1024");
  }
  BufferSpec spec;
  spec.name = cut(text, ":");
  check_buffer_name(spec.name);
  spec.type = ElementType::named(cut(text, ":"));
  spec.count = parse_count(cut(text, ":"), 1, BufferSpec::kMostBytes / spec.type.bytes);
  if (!text.empty()) spec.initial = BufferContents{.file = std::string(text)};
  return spec;
}

bool looks_like_name(std::string_view word) {
  return !word.empty() && std::string_view("0123456789+-.").find(word[0]) == std::string_view::npos;
}

void check_buffer_name(std::string_view name) {
  if (!looks_like_name(name) || name.find_first_of(":=,") != std::string_view::npos || printable(name) != name) {
    throw InputError(
        fmt::format("'{}' cannot name a buffer; start with a letter, and leave out ':', '=' and ','", printable(name)));
  }
}

void fill_buffer(const BufferSpec& spec, const BufferContents& contents, std::span<std::uint8_t> bytes) {
  if (!contents.elements.empty()) {
    for (std::uint64_t i = 0; i < spec.count; ++i) {
      spec.type.store(bytes, i, contents.elements[i % contents.elements.size()]);
    }
  } else if (is_text(contents.file)) {
    read_numbers(spec, contents.file, bytes);
  } else {
    read_raw(spec, contents.file, bytes);
  }
}

void dump_buffer(const ElementType& type, std::span<const std::uint8_t> bytes, const std::string& path) {
  OutputFile file(path);
  if (is_text(path)) {
    for (std::uint64_t i = 0; i < bytes.size() / type.bytes; ++i) file.write(type.format(type.load(bytes, i)) + '\n');
  } else {
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  file.commit();
}

}  // namespace cbar
