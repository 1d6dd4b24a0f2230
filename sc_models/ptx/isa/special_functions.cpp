#include <cmath>

#include "sc_models/ptx/isa/float_ops.h"

namespace cbar {

float approximate_reciprocal(float x) { return 1 / x; }
float approximate_square_root(float x) { return std::sqrt(x); }
float approximate_reciprocal_root(float x) { return 1 / std::sqrt(double{x}); }
float approximate_exp2(float x) { return std::exp2(double{x}); }
float approximate_log2(float x) { return std::log2(double{x}); }
float approximate_sine(float x) { return std::sin(double{x}); }
float approximate_cosine(float x) { return std::cos(double{x}); }
float approximate_tanh(float x) { return std::tanh(double{x}); }

}  // namespace cbar
