// Floating-point arithmetic. Formats narrower than a double compute in doubles and round once.
#include "tb/harness/ptx/isa/float_ops.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr std::string_view kFloatTypes = "f32 f64 f16 f16x2 bf16 bf16x2";
constexpr uint64_t kQuietBit = uint64_t{1} << 51;
constexpr uint64_t kInvalidDouble = 0xFFF8ULL << 48;

// Single precision has one NaN.
float canonical(float value) { return value == value ? value : std::bit_cast<float>(INT32_MAX); }

float add_32(float a, float b) { return canonical(a + b); }
float subtract_32(float a, float b) { return canonical(a - b); }
float multiply_32(float a, float b) { return canonical(a * b); }

double add_64(double a, double b) { return propagate_nan(a + b, b, a); }
double subtract_64(double a, double b) { return propagate_nan(a - b, b, a); }
double multiply_64(double a, double b) { return propagate_nan(a * b, b, a); }
double multiply_add_64(double a, double b, double c) { return propagate_nan(std::fma(a, b, c), b, c, a); }

void multiply_add_32(const PtxOp& op, PtxContext& context) {
  const LaneReader<float> a(context, op.sources[0]);
  const LaneReader<float> b(context, op.sources[1]);
  const LaneReader<float> c(context, op.sources[2]);
  const float product_sign = op.flags.negate_product ? -1 : 1;
  const float addend_sign = op.flags.negate_addend ? -1 : 1;
  write_all_lanes(context, op.destinations[0], [&](unsigned lane) {
    return canonical(std::fma(product_sign * a[lane], b[lane], addend_sign * c[lane]));
  });
}

// The host rounds doubles itself. The compiler cannot move the arithmetic across a call through a volatile pointer.
double in_rounding_mode(const PtxOp& op, RealFunction function, double a, double b, double c) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const volatile RealFunction opaque = function;
  std::fesetround(kModes[static_cast<unsigned>(op.rounding)]);
  const volatile double result = opaque(op, a, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

double arithmetic(const PtxOp& op, double a, double b, double c) {
  const auto negated = [](double value, bool negate) { return negate && value == value ? -value : value; };
  const auto mode = static_cast<FloatArithmetic>(op.mode);
  const bool is_double = op.type->format == kFloat64;
  if (mode == FloatArithmetic::kMultiply) return multiply_64(a, b);
  if (mode != FloatArithmetic::kMultiplyAdd) {
    b = negated(b, mode == FloatArithmetic::kSubtract);
    return is_double ? add_64(a, b) : sticky_sum(a, b, op.rounding);
  }
  a = negated(a, op.flags.negate_product);
  c = negated(c, op.flags.negate_addend);
  return is_double ? multiply_add_64(a, b, c) : sticky_sum(a * b, c, op.rounding);
}

void decode_arithmetic(PtxDecoder& d) {
  take_float_type(d, kFloatTypes);
  d.op.mode = position_in("add sub mul", d.mnemonic()).value_or(static_cast<unsigned>(FloatArithmetic::kMultiplyAdd));
  const bool has_addend = d.op.mode == static_cast<unsigned>(FloatArithmetic::kMultiplyAdd);
  d.op.flags.fusible = !take_rounding(d) && !has_addend;
  d.op.flags.sat = d.take("sat");
  d.op.flags.relu = d.take("relu");
  d.operands(has_addend ? 3 : 2);
  make_float_arithmetic(d.op);
}

// Mode 1 is the maximum. Negative zero is less than zero.
double extreme(const PtxOp& op, double a, double b, double /*c*/) {
  const bool opposite_signs = std::signbit(a) != std::signbit(b);
  if (op.flags.xorsign) {
    a = std::abs(a);
    b = std::abs(b);
  }
  if (op.flags.nan ? a != a || b != b : a != a && b != b) return add_64(a, b);
  const bool less = a < b || (a == b && std::signbit(a));
  const double chosen = b != b || (a == a && less != (op.mode == 1)) ? a : b;
  return op.flags.xorsign && opposite_signs ? -chosen : chosen;
}

void decode_float_extreme(PtxDecoder& d) {
  take_float_type(d, kFloatTypes);
  d.op.mode = d.mnemonic() == "max";
  d.op.flags.nan = d.take("NaN");
  d.op.flags.xorsign = d.take("xorsign") && d.take("abs");
  d.operands(2);
  d.each_lane(on_reals<extreme>);
}

double negate(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagate_nan(-a, a); }
double magnitude(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagate_nan(std::abs(a), a); }

void decode_float_sign(PtxDecoder& d) {
  take_float_type(d, kFloatTypes);
  d.operands(1);
  d.op.flags.fusible = d.mnemonic() == "neg";
  d.op.mode = static_cast<std::uint8_t>(FloatArithmetic::kNegate);
  d.each_lane(d.mnemonic() == "neg" ? on_reals<negate> : on_reals<magnitude>);
}

void decode_copy_sign(PtxDecoder& d) {
  d.op.type = &d.take_type("f32 f64");
  d.operands(2);
  d.each_lane([](const PtxOp& op, const LaneSources& s) {
    const uint64_t sign = op.type->format.sign();
    return LaneResult{(s[0] & sign) | (s[1] & ~sign)};
  });
}

constexpr auto kFloatInstructions = std::to_array<PtxInstruction>({
    {"add sub mul fma mad", decode_arithmetic},
    {"min max", decode_float_extreme},
    {"neg abs", decode_float_sign},
    {"copysign", decode_copy_sign},
    {"div rcp sqrt rsqrt ex2 tanh lg2 sin cos", decode_float_function},
});

}  // namespace

void make_float_arithmetic(PtxOp& op) {
  constexpr std::array kSingle = {vectorized<add_32>, vectorized<subtract_32>, vectorized<multiply_32>,
                                  multiply_add_32};
  constexpr std::array kDouble = {vectorized<add_64>, vectorized<subtract_64>, vectorized<multiply_64>,
                                  vectorized<multiply_add_64>};
  const PtxFlags& flags = op.flags;
  const bool plain = op.rounding == FloatRounding::kNearestEven && !flags.ftz && !flags.sat && !flags.relu &&
                     (op.type->bits == 32 || (!flags.negate_product && !flags.negate_addend));
  op.lane = on_reals<arithmetic>;
  op.run = !plain || op.type->format.bits() < 32 ? run_each_lane : (op.type->bits == 32 ? kSingle : kDouble)[op.mode];
}

double propagate_nan(double result, double first, double second, double third) {
  if (result == result) return result;
  for (const double source : {first, second, third}) {
    if (source != source) return std::bit_cast<double>(std::bit_cast<uint64_t>(source) | kQuietBit);
  }
  return std::bit_cast<double>(kInvalidDouble);
}

LaneResult compute_reals(const PtxOp& op, const LaneSources& s, RealFunction function) {
  const FloatFormat format = op.type->format;
  const bool on_host = format == kFloat64 && op.rounding != FloatRounding::kNearestEven;
  uint64_t result = 0;
  for (unsigned at = 0; at < op.type->bits; at += format.bits()) {
    const auto real = [&](unsigned i) {
      return decode_float(op.flags.ftz ? flush_subnormal(s[i] >> at, format) : s[i] >> at, format);
    };
    const double value =
        on_host ? in_rounding_mode(op, function, real(0), real(1), real(2)) : function(op, real(0), real(1), real(2));
    result |= finish_float(op, value, format, op.flags.ftz) << at;
  }
  return {result};
}

void take_float_type(PtxDecoder& d, std::string_view types) {
  d.op.type = &d.take_type(types);
  d.op.flags.ftz = d.take("ftz");
  if (d.op.type->format == kFloat64) d.op.unit = InstructionClass::kDouble;
}

bool take_rounding(PtxDecoder& d) {
  const std::optional<unsigned> rounding = d.choice("rn rz rm rp");
  d.op.rounding = static_cast<FloatRounding>(rounding.value_or(0));
  return rounding.has_value();
}

uint64_t finish_float(const PtxOp& op, double value, FloatFormat format, bool flush) {
  if (op.flags.sat) value = value > 0 ? std::min(value, 1.0) : 0;
  if (op.flags.relu && value <= 0) value = 0;
  uint64_t bits = encode_float(value, format, op.rounding);
  if (op.flags.satfinite && value == value)
    bits = (bits & format.sign()) | std::min(bits & ~format.sign(), largest_float(format));
  if (!flush) return bits;
  // A result is flushed if it would be below the normal range after rounding with an unlimited exponent.
  const uint64_t doubled = encode_float(2 * value, format, op.rounding);
  return low_bits(doubled >> format.fraction_bits, format.exponent_bits) < 2 ? bits & format.sign() : bits;
}

// The adders at global memory flush single precision, and pass a double's NaN on untouched.
uint64_t float_sum(const PtxType& type, uint64_t old, uint64_t operand, bool in_shared) {
  for (const uint64_t bits : {operand, old}) {
    if (!in_shared && type.format == kFloat64 && std::isnan(std::bit_cast<double>(bits))) return bits;
  }
  return compute_reals({.flags = {.ftz = !in_shared && type.format == kFloat32}, .type = &type}, {operand, old},
                       arithmetic)
      .value;
}

uint64_t float_extreme(const PtxType& type, uint64_t a, uint64_t b, bool maximum) {
  return compute_reals({.mode = maximum, .type = &type}, {a, b}, extreme).value;
}

std::span<const PtxInstruction> float_instructions() { return kFloatInstructions; }

}  // namespace cbar
