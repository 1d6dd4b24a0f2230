// Exact conversion between doubles and the bits of any narrower floating-point format.
#pragma once

#include <cstdint>

#include "tb/harness/ptx/syntax/types.h"

namespace cbar {

enum class FloatRounding : std::uint8_t { kNearestEven, kZero, kDown, kUp, kNearestAway };

double decode_float(std::uint64_t bits, FloatFormat format);

// Any NaN becomes the GPU's canonical one, except in a double, which keeps its bits.
std::uint64_t encode_float(double value, FloatFormat format, FloatRounding rounding = FloatRounding::kNearestEven);

// Rounds magnitude * 2^exponent.
std::uint64_t encode_float(bool negative, std::uint64_t magnitude, int exponent, FloatFormat format,
                           FloatRounding rounding);

// A subnormal number becomes a zero of its sign.
constexpr std::uint64_t flush_subnormal(std::uint64_t bits, FloatFormat format) {
  return low_bits(bits >> format.fraction_bits, format.exponent_bits) == 0 ? bits & format.sign() : bits;
}

// The bits of the largest finite number.
constexpr std::uint64_t largest_float(FloatFormat format) {
  return format.sign() - (format.has_infinity ? (std::uint64_t{1} << format.fraction_bits) + 1 : 2);
}

// a + b, with the last bit set if the sum is inexact, so that rounding it to a narrower format rounds only once.
double sticky_sum(double a, double b, FloatRounding rounding);

}  // namespace cbar
