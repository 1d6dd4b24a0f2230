// What the floating-point instructions share with the conversions and with the pass that fuses them.
#pragma once

#include <cstdint>

#include "sc_models/ptx/link/code.h"

namespace cbar {

// A floating-point operation's `mode`, for those that can be fused.
enum class FloatArithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kMultiplyAdd, kNegate };

// Chooses the handler of an addition, a subtraction, a multiplication or a fused multiply-add from its modifiers.
void make_float_arithmetic(PtxOp& op);

// Applies .sat, .relu, the rounding, .satfinite and .ftz to a result.
std::uint64_t finish_float(const PtxOp& op, double value, FloatFormat format, bool flush);

// Results of the special function unit, which are close to the exact ones but not rounded from them.
float approximate_reciprocal(float x);
float approximate_square_root(float x);
float approximate_reciprocal_root(float x);
float approximate_exp2(float x);
float approximate_log2(float x);
float approximate_sine(float x);
float approximate_cosine(float x);
float approximate_tanh(float x);

}  // namespace cbar
