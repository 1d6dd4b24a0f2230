#include "tb/env/files/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "sc_models/ports/ids.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

static_assert(std::endian::native == std::endian::little, "buffers are little-endian, like the device");

// A number without its sign and prefix.
struct Numeral {
  explicit Numeral(std::string_view whole) : text(whole), digits(whole) {
    negative = take("-") || take("\u2212");
    if (!negative) take("+");
    hexadecimal = take("0x") || take("0X");
    if (digits.starts_with('-')) reject("is not a number");
  }

  bool take(std::string_view prefix) {
    if (!digits.starts_with(prefix)) return false;
    digits.remove_prefix(prefix.size());
    return true;
  }

  [[noreturn]] void reject(std::string_view cause) const {
    throw InputError(fmt::format("'{}' {}", printable(text, 40), cause));
  }

  // Empty if the value is too large or too small for the type.
  template <class Float>
  std::optional<Float> real() const {
    Float value = 0;
    const auto style = hexadecimal ? std::chars_format::hex : std::chars_format::general;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, style);
    const bool has_suffix = end + 1 == digits.end() && *end == 'f' && digits.find('.') != std::string_view::npos;
    if (error == std::errc::invalid_argument || (end != digits.end() && !has_suffix)) reject("is not a number");
    return error == std::errc() ? std::optional(value) : std::nullopt;
  }

  // Empty if it needs more than 64 bits.
  std::optional<std::uint64_t> magnitude() const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
    if (end == digits.end() && !digits.empty()) return error == std::errc() ? std::optional(value) : std::nullopt;

    const double approximate = real<double>().value_or(NAN);
    if (!std::isfinite(approximate) || approximate != std::floor(approximate)) reject("is not a whole number");
    if (approximate >= 0x1p53) reject("is too large to be exact; write all its digits");
    // In much of the world this is a thousand.
    if (digits.ends_with(".000") && approximate != 0) reject("is ambiguous; write it without the point");
    return static_cast<std::uint64_t>(approximate);
  }

  std::string_view text;
  std::string_view digits;
  bool negative = false;
  bool hexadecimal = false;
};

template <class Float, class Bits>
std::optional<std::uint64_t> float_bits(const Numeral& numeral) {
  std::optional<Float> value = numeral.real<Float>();
  // What is too small for a float is rounded, as it would be in a program.
  if (const auto wide = value ? std::nullopt : numeral.real<double>(); wide && *wide < 1)
    value = static_cast<Float>(*wide);
  if (!value) return std::nullopt;
  return std::bit_cast<Bits>(numeral.negative ? -*value : *value);
}

std::optional<std::uint64_t> integer_bits(const Numeral& numeral, const ElementType& type) {
  const std::uint64_t all = low_bits(8 * type.bytes);
  const bool needs_sign_bit = type.kind == ElementType::Kind::kSigned && !numeral.hexadecimal;
  const std::uint64_t most = numeral.negative ? all / 2 + 1 : needs_sign_bit ? all / 2 : all;
  const std::optional<std::uint64_t> magnitude = numeral.magnitude();
  if (!magnitude || *magnitude > most) return std::nullopt;
  return (numeral.negative ? -*magnitude : *magnitude) & all;
}

float as_float(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

}  // namespace

ElementType ElementType::named(std::string_view name) {
  const std::vector<std::string> names = {"u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f32", "f64"};
  if (std::find(names.begin(), names.end(), name) == names.end()) {
    throw InputError(fmt::format("'{}' is not a type; expected u8 to u64, s8 to s64, f32 or f64", printable(name)));
  }
  return {static_cast<Kind>(name[0]), static_cast<unsigned>(parse_count(name.substr(1), 8, 64) / 8)};
}

std::string ElementType::name() const { return fmt::format("{}{}", static_cast<char>(kind), 8 * bytes); }

std::uint64_t ElementType::parse(std::string_view text) const {
  const Numeral numeral(text);
  const std::optional<std::uint64_t> bits = kind != Kind::kFloat ? integer_bits(numeral, *this)
                                            : bytes == 4         ? float_bits<float, std::uint32_t>(numeral)
                                                                 : float_bits<double, std::uint64_t>(numeral);
  if (!bits) numeral.reject("does not fit in " + name());
  return *bits;
}

std::string ElementType::format(std::uint64_t bits) const {
  if (kind == Kind::kUnsigned) return std::to_string(bits);
  const unsigned unused = 64 - 8 * bytes;
  if (kind == Kind::kSigned) return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
  return bytes == 4 ? fmt::format("{}", as_float(bits)) : fmt::format("{}", std::bit_cast<double>(bits));
}

bool ElementType::matches(std::uint64_t bits, std::uint64_t wanted, double tolerance) const {
  if (kind != Kind::kFloat || bits == wanted) return bits == wanted;
  const auto real = [this](std::uint64_t word) { return bytes == 4 ? as_float(word) : std::bit_cast<double>(word); };
  const double value = real(bits);
  const double target = real(wanted);
  if (!std::isfinite(target)) return std::isnan(target) && std::isnan(value);
  return std::abs(value - target) <= tolerance * std::abs(target);
}

std::uint64_t ElementType::load(std::span<const std::uint8_t> buffer, std::uint64_t element) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &buffer[element * bytes], bytes);
  return bits;
}

void ElementType::store(std::span<std::uint8_t> buffer, std::uint64_t element, std::uint64_t bits) const {
  std::memcpy(&buffer[element * bytes], &bits, bytes);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const Numeral numeral(text);
  const std::optional<std::uint64_t> value = numeral.magnitude();
  if (!value || numeral.negative || *value < least || *value > most) {
    numeral.reject(fmt::format("is out of range; expected {} to {}", least, most));
  }
  return *value;
}

std::string_view trimmed(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = text.substr(start, text.find(',', start) - start);
    start += part.size() + 1;
    parts.push_back(trimmed(part, " "));
  }
  return parts;
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& words) {
  const auto found = std::find(words.begin(), words.end(), text);
  if (found == words.end()) throw InputError(fmt::format("'{}' is unknown; {}", printable(text), suggest(text, words)));
  return found - words.begin();
}

}  // namespace cbar
