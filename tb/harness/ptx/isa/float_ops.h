// What the floating-point instructions share with the conversions and with the pass that fuses them.
#pragma once

#include <cstdint>

#include "tb/harness/ptx/link/code.h"

namespace cbar {

class PtxDecoder;

// A floating-point operation's `mode`, for those that can be fused.
enum class FloatArithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kMultiplyAdd, kNegate };

// Chooses the handler of an addition, a subtraction, a multiplication or a fused multiply-add from its modifiers.
void make_float_arithmetic(PtxOp& op);

// Applies .sat, .relu, the rounding, .satfinite and .ftz to a result.
std::uint64_t finish_float(const PtxOp& op, double value, FloatFormat format, bool flush);

// Double precision passes on the first of these that is a NaN.
double propagate_nan(double result, double first, double second = 0, double third = 0);

// Applies a function to each element of op.type, under the operation's modifiers.
using RealFunction = double (*)(const PtxOp&, double, double, double);
LaneResult compute_reals(const PtxOp& op, const LaneSources& sources, RealFunction function);

template <RealFunction Function>
LaneResult on_reals(const PtxOp& op, const LaneSources& sources) {
  return compute_reals(op, sources, Function);
}

// The first also takes .ftz. The second returns whether there was a rounding modifier.
void take_float_type(PtxDecoder& decoder, std::string_view types);
bool take_rounding(PtxDecoder& decoder);

// Division, roots and the transcendental functions.
void decode_float_function(PtxDecoder& decoder);

}  // namespace cbar
