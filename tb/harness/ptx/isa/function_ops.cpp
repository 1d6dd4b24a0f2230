// Division, roots and the transcendental functions. The approximate ones scale their operands into the range of the
// special function unit in the steps that NVIDIA's assembler emits.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/float_ops.h"
#include "tb/harness/ptx/isa/special_functions.h"

namespace cbar {
namespace {

constexpr double kScaleUp = 0x1p24;
constexpr double kScaleDown = 0.25;

bool is_tiny(double x) { return std::abs(x) < FLT_MIN; }
bool is_huge(double x) { return std::abs(x) > 0x1p126; }

// A double's quotient or root of narrower numbers is never so close to a rounding boundary that it rounds twice.
double quotient(const PtxOp& /*op*/, double a, double b, double /*c*/) { return propagate_nan(a / b, a, b); }
double reciprocal(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagate_nan(1 / a, a); }
double root(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return propagate_nan(std::sqrt(a), a); }

double refined_reciprocal_root(const PtxOp& op, double a, double /*b*/, double /*c*/) {
  if (a > 0 && a < DBL_MIN) return refined_reciprocal_root(op, a * 0x1p54, 0, 0) * 0x1p27;
  if (!std::isnormal(a) || a < 0) return propagate_nan(1 / std::sqrt(a), a);
  const double guess = unit_reciprocal_root(a, kFloat64);
  const double error = std::fma(a, -(guess * guess), 1);
  return std::fma(std::fma(error, 0.375, 0.5), guess * error, guess);
}

template <double (*Unit)(double, FloatFormat)>
double upper_word(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  const double result = Unit(std::bit_cast<double>(std::bit_cast<std::uint64_t>(a) >> 32 << 32), kFloat64);
  return std::isnan(result) ? std::bit_cast<double>(std::uint64_t{INT32_MAX} << 32) : result;
}

double rough_reciprocal(const PtxOp& op, double a, double /*b*/, double /*c*/) {
  const double scale = op.flags.ftz ? 1 : is_huge(a) ? kScaleDown : is_tiny(a) ? kScaleUp : 1;
  return scale * unit_reciprocal(a * scale, kFloat32);
}

double rough_root(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  return is_tiny(a) ? unit_square_root(a * kScaleUp) * 0x1p-12 : unit_square_root(a);
}

double rough_reciprocal_root(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  return is_tiny(a) ? unit_reciprocal_root(a * kScaleUp, kFloat32) * 0x1p12 : unit_reciprocal_root(a, kFloat32);
}

// A result in half precision is cut, not rounded, but overflows all the same.
double cut(double result, FloatFormat format) {
  return format == kFloat16 && result >= 0x1p16
             ? result
             : decode_float(encode_float(result, format, FloatRounding::kZero), format);
}

double rough_exp2(const PtxOp& op, double a, double /*b*/, double /*c*/) {
  const FloatFormat format = op.type->format;
  if (a < -126 && !op.flags.ftz && format == kFloat32) return std::pow(unit_exp2(a / 2), 2);
  return cut(unit_exp2(a), format);
}

double rough_log2(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) {
  return is_tiny(a) ? unit_log2(a * kScaleUp) - 24 : unit_log2(a);
}

double rough_sine(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return unit_sine(a, false); }
double rough_cosine(const PtxOp& /*op*/, double a, double /*b*/, double /*c*/) { return unit_sine(a, true); }

double rough_tanh(const PtxOp& op, double a, double /*b*/, double /*c*/) { return cut(unit_tanh(a), op.type->format); }

// Mode 1 is div.full, which also scales large divisors.
double division_scale(const PtxOp& op, double divisor) {
  return op.mode == 1 && is_huge(divisor) ? kScaleDown : is_tiny(divisor) && !op.flags.ftz ? kScaleUp : 1;
}

double scaled_dividend(const PtxOp& op, double a, double b, double /*c*/) { return a * division_scale(op, b); }

double scaled_reciprocal(const PtxOp& op, double /*a*/, double b, double /*c*/) {
  return unit_reciprocal(b * division_scale(op, b), kFloat32);
}

// An approximate division ends in a multiplication of its own, which may be fused with an addition.
void split_division(PtxDecoder& d) {
  PtxOp factors = d.op;
  factors.destinations = {d.builder.temporary(1), d.builder.temporary(1)};
  factors.destination_count = 2;
  factors.guard = kAlwaysTrue;
  factors.run = [](const PtxOp& op, PtxContext& context) {
    for_each_lane(context.lanes, [&](unsigned lane) {
      const LaneSources sources = {context.read32(op.sources[0], lane), context.read32(op.sources[1], lane)};
      context.write(op.destinations[0], lane, compute_reals(op, sources, scaled_dividend).value);
      context.write(op.destinations[1], lane, compute_reals(op, sources, scaled_reciprocal).value);
    });
  };
  d.op.sources = factors.destinations;
  d.builder.emit(std::move(factors));
  d.op.unit = InstructionClass::kAlu;
  d.op.mode = static_cast<std::uint8_t>(FloatArithmetic::kMultiply);
  d.op.flags.fusible = true;
  make_float_arithmetic(d.op);
}

struct Function {
  std::string_view name;
  std::string_view types;
  PtxLaneFunction approximate;
  PtxLaneFunction rounded = nullptr;
  PtxLaneFunction approximate_double = nullptr;
  PtxLaneFunction flushed_double = nullptr;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"div", "f32 f64", nullptr, on_reals<quotient>},
    {"rcp", "f32 f64", on_reals<rough_reciprocal>, on_reals<reciprocal>, nullptr,
     on_reals<upper_word<unit_reciprocal>>},
    {"sqrt", "f32 f64", on_reals<rough_root>, on_reals<root>},
    {"rsqrt", "f32 f64", on_reals<rough_reciprocal_root>, nullptr, on_reals<refined_reciprocal_root>,
     on_reals<upper_word<unit_reciprocal_root>>},
    {"ex2", "f32 f16 f16x2 bf16 bf16x2", on_reals<rough_exp2>},
    {"tanh", "f32 f16 f16x2 bf16 bf16x2", on_reals<rough_tanh>},
    {"lg2", "f32", on_reals<rough_log2>},
    {"sin", "f32", on_reals<rough_sine>},
    {"cos", "f32", on_reals<rough_cosine>},
});

}  // namespace

void decode_float_function(PtxDecoder& d) {
  const Function& function =
      *std::find_if(kFunctions.begin(), kFunctions.end(), [&](auto& f) { return f.name == d.mnemonic(); });
  const bool divides = function.name == "div";
  take_float_type(d, function.types);
  d.op.unit = InstructionClass::kSfu;
  d.operands(divides ? 2 : 1);
  if (function.rounded != nullptr && take_rounding(d)) return d.each_lane(function.rounded);
  d.op.mode = d.required_choice(divides ? "approx full" : "approx");
  const bool is_double = d.op.type->format == kFloat64;
  if (divides && !is_double) return split_division(d);
  d.each_lane(!is_double       ? function.approximate
              : d.op.flags.ftz ? function.flushed_double
                               : function.approximate_double);
  if (d.op.lane == nullptr) d.refuse_form();
}

}  // namespace cbar
