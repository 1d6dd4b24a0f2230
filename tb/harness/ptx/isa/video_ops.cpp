// The video instructions, which work on bytes and half-words of 32-bit registers: vadd, vadd2, vadd4 and their like.
#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using std::int64_t;
using std::uint64_t;

constexpr std::string_view kOperations = "vadd vsub vabsdiff vmin vmax vavrg vshl vshr vset vmad";
enum Operation : std::uint8_t {
  kVideoAdd,
  kVideoSubtract,
  kVideoDistance,
  kVideoMinimum,
  kVideoMaximum,
  kVideoAverage,
  kVideoLeft,
  kVideoRight,
  kVideoSet,
  kVideoProduct
};
enum Secondary : std::uint8_t { kMerge, kThenAdd, kThenMinimum, kThenMaximum };

using Part = PtxPart;

int64_t element(uint64_t word, Part part, unsigned index) {
  return static_cast<int64_t>(extend_bits(word >> index * part.bits, part.bits, part.is_signed));
}

int64_t saturated(const PtxOp& op, int64_t value, Part to) {
  const int64_t span = int64_t{1} << (to.bits - to.is_signed);
  return op.flags.sat ? std::clamp(value, to.is_signed ? -span : 0, span - 1) : value;
}

uint64_t merged(uint64_t word, int64_t value, unsigned bits, unsigned index) {
  const uint64_t field = low_bits(UINT64_MAX, bits) << index * bits;
  return (word & ~field) | (static_cast<uint64_t>(value) << index * bits & field);
}

// `immediate` is a vset's outcomes: less, equal and greater, from bit 0 up.
int64_t primary(const PtxOp& op, int64_t a, int64_t b) {
  const int64_t count = op.flags.clamp ? std::min<int64_t>(b, 32) : b & 31;
  switch (op.mode) {
    case kVideoAdd:
      return a + b;
    case kVideoSubtract:
      return a - b;
    case kVideoDistance:
      return std::abs(a - b);
    case kVideoMinimum:
      return std::min(a, b);
    case kVideoMaximum:
      return std::max(a, b);
    case kVideoAverage:
      return (a + b + (a + b >= 0)) >> 1;
    case kVideoLeft:
      return static_cast<int64_t>(extend_bits(static_cast<uint64_t>(a) << count, 34, true));
    case kVideoRight:
      return a >> count;
    default:
      return static_cast<int64_t>(op.immediate >> ((a >= b) + (a > b)) & 1);
  }
}

LaneResult scalar(const PtxOp& op, const LaneSources& s) {
  const auto& [d, a, b, c] = op.parts;
  const int64_t value = saturated(op, primary(op, element(s[0], a, a.index), element(s[1], b, b.index)), d);
  const int64_t other = element(s[2], c, 0);
  const std::array<uint64_t, 4> results = {merged(s[2], value, d.bits, d.index), static_cast<uint64_t>(value + other),
                                           static_cast<uint64_t>(std::min(value, other)),
                                           static_cast<uint64_t>(std::max(value, other))};
  return {results[op.bytes]};
}

LaneResult simd(const PtxOp& op, const LaneSources& s) {
  const auto& [d, a, b, c] = op.parts;
  const uint64_t both = s[1] << 32 | s[0];
  uint64_t result = s[2];
  for (unsigned i = 0; i < 4; ++i) {
    if (!has_lane(d.index, i)) continue;
    const auto pick = [&](Part part) { return element(both, part, part.index >> 4 * i & 0xF); };
    const int64_t value = saturated(op, primary(op, pick(a), pick(b)), d);
    result = op.bytes == kThenAdd ? result + value : merged(result, value, d.bits, i);
  }
  return {result};
}

// `immediate` is the final shift, and `bytes` is 1 for .po.
LaneResult video_multiply_add(const PtxOp& op, const LaneSources& s) {
  __extension__ using Wide = __int128;
  const auto& [d, a, b, c] = op.parts;
  const bool negative = a.negated != b.negated;
  const Part result{.is_signed = a.is_signed || b.is_signed || negative || c.negated};
  const Wide product = Wide{element(s[0], a, a.index)} * element(s[1], b, b.index);
  const Part word{.is_signed = result.is_signed || !op.flags.sat};
  const int64_t addend = c.negated ? element(~s[2], word, 0) + 1 : element(s[2], word, 0);
  const Wide total = ((negative ? -product : product) + addend + op.bytes) >> op.immediate;
  if (!op.flags.sat) return {static_cast<uint64_t>(total)};
  return {static_cast<uint64_t>(
      saturated(op, static_cast<int64_t>(std::clamp<Wide>(total, INT64_MIN, INT64_MAX)), result))};
}

// Takes an operand with its selector, such as %r1.b2 or %r1.h32. `part` holds the default.
Part take_part(PtxDecoder& d, Part part, unsigned elements) {
  const bool written = d.op.destination_count == 0;
  PtxExpression operand = d.next();
  part.negated = d.op.mode == kVideoProduct && std::exchange(operand.negated, false);
  const std::size_t dot = operand.name.find('.');
  if (dot != std::string_view::npos) {
    const std::string_view selector = operand.name.substr(dot + 1);
    operand.name = operand.name.substr(0, dot);
    const unsigned bits = selector[0] == 'b' ? 8 : 16;
    const unsigned choices = (elements > 1 && !written ? 64 : 32) / bits;
    bool valid = (selector[0] == 'b' || selector[0] == 'h') && (elements == 1 || bits == part.bits) &&
                 (selector.size() == elements + 1 || (written && elements > 1));
    part.bits = bits;
    part.index = 0;
    for (const char digit : selector.substr(1)) {
      const unsigned which = digit - '0';
      valid &= which < choices;
      part.index = written && elements > 1 ? part.index | 1U << which % 4 : part.index << 4 | which;
    }
    if (!valid) d.refuse(fmt::format("the selector .{} does not fit here", selector));
  }
  if (written) {
    d.add_destination(d.target(operand, ptx_type("b32")));
  } else {
    d.add_source(d.value(operand, ptx_type("b32")));
  }
  return part;
}

void decode_video(PtxDecoder& d) {
  PtxOp& op = d.op;
  const unsigned elements = d.mnemonic().ends_with('2') ? 2 : d.mnemonic().ends_with('4') ? 4 : 1;
  op.mode = position_in(kOperations, d.mnemonic().substr(0, d.mnemonic().size() - (elements > 1))).value_or(kVideoAdd);
  const auto sign = [&]() -> unsigned { return d.take_type("u32 s32").is_signed(); };
  const unsigned bits = 32 / elements;
  const unsigned d_sign = op.mode == kVideoSet ? 0 : sign();
  op.parts = {Part{elements == 1 ? 0 : (1U << elements) - 1, bits, d_sign},
              Part{elements == 4   ? 0x3210U
                   : elements == 2 ? 0x10U
                                   : 0U,
                   bits, sign()},
              Part{elements == 4   ? 0x7654U
                   : elements == 2 ? 0x32U
                                   : 0U,
                   bits, sign()},
              Part{0, 32, d_sign}};
  op.flags.sat = d.take("sat");
  if (op.mode == kVideoSet) op.immediate = d.required_choice("lt eq le gt ne ge") + 1;
  if (op.mode == kVideoLeft || op.mode == kVideoRight) op.flags.clamp = d.required_choice("wrap clamp") == 1;
  if (op.mode == kVideoProduct) {
    op.bytes = d.take("po");
    op.immediate = d.take("shr7") ? 7 : d.take("shr15") ? 15 : 0;
  } else if (const std::optional<unsigned> secondary = d.choice(elements == 1 ? "add min max" : "add")) {
    op.bytes = *secondary + 1;
  }
  for (unsigned i = 0; i < 3 || (i == 3 && d.more()); ++i)
    op.parts[i] = take_part(d, op.parts[i], i == 3 ? 1 : elements);
  d.each_lane(op.mode == kVideoProduct ? video_multiply_add : elements == 1 ? scalar : simd);
}

constexpr auto kVideoInstructions = std::to_array<PtxInstruction>({
    {"vadd vsub vabsdiff vmin vmax vshl vshr vset vmad", decode_video},
    {"vadd2 vsub2 vabsdiff2 vmin2 vmax2 vavrg2 vset2", decode_video},
    {"vadd4 vsub4 vabsdiff4 vmin4 vmax4 vavrg4 vset4", decode_video},
});

}  // namespace

std::span<const PtxInstruction> video_instructions() { return kVideoInstructions; }

}  // namespace cbar
