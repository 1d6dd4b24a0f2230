// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using std::uint32_t;
using std::uint64_t;

// Works on predicates and on registers of any width, a row at a time.
template <class Operation>
void bitwise(const PtxOp& op, PtxContext& context) {
  const PtxOperand to = op.destinations[0];
  if (to.rows == 0)
    return context.write_predicate(to, Operation{}(context.predicate(op.sources[0]), context.predicate(op.sources[1])));
  for (unsigned i = 0; i < to.rows; ++i) {
    const RegisterRow& a = context.rows(op.sources[0])[i];
    const RegisterRow& b = context.rows(op.sources[1])[i];
    RegisterRow result;
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) result[lane] = Operation{}(a[lane], b[lane]);
    context.write_row(to.index + i, result);
  }
}

void decode_logic(PtxDecoder& d) {
  constexpr std::array kHandlers = {bitwise<std::bit_and<>>, bitwise<std::bit_or<>>, bitwise<std::bit_xor<>>};
  d.op.type = &d.take_type("b32 b64 pred b16");
  const std::optional<unsigned> which = position_in("and or xor", d.mnemonic());
  d.operands(which ? 2 : 1);
  if (!which) d.add_source(d.builder.constant(UINT64_MAX, *d.op.type));
  d.op.run = kHandlers[which.value_or(2)];
}

template <class T>
T shift_left(T value, uint32_t count) {
  return count < sizeof(T) * 8 ? value << count : 0;
}

// 16-bit values come back as 32 bits.
template <class T>
auto shift_right(T value, uint32_t count) {
  const auto shifted = value >> std::min<uint32_t>(count, sizeof(T) * 8 - 1);
  return std::is_signed_v<T> || count < sizeof(T) * 8 ? shifted : 0;
}

// Most shifts are by a constant, and only those can use SSE2.
template <class T, auto Shift>
void shift(const PtxOp& op, PtxContext& context) {
  if (op.sources[1].is_register) return vectorized<Shift>(op, context);
  const uint32_t count = context.read32(op.sources[1], 0);
  if (count >= sizeof(T) * 8) return vectorized<Shift>(op, context);
  const LaneReader<T> values(context, op.sources[0]);
  write_all_lanes(context, op.destinations[0], [&](unsigned lane) { return Shift(values[lane], count); });
}

template <class T>
constexpr PtxHandler kShiftRight = shift<T, shift_right<T>>;

void decode_shift(PtxDecoder& d) {
  constexpr std::array kUnsigned = {kShiftRight<std::uint16_t>, kShiftRight<uint32_t>, kShiftRight<uint64_t>};
  constexpr std::array kSigned = {kShiftRight<std::int16_t>, kShiftRight<std::int32_t>, kShiftRight<std::int64_t>};
  const PtxType& type = *(d.op.type = &d.take_type("b32 u32 s32 b64 u64 s64 b16 u16 s16"));
  d.operands(1);
  d.source(ptx_type("u32"));
  if (d.mnemonic() == "shl") {
    d.op.run = type.bits == 64 ? shift<uint64_t, shift_left<uint64_t>> : shift<uint32_t, shift_left<uint32_t>>;
  } else {
    d.op.run = (type.is_signed() ? kSigned : kUnsigned)[type.bits / 32];
  }
}

// A count or a position within 32 bits, under .clamp or .wrap.
unsigned limited(const PtxOp& op, uint64_t count) {
  return op.flags.clamp ? std::min<uint64_t>(count, 32) : count & 31;
}

void take_limit(PtxDecoder& d) { d.op.flags.clamp = d.required_choice("wrap clamp") == 1; }

LaneResult funnel_shift(const PtxOp& op, const LaneSources& s) {
  const uint64_t both = s[1] << 32 | s[0];
  return {op.mode == 0 ? both << limited(op, s[2]) >> 32 : both >> limited(op, s[2])};
}

LaneResult logical_not(const PtxOp& op, const LaneSources& s) { return {low_bits(s[0], op.type->bits) == 0}; }

LaneResult count_ones(const PtxOp& /*op*/, const LaneSources& s) {
  return {static_cast<uint64_t>(std::popcount(s[0]))};
}

LaneResult count_leading_zeros(const PtxOp& op, const LaneSources& s) {
  return {op.type->bits - static_cast<uint64_t>(std::bit_width(s[0]))};
}

LaneResult find_highest(const PtxOp& op, const LaneSources& s) {
  const uint64_t value = extend_bits(s[0], *op.type);
  const uint64_t width = std::bit_width(op.type->is_signed() && value >> 63 != 0 ? ~value : value);
  return {width == 0 ? UINT32_MAX : op.mode == 1 ? op.type->bits - width : width - 1};
}

LaneResult reverse(const PtxOp& op, const LaneSources& s) {
  uint64_t value = __builtin_bswap64(s[0]);
  unsigned distance = 4;
  for (const uint64_t mask : {0x0F0F0F0F0F0F0F0FULL, 0x3333333333333333ULL, 0x5555555555555555ULL}) {
    value = (value & mask) << distance | (value >> distance & mask);
    distance /= 2;
  }
  return {value >> (64 - op.type->bits)};
}

LaneResult find_nth(const PtxOp& /*op*/, const LaneSources& s) {
  const std::int64_t offset = static_cast<std::int32_t>(s[2]);
  std::int64_t left = std::max<std::int64_t>(std::abs(offset), 1);
  const int step = offset > 0 ? 1 : -1;
  for (uint64_t position = s[1]; position < 32; position += step) {
    if ((s[0] >> position & 1) != 0 && --left == 0) return {position};
    if (offset == 0) break;
  }
  return {UINT32_MAX};
}

LaneResult extract_field(const PtxOp& op, const LaneSources& s) {
  const unsigned bits = op.type->bits;
  const unsigned position = s[1] & 0xFF;
  const unsigned length = s[2] & 0xFF;
  if (length == 0 || (position >= bits && !op.type->is_signed())) return {};
  const unsigned start = std::min(position, bits - 1);
  return {extend_bits(s[0] >> start, std::min(length, bits - start), op.type->is_signed())};
}

LaneResult insert_field(const PtxOp& op, const LaneSources& s) {
  const unsigned position = s[2] & 0xFF;
  if (position >= op.type->bits) return {s[1]};
  const uint64_t field = low_bits(UINT64_MAX, s[3] & 0xFF) << position;
  return {(s[1] & ~field) | (s[0] << position & field)};
}

LaneResult extend(const PtxOp& op, const LaneSources& s) {
  return {limited(op, s[1]) == 0 ? 0 : extend_bits(s[0], limited(op, s[1]), op.type->is_signed())};
}

LaneResult make_mask(const PtxOp& op, const LaneSources& s) {
  return {low_bits(UINT64_MAX, limited(op, s[1])) << limited(op, s[0])};
}

// Mode 0 takes its selectors from the third source. The others pick one of four patterns by its low bits.
LaneResult permute(const PtxOp& op, const LaneSources& s) {
  static constexpr std::array<std::array<std::uint16_t, 4>, 6> kPatterns = {{
      {0x3210, 0x4321, 0x5432, 0x6543},  // f4e
      {0x5670, 0x6701, 0x7012, 0x0123},  // b4e
      {0x0000, 0x1111, 0x2222, 0x3333},  // rc8
      {0x3210, 0x3211, 0x3222, 0x3333},  // ecl
      {0x0000, 0x1110, 0x2210, 0x3210},  // ecr
      {0x1010, 0x3232, 0x1010, 0x3232},  // rc16
  }};
  const uint64_t selectors = op.mode == 0 ? s[2] : kPatterns[op.mode - 1][s[2] & 3];
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned selector = selectors >> 4 * i & 0xF;
    const uint64_t byte = (s[1] << 32 | s[0]) >> 8 * (selector & 7) & 0xFF;
    result |= (selector < 8 ? byte : (byte >> 7) * 0xFF) << 8 * i;
  }
  return {result};
}

// With .or (mode 0) or .and, a second result combines "is not zero" with a predicate.
LaneResult look_up(const PtxOp& op, const LaneSources& s) {
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto term = [&](unsigned source) { return (row & 4U >> source) != 0 ? s[source] : ~s[source]; };
    if ((op.immediate >> row & 1) != 0) result |= term(0) & term(1) & term(2);
  }
  return {result, op.mode == 0 ? result != 0 || s[3] != 0 : result != 0 && s[3] != 0};
}

void decode_look_up(PtxDecoder& d) {
  const std::optional<unsigned> combines = d.choice("or and");
  const PtxType& type = d.take_type("b32");
  d.op.mode = combines.value_or(0);
  d.destination_pair(type);
  d.sources(type, 3);
  d.op.immediate = d.literal();
  if (combines) d.source(ptx_type("pred"));
  d.each_lane(look_up);
}

// Takes the type, and then the operands as `shape` lists them, the destination first: t has that type, w is a word.
void decode_as(PtxDecoder& d, std::string_view types, std::string_view shape, PtxLaneFunction function) {
  d.op.type = &d.take_type(types);
  const auto type_of = [&](char letter) -> const PtxType& { return letter == 't' ? *d.op.type : ptx_type("u32"); };
  d.destination(type_of(shape.front()));
  for (const char letter : shape.substr(1)) d.source(type_of(letter));
  d.each_lane(function);
}

constexpr auto kBitInstructions = std::to_array<PtxInstruction>({
    {"and or xor not", decode_logic},
    {"shl shr", decode_shift},
    {"lop3", decode_look_up},
    {"cnot", [](PtxDecoder& d) { decode_as(d, "b16 b32 b64", "tt", logical_not); }},
    {"popc", [](PtxDecoder& d) { decode_as(d, "b32 b64", "wt", count_ones); }},
    {"clz", [](PtxDecoder& d) { decode_as(d, "b32 b64", "wt", count_leading_zeros); }},
    {"brev", [](PtxDecoder& d) { decode_as(d, "b32 b64", "tt", reverse); }},
    {"fns", [](PtxDecoder& d) { decode_as(d, "b32", "tttt", find_nth); }},
    {"bfe", [](PtxDecoder& d) { decode_as(d, "u32 s32 u64 s64", "ttww", extract_field); }},
    {"bfi", [](PtxDecoder& d) { decode_as(d, "b32 b64", "tttww", insert_field); }},
    {"bfind",
     [](PtxDecoder& d) {
       d.op.mode = d.take("shiftamt");
       decode_as(d, "u32 s32 u64 s64", "wt", find_highest);
     }},
    {"shf",
     [](PtxDecoder& d) {
       d.op.mode = d.required_choice("l r");
       take_limit(d);
       decode_as(d, "b32", "tttt", funnel_shift);
     }},
    {"szext",
     [](PtxDecoder& d) {
       take_limit(d);
       decode_as(d, "u32 s32", "ttt", extend);
     }},
    {"bmsk",
     [](PtxDecoder& d) {
       take_limit(d);
       decode_as(d, "b32", "ttt", make_mask);
     }},
    {"prmt",
     [](PtxDecoder& d) {
       const std::optional<unsigned> pattern = d.choice("f4e b4e rc8 ecl ecr rc16");
       d.op.mode = pattern ? *pattern + 1 : 0;
       decode_as(d, "b32", "tttt", permute);
     }},
});

}  // namespace

std::span<const PtxInstruction> bit_instructions() { return kBitInstructions; }

}  // namespace cbar
