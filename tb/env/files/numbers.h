// The element types of buffers and arguments, and numbers as people write them. Parsing throws InputError.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sc_models/ports/names.h"

namespace cbar {

// An element travels as its bits, in the low bytes of a 64-bit word.
struct ElementType {
  enum class Kind : char { kUnsigned = 'u', kSigned = 's', kFloat = 'f' };

  Kind kind = Kind::kUnsigned;
  unsigned bytes = 4;

  // Takes u8 to u64, s8 to s64, f32 or f64.
  static ElementType named(std::string_view name);
  std::string name() const;

  // Takes decimal or 0x. A negative number in an unsigned type, and a hexadecimal one in a signed type, give their
  // two's complement bits. An integer may be written "3.0" or "1e3".
  std::uint64_t parse(std::string_view text) const;

  // The shortest text that parses to the same value.
  std::string format(std::uint64_t bits) const;

  // For floats, to within a fraction `tolerance` of the wanted value.
  bool matches(std::uint64_t bits, std::uint64_t wanted, double tolerance) const;

  std::uint64_t load(std::span<const std::uint8_t> buffer, std::uint64_t element) const;
  void store(std::span<std::uint8_t> buffer, std::uint64_t element, std::uint64_t bits) const;
};

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);

// Without the characters of `padding` at its ends.
std::string_view trimmed(std::string_view text, std::string_view padding);

// The parts of a list, without the spaces around them.
std::vector<std::string_view> split_at_commas(std::string_view text);

// The position of `text` among `words`.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& words);

template <NamedEnum Enum>
Enum parse_enum(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, {kNames<Enum>.begin(), kNames<Enum>.end()}));
}

}  // namespace cbar
