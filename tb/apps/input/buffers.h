// The buffers of a run: what they start with, what they should end with, and their files. Errors are InputErrors.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tb/env/files/numbers.h"

namespace cbar {

// A file, a list of all elements, or one element for all places.
struct BufferContents {
  std::string file;
  std::vector<std::uint64_t> elements;
};

struct BufferSpec {
  static constexpr std::uint64_t kMostBytes = std::uint64_t{16} << 30;
  static constexpr std::uint64_t kMostTextBytes = 1U << 30;

  std::string name;
  ElementType type;
  std::uint64_t count = 0;
  std::optional<BufferContents> initial;
  std::optional<BufferContents> expected;
  double tolerance = 0;

  std::uint64_t bytes() const { return count * type.bytes; }
};

// Takes NAME:TYPE:COUNT[:FILE].
BufferSpec parse_buffer(std::string_view text);

// Whether a word does not begin as a number does.
bool looks_like_name(std::string_view word);

// Refuses a name that could be taken for a number, or that the command line could not spell.
void check_buffer_name(std::string_view name);

void fill_buffer(const BufferSpec& spec, const BufferContents& contents, std::span<std::uint8_t> bytes);

// Writes raw bytes or, to a .txt or .csv file, one number a line.
void dump_buffer(const ElementType& type, std::span<const std::uint8_t> bytes, const std::string& path);

}  // namespace cbar
