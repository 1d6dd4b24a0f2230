// Floating-point arithmetic. Formats narrower than a double compute in doubles and round once.
#include "sc_models/ptx/isa/float_ops.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "sc_models/ptx/isa/decoder.h"
#include "sc_models/ptx/isa/memory.h"

namespace cbar {
namespace {

using std::uint32_t;
using std::uint64_t;
using enum FloatArithmetic;

constexpr std::string_view kFloatTypes = "f32 f64 f16 f16x2 bf16 bf16x2";
constexpr uint64_t kQuietBit = uint64_t{1} << 51;
constexpr uint64_t kInvalidDouble = 0xFFF8ULL << 48;

// Single precision has one NaN.
float canonical(float value) { return value == value ? value : std::bit_cast<float>(INT32_MAX); }

// Double precision passes on the first of these that is a NaN.
double propagated(double result, double first, double second = 0, double third = 0) {
  if (result == result) return result;
  for (const double source : {first, second, third}) {
    if (source != source) return std::bit_cast<double>(std::bit_cast<uint64_t>(source) | kQuietBit);
  }
  return std::bit_cast<double>(kInvalidDouble);
}

float add_32(float a, float b) { return canonical(a + b); }
float subtract_32(float a, float b) { return canonical(a - b); }
float multiply_32(float a, float b) { return canonical(a * b); }
float multiply_add_32(float a, float b, float c) { return canonical(std::fma(a, b, c)); }
double add_64(double a, double b) { return propagated(a + b, b, a); }
double subtract_64(double a, double b) { return propagated(a - b, b, a); }
double multiply_64(double a, double b) { return propagated(a * b, b, a); }
double multiply_add_64(double a, double b, double c) { return propagated(std::fma(a, b, c), b, c, a); }

using RealFunction = double (*)(const PtxOp&, double, double, double);

// The host rounds doubles itself. The compiler cannot move the arithmetic across a call through a volatile pointer.
double in_rounding_mode(const PtxOp& op, RealFunction function, double a, double b, double c) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const volatile RealFunction opaque = function;
  std::fesetround(kModes[static_cast<unsigned>(op.rounding)]);
  const volatile double result = opaque(op, a, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

LaneResult by_element(const PtxOp& op, const LaneSources& s, RealFunction function) {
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

template <RealFunction Function>
LaneResult real(const PtxOp& op, const LaneSources& s) {
  return by_element(op, s, Function);
}

double arithmetic(const PtxOp& op, double a, double b, double c) {
  const auto negated = [](double value, bool negate) { return negate && value == value ? -value : value; };
  const auto mode = static_cast<FloatArithmetic>(op.mode);
  const bool is_double = op.type->format == kFloat64;
  if (mode == kMultiply) return multiply_64(a, b);
  if (mode != kMultiplyAdd) {
    b = negated(b, mode == kSubtract);
    return is_double ? add_64(a, b) : sticky_sum(a, b, op.rounding);
  }
  a = negated(a, op.flags.negate_product);
  c = negated(c, op.flags.negate_addend);
  return is_double ? multiply_add_64(a, b, c) : sticky_sum(a * b, c, op.rounding);
}

void take_modifiers(PtxDecoder& d, std::string_view types) {
  d.op.type = &d.take_type(types);
  d.op.flags.ftz = d.take("ftz");
  if (d.op.type->format == kFloat64) d.op.unit = InstructionClass::kDouble;
}

bool take_rounding(PtxDecoder& d) {
  const std::optional<unsigned> rounding = d.choice("rn rz rm rp");
  d.op.rounding = static_cast<FloatRounding>(rounding.value_or(0));
  return rounding.has_value();
}

void decode_arithmetic(PtxDecoder& d) {
  take_modifiers(d, kFloatTypes);
  d.op.mode = position_in("add sub mul", d.mnemonic()).value_or(static_cast<unsigned>(kMultiplyAdd));
  const bool has_addend = d.op.mode == static_cast<unsigned>(kMultiplyAdd);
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

void decode_extreme(PtxDecoder& d) {
  take_modifiers(d, kFloatTypes);
  d.op.mode = d.mnemonic() == "max";
  d.op.flags.nan = d.take("NaN");
  d.op.flags.xorsign = d.take("xorsign") && d.take("abs");
  d.operands(2);
  d.each_lane(real<extreme>);
}

double negate(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagated(-a, a); }
double magnitude(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagated(std::abs(a), a); }

void decode_sign(PtxDecoder& d) {
  take_modifiers(d, kFloatTypes);
  d.operands(1);
  d.op.flags.fusible = d.mnemonic() == "neg";
  d.op.mode = static_cast<std::uint8_t>(kNegate);
  d.each_lane(d.mnemonic() == "neg" ? real<negate> : real<magnitude>);
}

void decode_copy_sign(PtxDecoder& d) {
  d.op.type = &d.take_type("f32 f64");
  d.operands(2);
  d.each_lane([](const PtxOp& op, const LaneSources& s) {
    const uint64_t sign = op.type->format.sign();
    return LaneResult{(s[0] & sign) | (s[1] & ~sign)};
  });
}

// A double's quotient or root of narrower numbers is never so close to a rounding boundary that it rounds twice.
double quotient(const PtxOp& /*op*/, double a, double b, double /*c*/) { return propagated(a / b, a, b); }
double reciprocal(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagated(1 / a, a); }
double root(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagated(std::sqrt(a), a); }
double reciprocal_root(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  return propagated(static_cast<double>(1 / std::sqrt(static_cast<long double>(a))), a);
}

template <float (*Function)(float)>
double approximate(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  return Function(static_cast<float>(a));
}

double approximate_quotient(const PtxOp& /*op*/, double a, double b, double /*c*/) {
  return a * approximate_reciprocal(static_cast<float>(b));
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 see, and give, only the upper word.
template <RealFunction Function>
LaneResult coarse(const PtxOp& op, const LaneSources& s) {
  constexpr uint64_t kUpper = uint64_t{UINT32_MAX} << 32;
  const uint64_t result = by_element(op, {s[0] & kUpper}, Function).value;
  return {std::isnan(std::bit_cast<double>(result)) ? uint64_t{INT32_MAX} << 32 : result & kUpper};
}

struct Function {
  std::string_view name;
  std::string_view types;
  PtxLaneFunction approximation;
  PtxLaneFunction exact = nullptr;
  PtxLaneFunction upper_word = nullptr;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"div", "f32 f64", real<approximate_quotient>, real<quotient>},
    {"rcp", "f32 f64", real<approximate<approximate_reciprocal>>, real<reciprocal>, coarse<reciprocal>},
    {"sqrt", "f32 f64", real<approximate<approximate_square_root>>, real<root>},
    {"rsqrt", "f32 f64", real<approximate<approximate_reciprocal_root>>, real<reciprocal_root>,
     coarse<reciprocal_root>},
    {"ex2", "f32 f16 f16x2 bf16 bf16x2", real<approximate<approximate_exp2>>},
    {"tanh", "f32 f16 f16x2 bf16 bf16x2", real<approximate<approximate_tanh>>},
    {"lg2", "f32", real<approximate<approximate_log2>>},
    {"sin", "f32", real<approximate<approximate_sine>>},
    {"cos", "f32", real<approximate<approximate_cosine>>},
});

void decode_function(PtxDecoder& d) {
  const Function& function =
      *std::find_if(kFunctions.begin(), kFunctions.end(), [&](auto& f) { return f.name == d.mnemonic(); });
  take_modifiers(d, function.types);
  const bool is_double = d.op.type->format == kFloat64;
  const bool rounded = function.exact != nullptr && take_rounding(d);
  if (!rounded) d.op.mode = d.required_choice("approx full");
  d.op.unit = InstructionClass::kSfu;
  d.operands(function.name == "div" ? 2 : 1);
  d.each_lane(is_double && !rounded && d.op.flags.ftz ? function.upper_word
              : is_double || rounded                  ? function.exact
                                                      : function.approximation);
  if (d.op.lane == nullptr) d.refuse_form();
}

constexpr auto kInstructions = std::to_array<PtxInstruction>({
    {"add sub mul fma mad", decode_arithmetic},
    {"min max", decode_extreme},
    {"neg abs", decode_sign},
    {"copysign", decode_copy_sign},
    {"div rcp sqrt rsqrt ex2 tanh lg2 sin cos", decode_function},
});

}  // namespace

void make_float_arithmetic(PtxOp& op) {
  constexpr std::array kSingle = {vectorized<add_32>, vectorized<subtract_32>, vectorized<multiply_32>,
                                  vectorized<multiply_add_32>};
  constexpr std::array kDouble = {vectorized<add_64>, vectorized<subtract_64>, vectorized<multiply_64>,
                                  vectorized<multiply_add_64>};
  const PtxFlags& flags = op.flags;
  const bool plain = op.rounding == FloatRounding::kNearestEven && !flags.ftz && !flags.sat && !flags.relu &&
                     !flags.negate_product && !flags.negate_addend;
  op.lane = real<arithmetic>;
  op.run = !plain || op.type->format.bits() < 32 ? run_each_lane : (op.type->bits == 32 ? kSingle : kDouble)[op.mode];
}

uint64_t finish_float(const PtxOp& op, double value, FloatFormat format, bool flush) {
  if (op.flags.sat) value = value > 0 ? std::min(value, 1.0) : 0;
  if (op.flags.relu && value <= 0) value = 0;
  uint64_t bits = encode_float(value, format, op.rounding);
  if (op.flags.satfinite && value == value)
    bits = (bits & format.sign()) | std::min(bits & ~format.sign(), largest_float(format));
  return flush ? flush_subnormal(bits, format) : bits;
}

uint64_t float_sum(const PtxType& type, uint64_t a, uint64_t b, bool flush) {
  return by_element({.flags = {.ftz = flush}, .type = &type}, {a, b}, arithmetic).value;
}

uint64_t float_extreme(const PtxType& type, uint64_t a, uint64_t b, bool maximum) {
  return by_element({.mode = maximum, .type = &type}, {a, b}, extreme).value;
}

std::span<const PtxInstruction> float_instructions() { return kInstructions; }

}  // namespace cbar
