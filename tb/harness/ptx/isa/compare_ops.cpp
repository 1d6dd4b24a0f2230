// Comparison and selection: setp, set, selp, slct and testp.
#include <cmath>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using std::uint32_t;
using std::uint64_t;

// A comparison is the set of outcomes for which it holds.
enum Outcome : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class Reader>
uint32_t compare_lanes(unsigned outcomes, bool has_nan, Reader a, Reader b) {
  // Its opposite may need fewer passes over the lanes.
  const bool opposite = has_nan ? (outcomes & kUnordered) != 0 : std::popcount(outcomes) > 1;
  if (opposite) outcomes = ~outcomes;
  uint32_t lanes = 0;
  if ((outcomes & kLess) != 0) lanes |= lanes_where([&](unsigned lane) { return a[lane] < b[lane]; });
  if ((outcomes & kEqual) != 0) lanes |= lanes_where([&](unsigned lane) { return a[lane] == b[lane]; });
  if ((outcomes & kGreater) != 0) lanes |= lanes_where([&](unsigned lane) { return a[lane] > b[lane]; });
  return opposite ? ~lanes : lanes;
}

double real_value(const PtxOp& op, uint64_t bits) {
  const FloatFormat format = op.source_type->format;
  return decode_float(op.flags.ftz ? flush_subnormal(bits, format) : bits, format);
}

// Reads one element of a narrow or flushed floating-point operand.
struct RealReader {
  double operator[](unsigned lane) const { return real_value(op, row[lane] >> shift); }

  const PtxOp& op;
  const RegisterRow& row;
  unsigned shift;
};

template <class T>
uint32_t compare_as(const PtxOp& op, const PtxContext& context) {
  return compare_lanes(op.mode, std::is_floating_point_v<T>, LaneReader<T>(context, op.sources[0]),
                       LaneReader<T>(context, op.sources[1]));
}

uint32_t compare(const PtxOp& op, const PtxContext& context, unsigned element) {
  static constexpr std::array kUnsigned = {compare_as<std::uint16_t>, compare_as<uint32_t>, compare_as<uint64_t>};
  static constexpr std::array kSigned = {compare_as<std::int16_t>, compare_as<std::int32_t>, compare_as<std::int64_t>};
  const PtxType& type = *op.source_type;
  if (!type.is_float()) return (type.is_signed() ? kSigned : kUnsigned)[type.bits / 32](op, context);
  if (type.format == kFloat64) return compare_as<double>(op, context);
  if (type.format == kFloat32 && !op.flags.ftz) return compare_as<float>(op, context);
  const auto reader = [&](unsigned source) { return RealReader{op, *context.rows(op.sources[source]), 16 * element}; };
  return compare_lanes(op.mode, true, reader(0), reader(1));
}

// `immediate` says how the third source joins in. Without one, that source is false and the operation is `or`.
uint32_t combined(const PtxOp& op, const PtxContext& context, uint32_t lanes) {
  const uint32_t other = context.predicate(op.sources[2]);
  return op.immediate == 0 ? lanes | other : op.immediate == 1 ? lanes & other : lanes ^ other;
}

void set_predicates(const PtxOp& op, PtxContext& context) {
  const uint32_t holds = compare(op, context, 0);
  const uint32_t first = combined(op, context, holds);
  if (op.destination_count > 1) {
    context.write_predicate(op.destinations[1],
                            combined(op, context, op.source_type->elements > 1 ? compare(op, context, 1) : ~holds));
  }
  context.write_predicate(op.destinations[0], first);
}

void set_value(const PtxOp& op, PtxContext& context) {
  const bool packed = op.source_type->elements > 1;
  const uint32_t low = combined(op, context, compare(op, context, 0));
  const uint32_t high = packed ? combined(op, context, compare(op, context, 1)) : 0;
  const uint32_t truth = op.type->is_float() ? encode_float(1.0, op.type->format) : packed ? UINT16_MAX : UINT32_MAX;
  write_all_lanes(context, op.destinations[0], [&](unsigned lane) {
    return (has_lane(low, lane) ? truth : 0) | (has_lane(high, lane) ? truth << 16 : 0);
  });
}

void decode_comparison(PtxDecoder& d) {
  constexpr std::string_view kOrdered = "- lt eq le gt ne ge num nan ltu equ leu gtu neu geu";
  PtxOp& op = d.op;
  const bool sets_value = d.mnemonic() == "set";
  if (sets_value) op.type = &d.take_type("u32 s32 f32 u16 s16 f16 bf16 f16x2 bf16x2");
  op.source_type = &d.take_type("s32 u32 b32 s64 u64 b64 f32 f64 s16 u16 b16 f16 bf16 f16x2 bf16x2");
  const bool is_float = op.source_type->is_float();
  const std::optional<unsigned> unsigned_name = is_float ? std::nullopt : d.choice("- lo - ls hi - hs");
  op.mode = unsigned_name ? *unsigned_name
                          : d.required_choice(is_float ? kOrdered : kOrdered.substr(0, kOrdered.find(" num")));
  op.flags.ftz = d.take("ftz");
  if (op.source_type->format == kFloat64) op.unit = InstructionClass::kDouble;
  if (sets_value) {
    d.destination(*op.type);
  } else {
    d.destination_pair(ptx_type("pred"));
  }
  d.sources(*op.source_type, 2);
  if (const std::optional<unsigned> joins = d.choice("or and xor")) {
    op.immediate = *joins;
    d.source(ptx_type("pred"));
  }
  op.run = sets_value ? set_value : set_predicates;
}

void select(const PtxOp& op, PtxContext& context) {
  const uint32_t chosen = context.predicate(op.sources[2]);
  for (unsigned i = 0; i < op.destinations[0].rows; ++i) {
    const RegisterRow& a = context.rows(op.sources[0])[i];
    const RegisterRow& b = context.rows(op.sources[1])[i];
    write_all_lanes(context, {op.destinations[0].index + i, 1, 1},
                    [&](unsigned lane) { return b[lane] ^ ((a[lane] ^ b[lane]) & (0U - has_lane(chosen, lane))); });
  }
}

LaneResult select_by_sign(const PtxOp& op, const LaneSources& s) {
  return {(op.source_type->is_float() ? real_value(op, s[2]) >= 0 : s[2] >> 31 == 0) ? s[0] : s[1]};
}

void decode_selection(PtxDecoder& d) {
  d.op.type = &d.take_type(kScalarTypes);
  d.operands(2);
  d.op.source_type = d.mnemonic() == "selp" ? &ptx_type("pred") : &d.take_type("s32 f32");
  d.source(*d.op.source_type);
  d.op.run = select;
  if (d.mnemonic() == "selp") return;
  d.op.flags.ftz = d.take("ftz");
  d.each_lane(select_by_sign);
}

LaneResult test_class(const PtxOp& op, const LaneSources& s) {
  const double value = real_value(op, s[0]);
  const bool subnormal = flush_subnormal(s[0], op.source_type->format) != s[0];
  const std::array results = {std::isfinite(value),
                              std::isinf(value),
                              !std::isnan(value),
                              std::isnan(value),
                              std::isfinite(value) && !subnormal,
                              subnormal};
  return {results[op.mode]};
}

void decode_test(PtxDecoder& d) {
  d.op.mode = d.required_choice("finite infinite number notanumber normal subnormal");
  d.op.source_type = &d.take_type("f32 f64");
  d.destination(ptx_type("pred"));
  d.source(*d.op.source_type);
  d.each_lane(test_class);
}

constexpr auto kCompareInstructions = std::to_array<PtxInstruction>({
    {"setp set", decode_comparison},
    {"selp slct", decode_selection},
    {"testp", decode_test},
});

}  // namespace

std::span<const PtxInstruction> compare_instructions() { return kCompareInstructions; }

}  // namespace cbar
