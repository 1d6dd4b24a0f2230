// Integer arithmetic. A 16-bit register's upper half is undefined, so most 16-bit operations are 32-bit ones.
#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

template <class T>
T add(T a, T b) {
  return a + b;
}

template <class T>
T subtract(T a, T b) {
  return a - b;
}

template <class T>
T multiply(T a, T b) {
  return a * b;
}

template <class T>
T multiply_add(T a, T b, T c) {
  return a * b + c;
}

template <class T>
uint64_t multiply_wide(T a, T b, uint64_t c) {
  return static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + c;
}

template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return a < b ? b : a;
}

// An operand as a number.
Wide number(uint64_t bits, const PtxType& type) {
  const uint64_t extended = extend_bits(bits, type);
  return type.is_signed() ? Wide{static_cast<int64_t>(extended)} : Wide{extended};
}

Wide saturate_32(Wide value) { return std::clamp<Wide>(value, INT32_MIN, INT32_MAX); }

// Applies a function of numbers to each half of a packed type, or to the whole of any other.
template <Wide (*Function)(const PtxOp&, Wide, Wide, Wide)>
LaneResult by_element(const PtxOp& op, const LaneSources& s) {
  const PtxType& type = *op.type;
  uint64_t result = 0;
  for (unsigned at = 0; at < type.bits; at += type.element_bits()) {
    Wide value = Function(op, number(s[0] >> at, type), number(s[1] >> at, type), number(s[2] >> at, type));
    if (op.flags.sat) value = saturate_32(value);
    if (op.flags.relu) value = std::max<Wide>(value, 0);
    result |= low_bits(static_cast<uint64_t>(value), type.element_bits()) << at;
  }
  return {result};
}

Wide sum(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return a + b; }
Wide difference(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return a - b; }
Wide smaller(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return std::min(a, b); }
Wide larger(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return std::max(a, b); }
Wide distance(const PtxOp& /*op*/, Wide a, Wide b, Wide c) { return (a < b ? b - a : a - b) + c; }
Wide magnitude(const PtxOp& /*op*/, Wide a, Wide /*b*/, Wide /*c*/) { return a < 0 ? -a : a; }

// The GPU's division does not trap: by zero it gives all ones.
Wide quotient(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return b == 0 ? -1 : a / b; }
Wide remainder(const PtxOp& /*op*/, Wide a, Wide b, Wide /*c*/) { return b == 0 ? -1 : a % b; }

enum Half : std::uint8_t { kLow, kHigh, kBoth };

uint64_t product_half(const PtxOp& op, Wide a, Wide b) {
  return static_cast<uint64_t>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b) >>
                               (op.mode == kHigh ? op.type->bits : 0));
}

Wide product(const PtxOp& op, Wide a, Wide b, Wide c) { return number(product_half(op, a, b), *op.type) + c; }

Wide product_24(const PtxOp& op, Wide a, Wide b, Wide c) {
  const auto narrow = [&](Wide value) { return extend_bits(static_cast<uint64_t>(value), 24, op.type->is_signed()); };
  return number(narrow(a) * narrow(b) >> (op.mode == kHigh ? 16 : 0), *op.type) + c;
}

// The carry operations' last source is the carry in, and their second destination the carry out.
LaneResult add_with_carry(const PtxOp& op, uint64_t a, uint64_t b, uint64_t carry) {
  const UnsignedWide total = UnsignedWide{low_bits(a, op.type->bits)} + low_bits(b, op.type->bits) + carry;
  return {static_cast<uint64_t>(total), total >> op.type->bits != 0};
}

LaneResult add_carrying(const PtxOp& op, const LaneSources& s) { return add_with_carry(op, s[0], s[1], s[2]); }

// As in the hardware, the flag after a subtraction is set if nothing was borrowed.
LaneResult subtract_carrying(const PtxOp& op, const LaneSources& s) {
  return add_with_carry(op, s[0], ~s[1], op.source_count == 3 ? s[2] : 1);
}

LaneResult multiply_carrying(const PtxOp& op, const LaneSources& s) {
  return add_with_carry(op, product_half(op, number(s[0], *op.type), number(s[1], *op.type)), s[2], s[3]);
}

// Returns whether the instruction is part of a carry chain.
bool take_carry(PtxDecoder& d) {
  if (d.mnemonic().ends_with('c')) d.add_source(kCarryFlag);
  if (d.take("cc")) d.add_destination(kCarryFlag);
  return d.mnemonic().ends_with('c') || d.op.destination_count > 1;
}

void take_saturation(PtxDecoder& d) { d.op.flags.sat = d.op.type->name == "s32" && d.take("sat"); }

void decode_sum(PtxDecoder& d) {
  const bool adds = d.mnemonic().starts_with("add");
  const PtxType& type = *(d.op.type = &d.take_type("s32 u32 s64 u64 s16 u16 u16x2 s16x2"));
  take_saturation(d);
  d.operands(2);
  if (take_carry(d)) return d.each_lane(adds ? add_carrying : subtract_carrying);
  if (d.op.flags.sat || type.elements > 1) return d.each_lane(adds ? by_element<sum> : by_element<difference>);
  if (type.bits == 64) {
    d.op.run = adds ? vectorized<add<uint64_t>> : vectorized<subtract<uint64_t>>;
  } else {
    d.op.run = adds ? vectorized<add<uint32_t>> : vectorized<subtract<uint32_t>>;
  }
}

void decode_wide_product(PtxDecoder& d, bool accumulates) {
  const PtxType& type = *d.op.type;
  if (type.bits == 64 || d.mnemonic().ends_with('c')) d.refuse_form();
  const PtxType& result = ptx_type(type.bits == 32 ? "b64" : "b32");
  d.destination(result);
  d.sources(type, 2);
  d.sources(result, accumulates ? 1 : 0);
  if (type.bits == 32) {
    d.op.run = type.is_signed() ? vectorized<multiply_wide<int32_t>> : vectorized<multiply_wide<uint32_t>>;
  } else {
    d.each_lane([](const PtxOp& op, const LaneSources& s) {
      return LaneResult{extend_bits(s[0], *op.type) * extend_bits(s[1], *op.type) + s[2]};
    });
  }
}

void decode_product(PtxDecoder& d) {
  PtxOp& op = d.op;
  const bool accumulates = d.mnemonic().starts_with("mad");
  const bool narrow = d.mnemonic().ends_with("24");
  op.mode = d.required_choice(narrow ? "lo hi" : "lo hi wide");
  op.type = &d.take_type(narrow ? "u32 s32" : kIntegerTypes);
  if (op.mode == kBoth) return decode_wide_product(d, accumulates);
  take_saturation(d);
  d.operands(accumulates ? 3 : 2);
  if (narrow) return d.each_lane(by_element<product_24>);
  if (accumulates && take_carry(d)) return d.each_lane(multiply_carrying);
  if (op.mode == kHigh || op.flags.sat) return d.each_lane(by_element<product>);
  if (op.type->bits == 64) {
    op.run = vectorized<multiply_add<uint64_t>>;
  } else {
    op.run = accumulates ? vectorized<multiply_add<uint32_t>> : vectorized<multiply<uint32_t>>;
  }
}

void decode_extreme(PtxDecoder& d) {
  const bool least = d.mnemonic() == "min";
  const PtxType& type = *(d.op.type = &d.take_type("s32 u32 s64 u64 s16 u16 u16x2 s16x2"));
  d.op.flags.relu = type.is_signed() && d.take("relu");
  d.operands(2);
  if (type.element_bits() != 32 || d.op.flags.relu)
    return d.each_lane(least ? by_element<smaller> : by_element<larger>);
  if (type.is_signed()) {
    d.op.run = least ? vectorized<minimum<int32_t>> : vectorized<maximum<int32_t>>;
  } else {
    d.op.run = least ? vectorized<minimum<uint32_t>> : vectorized<maximum<uint32_t>>;
  }
}

uint32_t divide_32(uint32_t a, uint32_t b) { return b == 0 ? UINT32_MAX : a / b; }
uint32_t remainder_32(uint32_t a, uint32_t b) { return b == 0 ? UINT32_MAX : a % b; }

void decode_division(PtxDecoder& d) {
  const bool divides = d.mnemonic() == "div";
  d.op.type = &d.take_type(kIntegerTypes);
  d.op.unit = InstructionClass::kSfu;
  d.operands(2);
  if (d.op.type->name != "u32") return d.each_lane(divides ? by_element<quotient> : by_element<remainder>);
  d.op.run = divides ? vectorized<divide_32> : vectorized<remainder_32>;
}

void decode_sign(PtxDecoder& d) {
  d.op.type = &d.take_type("s16 s32 s64");
  d.destination(*d.op.type);
  if (d.mnemonic() == "neg") d.add_source({});
  d.source(*d.op.type);
  if (d.mnemonic() == "abs") return d.each_lane(by_element<magnitude>);
  d.op.run = d.op.type->bits == 64 ? vectorized<subtract<uint64_t>> : vectorized<subtract<uint32_t>>;
}

void decode_distance(PtxDecoder& d) {
  d.op.type = &d.take_type(kIntegerTypes);
  d.operands(3);
  d.each_lane(by_element<distance>);
}

// `bytes` is the size of an element of the first source. The second source's elements are always bytes.
LaneResult dot_product(const PtxOp& op, const LaneSources& s) {
  const unsigned bits = 8 * op.bytes;
  uint64_t total = s[2];
  for (unsigned i = 0; i * bits < 32; ++i) {
    total += extend_bits(s[0] >> i * bits, bits, op.type->is_signed()) *
             extend_bits(s[1] >> (i + 2 * op.mode) * 8, 8, op.source_type->is_signed());
  }
  return {total};
}

void decode_dot_product(PtxDecoder& d) {
  d.op.bytes = d.mnemonic() == "dp2a" ? 2 : 1;
  if (d.op.bytes == 2) d.op.mode = d.required_choice("lo hi");
  d.op.type = &d.take_type("u32 s32");
  d.op.source_type = &d.take_type("u32 s32");
  d.operands(3);
  d.each_lane(dot_product);
}

constexpr auto kIntegerInstructions = std::to_array<PtxInstruction>({
    {"add sub addc subc", decode_sum},
    {"mul mad madc mul24 mad24", decode_product},
    {"min max", decode_extreme},
    {"div rem", decode_division},
    {"neg abs", decode_sign},
    {"sad", decode_distance},
    {"dp4a dp2a", decode_dot_product},
});

}  // namespace

std::span<const PtxInstruction> integer_instructions() { return kIntegerInstructions; }

}  // namespace cbar
