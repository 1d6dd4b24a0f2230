#include "tb/harness/ptx/isa/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace cbar {
namespace {

constexpr int bias(FloatFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }

bool rounds_away(FloatRounding rounding, bool negative, bool odd, bool half, bool more) {
  switch (rounding) {
    case FloatRounding::kNearestEven:
      return half && (more || odd);
    case FloatRounding::kNearestAway:
      return half;
    case FloatRounding::kDown:
      return negative && (half || more);
    case FloatRounding::kUp:
      return !negative && (half || more);
    default:
      return false;
  }
}

}  // namespace

double decode_float(std::uint64_t bits, FloatFormat format) {
  if (format.exponent_bits == kFloat64.exponent_bits) return std::bit_cast<double>(bits << (64 - format.bits()));
  if (format.exponent_bits == kFloat32.exponent_bits)
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits << (32 - format.bits())));
  const std::uint64_t magnitude = bits & (format.sign() - 1);
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const std::uint64_t hidden = exponent == 0 ? 0 : std::uint64_t{1} << format.fraction_bits;
  const auto digits = static_cast<double>(hidden | low_bits(bits, format.fraction_bits));
  const std::uint64_t scale = std::max(exponent, 1) - bias(format) - format.fraction_bits + bias(kFloat64);
  double value = digits * std::bit_cast<double>(scale << kFloat64.fraction_bits);
  if (magnitude > largest_float(format)) {
    const bool infinite = format.has_infinity && magnitude == largest_float(format) + 1;
    value = infinite ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

std::uint64_t encode_float(double value, FloatFormat format, FloatRounding rounding) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (format == kFloat64) return bits;
  if (std::isnan(value)) return format.sign() - 1;
  const bool negative = std::signbit(value);
  if (std::isinf(value)) return (negative ? format.sign() : 0) | (largest_float(format) + 1);
  const int exponent = static_cast<int>(low_bits(bits >> kFloat64.fraction_bits, kFloat64.exponent_bits));
  const std::uint64_t hidden = exponent == 0 ? 0 : std::uint64_t{1} << kFloat64.fraction_bits;
  return encode_float(negative, hidden | low_bits(bits, kFloat64.fraction_bits),
                      std::max(exponent, 1) - bias(kFloat64) - kFloat64.fraction_bits, format, rounding);
}

std::uint64_t encode_float(bool negative, std::uint64_t magnitude, int exponent, FloatFormat format,
                           FloatRounding rounding) {
  const std::uint64_t sign = negative ? format.sign() : 0;
  if (magnitude == 0) return sign;
  const int leading = std::max(exponent + static_cast<int>(std::bit_width(magnitude)) - 1, 1 - bias(format));
  const int dropped = leading - format.fraction_bits - exponent;
  std::uint64_t digits = dropped <= 0 ? magnitude << -dropped : dropped < 64 ? magnitude >> dropped : 0;
  if (dropped > 0) {
    const bool half = dropped <= 64 && (magnitude >> (dropped - 1) & 1) != 0;
    digits += rounds_away(rounding, negative, (digits & 1) != 0, half, low_bits(magnitude, dropped - 1) != 0);
  }
  // The hidden bit, and a carry out of the fraction, each add one to the exponent's field.
  const std::uint64_t bits = (static_cast<std::uint64_t>(leading + bias(format) - 1) << format.fraction_bits) + digits;
  if (bits <= largest_float(format)) return sign | bits;
  return sign | (largest_float(format) + rounds_away(rounding, negative, true, true, true));
}

double sticky_sum(double a, double b, FloatRounding rounding) {
  const double sum = a + b;
  if (sum == 0 && rounding == FloatRounding::kDown) return -(-a - b);
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  const auto bits = std::bit_cast<std::uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

}  // namespace cbar
