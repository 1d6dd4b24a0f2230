// cvt, between all integer and floating-point types.
#include <algorithm>
#include <cmath>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/float_ops.h"

namespace cbar {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr std::string_view kConvertedTypes =
    "u32 u64 s32 s64 f32 f64 u16 s16 u8 s8 f16 bf16 f16x2 bf16x2 tf32 e4m3x2 e5m2x2";

constexpr unsigned kTensorPadding = kFloat32.bits() - kTensorFloat32.bits();

uint64_t largest(const PtxType& type) { return low_bits(UINT64_MAX, type.bits - type.is_signed()); }
int64_t smallest(const PtxType& type) { return type.is_signed() ? -static_cast<int64_t>(largest(type)) - 1 : 0; }

uint64_t saturate(uint64_t value, bool is_signed, const PtxType& to) {
  if (is_signed && static_cast<int64_t>(value) < 0) return std::max(static_cast<int64_t>(value), smallest(to));
  return std::min(value, largest(to));
}

LaneResult integer_to_integer(const PtxOp& op, const LaneSources& s) {
  const uint64_t value = extend_bits(s[0], *op.source_type);
  return {op.flags.sat ? saturate(value, op.source_type->is_signed(), *op.type) : extend_bits(value, *op.type)};
}

uint32_t low_word(uint32_t value) { return value; }

template <class T>
uint64_t widen(T value) {
  return value;
}

template <class T>
float nearest_float(T value) {
  return static_cast<float>(value);
}

LaneResult integer_to_float(const PtxOp& op, const LaneSources& s) {
  const uint64_t value = extend_bits(s[0], *op.source_type);
  const bool negative = op.source_type->is_signed() && value >> 63 != 0;
  if (op.flags.sat) return {encode_float(!negative && value != 0 ? 1.0 : 0.0, op.type->format)};
  return {encode_float(negative, negative ? 0 - value : value, 0, op.type->format, op.rounding)};
}

double read_real(const PtxOp& op, uint64_t bits) {
  const FloatFormat format = op.source_type->format;
  const bool flushes = op.flags.ftz && format == kFloat32 && op.type->format != kFloat16;
  const double value = decode_float(flushes ? flush_subnormal(bits, format) : bits, format);
  if (!op.flags.integral) return value;
  switch (op.rounding) {
    case FloatRounding::kZero:
      return std::trunc(value);
    case FloatRounding::kDown:
      return std::floor(value);
    case FloatRounding::kUp:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

LaneResult float_to_integer(const PtxOp& op, const LaneSources& s) {
  const PtxType& to = *op.type;
  const double value = read_real(op, s[0]);
  if (std::isnan(value))
    return {to.bits == 64 || op.source_type->bits == 64 ? extend_bits(uint64_t{1} << (to.bits - 1), to) : 0};
  if (value >= static_cast<double>(largest(to))) return {largest(to)};
  if (value <= static_cast<double>(smallest(to))) return {static_cast<uint64_t>(smallest(to))};
  return {value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value)};
}

// Between single and double precision, a NaN keeps its sign and the top of its payload.
uint64_t convert_nan(uint64_t bits, FloatFormat from, FloatFormat to) {
  const uint64_t payload = low_bits(bits, from.fraction_bits) << (64 - from.fraction_bits) | uint64_t{1} << 63;
  return ((bits & from.sign()) != 0 ? to.sign() : 0) | (largest_float(to) + 1) | payload >> (64 - to.fraction_bits);
}

uint64_t convert_element(const PtxOp& op, uint64_t bits) {
  const FloatFormat from = op.source_type->format;
  const FloatFormat to = op.type->format;
  const double value = read_real(op, bits);
  if (std::isnan(value) && !op.flags.sat) {
    if (from == kFloat64 || to == kFloat64)
      return convert_nan(op.flags.ftz && from == kFloat32 ? INT32_MAX : bits, from, to);
    // These two are done in integer arithmetic, which keeps the bits.
    if (from == kBrainFloat16 && to == kFloat32) return bits << 16;
    if (op.rounding == FloatRounding::kNearestAway)
      return ((bits >> kTensorPadding) - op.flags.satfinite) << kTensorPadding;
  }
  return finish_float(op, value, to, op.flags.ftz && to == kFloat32) << (op.type->element_bits() - to.bits());
}

// Of two sources, the first goes to the upper half.
LaneResult float_to_float(const PtxOp& op, const LaneSources& s) {
  if (op.type->elements == 1) return {convert_element(op, s[0])};
  const bool packed = op.source_count == 1;
  const uint64_t high = convert_element(op, packed ? s[0] >> op.source_type->element_bits() : s[0]);
  return {high << op.type->element_bits() | convert_element(op, s[packed ? 0 : 1])};
}

LaneResult pack(const PtxOp& op, const LaneSources& s) {
  const unsigned bits = op.type->bits;
  const auto part = [&](unsigned i) { return low_bits(saturate(extend_bits(s[i], 32, true), true, *op.type), bits); };
  return {(s[2] << bits | part(0)) << bits | part(1)};
}

void decode_pack(PtxDecoder& d) {
  d.required_choice("sat");
  d.op.type = &d.take_type("u16 s16 u8 s8 u4 s4 u2 s2");
  const PtxType& word = d.take_type("s32");
  d.destination(word);
  d.sources(word, d.take("b32") ? 3 : 2);
  d.each_lane(pack);
}

void choose_integer_handler(PtxOp& op) {
  const PtxType& from = *op.source_type;
  if (op.flags.sat || from.bits < 32 || op.type->bits < 32 || op.destinations[0].rows != op.type->rows()) return;
  if (op.type->bits == 32) op.run = vectorized<low_word>;
  if (op.type->bits > from.bits)
    op.run = from.is_signed() ? vectorized<widen<std::int32_t>> : vectorized<widen<uint32_t>>;
}

void decode_convert(PtxDecoder& d) {
  if (d.take("pack")) return decode_pack(d);
  PtxOp& op = d.op;
  const PtxType& to = *(op.type = &d.take_type(kConvertedTypes));
  const PtxType& from = *(op.source_type = &d.take_type(kConvertedTypes));
  const std::optional<unsigned> integral = d.choice("rni rzi rmi rpi");
  op.rounding = static_cast<FloatRounding>(integral ? *integral : d.choice("rn rz rm rp rna").value_or(0));
  op.flags = {.ftz = d.take("ftz"),
              .sat = d.take("sat"),
              .relu = d.take("relu"),
              .satfinite = d.take("satfinite"),
              .integral = integral.has_value()};
  const bool both_float = to.is_float() && from.is_float();
  if (from.name == "tf32" || from.elements > to.elements || (to.elements > 1 && !both_float)) d.refuse_form();
  d.destination(to, true);
  d.source(from, true);
  if (to.elements > from.elements) d.source(from);
  d.each_lane(both_float        ? float_to_float
              : to.is_float()   ? integer_to_float
              : from.is_float() ? float_to_integer
                                : integer_to_integer);
  if (op.lane == integer_to_integer) return choose_integer_handler(op);
  op.unit = InstructionClass::kSfu;
  if (op.lane == integer_to_float && from.bits == 32 && to.format == kFloat32 && op.destinations[0].rows == 1 &&
      !op.flags.sat && op.rounding == FloatRounding::kNearestEven) {
    op.run = from.is_signed() ? vectorized<nearest_float<std::int32_t>> : vectorized<nearest_float<uint32_t>>;
  }
}

constexpr auto kConvertInstructions = std::to_array<PtxInstruction>({{"cvt", decode_convert}});

}  // namespace

std::span<const PtxInstruction> convert_instructions() { return kConvertInstructions; }

}  // namespace cbar
