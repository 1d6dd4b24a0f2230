// The .approx instructions, bit for bit as an H100 computes them. Its special function unit interpolates in tables, and
// takes subnormal numbers for zero.
#pragma once

#include <cstdint>

#include "tb/harness/ptx/syntax/types.h"

namespace cbar {

// Each gives a value that `format` holds exactly. Doubles use only the upper word of their operand and result.
double unit_reciprocal(double x, FloatFormat format);
double unit_reciprocal_root(double x, FloatFormat format);
double unit_square_root(double x);
double unit_exp2(double x);
double unit_log2(double x);
double unit_tanh(double x);
double unit_sine(double radians, bool cosine);

}  // namespace cbar
