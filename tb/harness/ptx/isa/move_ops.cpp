// mov, and the instructions that convert and test addresses.
#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using Kind = PtxExpression::Kind;

// Concatenates the sources and cuts the result into the destinations, low parts first.
void repack(const PtxOp& op, PtxContext& context) {
  std::array<RegisterRow, 8> whole{};
  const unsigned from_bits = op.bytes * 8 / op.source_count;
  for (unsigned bit = 0; bit < op.bytes * 8; bit += std::min(from_bits, 32U)) {
    const RegisterRow& part = context.rows(op.sources[bit / from_bits])[bit % from_bits / 32];
    const std::uint32_t mask = low_bits(UINT32_MAX, from_bits);
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) whole[bit / 32][lane] |= (part[lane] & mask) << bit % 32;
  }
  const unsigned to_bits = op.bytes * 8 / op.destination_count;
  for (unsigned bit = 0; bit < op.bytes * 8; bit += std::min(to_bits, 32U)) {
    RegisterRow part;
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) part[lane] = whole[bit / 32][lane] >> bit % 32;
    context.write_row(op.destinations[bit / to_bits].index + bit % to_bits / 32, part);
  }
}

// The number of parts in the next operand: braces, a vector register, or 1.
unsigned parts_of_next(PtxDecoder& d) {
  if (d.peek().kind == Kind::kVector) return d.peek().items.size();
  const PtxVariable* variable = d.builder.find_variable(d.peek().name);
  return variable != nullptr && variable->space == PtxSpace::kRegister ? variable->vector_width : 1;
}

const PtxType& part_type(PtxDecoder& d, unsigned parts) {
  const PtxType* type = parts == 1 ? d.op.type : nullptr;
  if (parts == 2 || parts == 4) type = find_ptx_type("b" + std::to_string(d.op.bytes * 8 / parts));
  if (type == nullptr) d.refuse("the braces of a mov must hold two or four equal parts of its type");
  return *type;
}

// Makes the operation itself produce a variable's address or a special register, if the last operand is one.
bool take_computed(PtxDecoder& d, std::uint64_t window) {
  const PtxExpression& from = d.peek();
  const PtxVariable* variable = d.builder.find_variable(from.name);
  if (d.op.type->bits > 64 || from.kind != Kind::kName || from.negated || from.generic) return false;
  if (variable != nullptr && variable->space != PtxSpace::kRegister) {
    PtxAddress address = d.builder.address_of(*variable);
    address.offset += from.value + window;
    make_address_value(d.op, address);
  } else if (variable != nullptr || window != 0 || !make_special_register(d.op, from.name)) {
    return false;
  }
  d.next();
  return true;
}

void decode_move(PtxDecoder& d) {
  PtxOp& op = d.op;
  const unsigned width = d.take_vector_width();
  op.type = &d.take_type("b32 u32 s32 b64 u64 s64 f32 f64 pred b16 u16 s16 b128 f16 f16x2 bf16 bf16x2");
  op.bytes = op.type->bytes() * width;
  const auto take_side = [&](auto take_vector) {
    const unsigned parts = width > 1 ? width : parts_of_next(d);
    (d.*take_vector)(width > 1 ? *op.type : part_type(d, parts), parts);
  };
  if (op.bytes > 32 || (width > 1 && op.type->is_predicate())) d.refuse_form();
  take_side(&PtxDecoder::destination_vector);
  if (op.destination_count == 1 && take_computed(d, 0)) return;
  take_side(&PtxDecoder::source_vector);
  op.run = op.destination_count == 1 && op.source_count == 1 ? run_move : repack;
  if (op.run == run_move && op.destinations[0].rows != op.sources[0].rows)
    d.refuse("the two sides of the mov differ in size");
}

std::uint64_t add_window(std::uint64_t address, std::uint64_t window) { return address + window; }

// Shared addresses of either width convert to generic ones by their low half alone.
std::uint64_t into_window(std::uint32_t address, std::uint64_t window) { return address + window; }

void decode_address_conversion(PtxDecoder& d) {
  const bool to_space = d.take("to");
  const PtxSpace space = d.take_space();
  if (space == PtxSpace::kGeneric) d.refuse_form();
  const PtxType& type = *(d.op.type = &d.take_type("u64"));
  const std::uint64_t window = window_of(space);
  d.destination(type);
  if (!to_space && take_computed(d, window)) return;
  d.source(type);
  d.add_source(d.builder.constant(to_space ? 0 - window : window, type));
  d.op.run = window == 0                            ? run_move
             : window == kSharedWindow && !to_space ? vectorized<into_window>
                                                    : vectorized<add_window>;
}

// The sources are the address and the block's own shared window.
LaneResult is_in_space(const PtxOp& op, const LaneSources& s) {
  const auto space = static_cast<PtxSpace>(op.mode);
  const auto in = [&](PtxSpace window) { return s[0] >> 32 == window_of(window) >> 32; };
  if (space == PtxSpace::kGlobal) return {!in(PtxSpace::kShared) && !in(PtxSpace::kLocal) && !in(PtxSpace::kConstant)};
  return {in(space) && (space != PtxSpace::kShared || (low_bits(s[0], 32) ^ s[1]) >> kRankShift == 0)};
}

void decode_space_test(PtxDecoder& d) {
  const PtxSpace space = d.take_space();
  if (space == PtxSpace::kGeneric) d.refuse_form();
  d.op.mode = static_cast<std::uint8_t>(space);
  d.destination(ptx_type("pred"));
  d.source(ptx_type("u64"));
  d.add_source(kSharedBase);
  d.each_lane(is_in_space);
}

// A rank too large for its field becomes the largest, so that an access through the address faults.
LaneResult map_to_rank(const PtxOp& /*op*/, const LaneSources& s) {
  constexpr std::uint64_t kRanks = 0xFF;
  return {(s[0] & ~(kRanks << kRankShift)) | std::min(s[1], kRanks) << kRankShift};
}

void decode_rank(PtxDecoder& d) {
  d.take("shared::cluster");
  const PtxType& type = d.take_type("u32 u64");
  const bool maps = d.mnemonic() == "mapa";
  d.destination(maps ? type : ptx_type("u32"));
  d.source(type);
  if (!maps)
    return d.each_lane([](const PtxOp&, const LaneSources& s) { return LaneResult{low_bits(s[0], 32) >> kRankShift}; });
  d.source(ptx_type("u32"));
  d.each_lane(map_to_rank);
}

constexpr auto kMoveInstructions = std::to_array<PtxInstruction>({
    {"mov", decode_move},
    {"cvta", decode_address_conversion},
    {"isspacep", decode_space_test},
    {"mapa getctarank", decode_rank},
});

}  // namespace

void run_move(const PtxOp& op, PtxContext& context) {
  const PtxOperand to = op.destinations[0];
  if (to.rows == 0) return context.write_predicate(to, context.predicate(op.sources[0]));
  for (unsigned i = 0; i < to.rows; ++i) context.write_row(to.index + i, context.rows(op.sources[0])[i]);
}

void make_address_value(PtxOp& op, const PtxAddress& address) {
  op.sources[0] = address.base;
  op.source_count = 1;
  op.immediate = address.offset;
  op.run = run_each_lane;
  op.lane = [](const PtxOp& self, const LaneSources& s) { return LaneResult{s[0] + self.immediate}; };
}

std::span<const PtxInstruction> move_instructions() { return kMoveInstructions; }

}  // namespace cbar
