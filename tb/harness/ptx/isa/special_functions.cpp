#include "tb/harness/ptx/isa/special_functions.h"

#include <cmath>

#include "tb/harness/ptx/isa/float_format.h"
#include "tb/harness/ptx/isa/special_function_tables.h"

namespace cbar {
namespace {

constexpr unsigned kFractionBits = kFloat32.fraction_bits;
constexpr std::uint32_t kOne = 1U << kFractionBits;
constexpr FloatFormat kUpperWord{11, 20};

// The squarer leaves out the partial products below a fixed column.
std::int64_t truncated_square(std::uint32_t x) {
  std::uint32_t sum = 0;
  for (unsigned bit = 2; bit < 17; ++bit) sum += (x >> bit & 1) * (x >> (18 - bit));
  return sum / 2;
}

template <unsigned Segments>
std::int64_t interpolate(const QuadraticTable<Segments>& table, std::uint32_t fraction) {
  const QuadraticSegment& segment = table.segments[fraction >> table.offset_bits];
  const std::int64_t x = low_bits(fraction, table.offset_bits);
  return (std::int64_t{segment.constant} << table.shift) + table.bias + segment.linear * x +
         segment.square * truncated_square(x << (17 - table.offset_bits));
}

double flushed(double x, FloatFormat format) {
  return decode_float(flush_subnormal(encode_float(x, format, FloatRounding::kZero), format), format);
}

// The table's value times 2^exponent, cut to the format's precision.
template <unsigned Segments>
double look_up(const QuadraticTable<Segments>& table, std::uint32_t fraction, int exponent,
               FloatFormat format = kFloat32) {
  return flushed(std::ldexp(interpolate(table, fraction), exponent - table.scale), format);
}

// A normal number's magnitude is (1 + fraction / kOne) * 2^exponent.
struct Parts {
  explicit Parts(double x)
      : exponent(std::ilogb(x)),
        fraction(static_cast<std::uint32_t>(std::ldexp(std::abs(x), kFractionBits - exponent)) - kOne) {}

  // A root's table covers two powers of two.
  std::uint32_t root_fraction() const { return fraction | (exponent & 1) << kFractionBits; }

  int exponent;
  std::uint32_t fraction;
};

FloatFormat seen_as(FloatFormat format) { return format == kFloat64 ? kUpperWord : format; }

}  // namespace

double unit_reciprocal(double x, FloatFormat format) {
  x = flushed(x, seen_as(format));
  if (!std::isnormal(x)) return 1 / x;
  const Parts parts(x);
  return std::copysign(look_up(kReciprocalTable, parts.fraction, -parts.exponent, seen_as(format)), x);
}

double unit_reciprocal_root(double x, FloatFormat format) {
  x = flushed(x, seen_as(format));
  if (!std::isnormal(x) || x < 0 || Parts(x).root_fraction() == 0) return 1 / std::sqrt(x);
  const Parts parts(x);
  return look_up(kReciprocalRootTable, parts.root_fraction(), -(parts.exponent >> 1), seen_as(format));
}

double unit_square_root(double x) {
  x = flushed(x, kFloat32);
  if (!std::isnormal(x) || x < 0) return std::sqrt(x);
  const Parts parts(x);
  return look_up(kSquareRootTable, parts.root_fraction(), parts.exponent >> 1);
}

double unit_exp2(double x) {
  constexpr double kRange = 128;
  if (std::isnan(x) || std::abs(x) >= kRange) return x < 0 ? 0 : x * INFINITY;
  auto fixed = static_cast<std::int32_t>(x * kOne);
  if (fixed < 0 && fixed % kOne != 0) --fixed;  // a fraction is negated by inverting its bits
  return look_up(kExp2Table, fixed & (kOne - 1), fixed >> kFractionBits);
}

double unit_log2(double x) {
  x = flushed(x, kFloat32);
  if (!std::isnormal(x) || x < 0 || x == 1) return std::log2(x);
  constexpr int kScale = 36;
  const Parts parts(x);
  const std::int64_t fixed = parts.exponent * (std::int64_t{1} << kScale) +
                             (interpolate(kLog2Table, parts.fraction) >> (kLog2Table.scale - kScale));
  return flushed(std::ldexp(fixed + (fixed < 0), -kScale), kFloat32);
}

double unit_tanh(double x) {
  constexpr int kLowestExponent = -8;
  if (std::abs(x) >= 8) return std::copysign(1, x);
  if (std::isnan(x) || std::ilogb(x) < kLowestExponent) return x;
  const Parts parts(x);
  const unsigned range = parts.exponent - kLowestExponent;
  std::uint32_t first_segment = 0;
  for (unsigned below = 0; below < range; ++below) first_segment += 1U << kTanhSegmentBits[below];
  const std::uint32_t within = parts.fraction >> (kFractionBits - kTanhTable.offset_bits - kTanhSegmentBits[range]);
  return std::copysign(look_up(kTanhTable, (first_segment << kTanhTable.offset_bits) + within, 0), x);
}

double unit_sine(double radians, bool cosine) {
  constexpr double kTurnsPerRadian = 0x1.45F306p-3;
  if (!std::isfinite(radians)) return NAN;
  const double turns = flushed(radians * kTurnsPerRadian, kFloat32);
  const auto fixed = static_cast<std::uint32_t>(std::fmod(std::abs(turns), 1) * 4 * kOne);
  const unsigned quadrant = (fixed >> kFractionBits) + cosine;
  const double magnitude = look_up(kSineTable, (quadrant % 2 == 0 ? fixed : ~fixed) & (kOne - 1), 0);
  return ((quadrant & 2) != 0) != (!cosine && std::signbit(radians)) ? -magnitude : magnitude;
}

}  // namespace cbar
