// The matrix instructions of one warp: ldmatrix, stmatrix, movmatrix, mma and wmma.
#include <algorithm>
#include <cstring>

#include "tb/harness/ptx/instruction_observer.h"
#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/matrix.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

// An instruction's shape and multiplicands, and the accumulators that they allow.
struct Variant {
  std::string_view shapes;
  std::string_view multiplicands;
  std::string_view accumulators;
};

constexpr auto kMmaVariants = std::to_array<Variant>({
    {"m16n8k8 m16n8k16", "f16", "f16 f32"},
    {"m16n8k8 m16n8k16", "bf16", "f32"},
    {"m16n8k4 m16n8k8", "tf32", "f32"},
    {"m16n8k16 m16n8k32", "e4m3 e5m2", "f16 f32"},
    {"m8n8k4 m16n8k4 m16n8k8 m16n8k16", "f64", "f64"},
    {"m8n8k16 m16n8k16 m16n8k32", "s8 u8", "s32"},
    {"m8n8k32 m16n8k32 m16n8k64", "s4 u4", "s32"},
    {"m8n8k128 m16n8k128 m16n8k256", "b1", "s32"},
});

// wmma.mma does not name f16 multiplicands, so they come last.
constexpr auto kWmmaVariants = std::to_array<Variant>({
    {"m16n16k16 m8n32k16 m32n8k16", "bf16", "f32"},
    {"m16n16k16 m8n32k16 m32n8k16", "s8 u8", "s32"},
    {"m16n16k8", "tf32", "f32"},
    {"m8n8k4", "f64", "f64"},
    {"m8n8k32", "s4 u4", "s32"},
    {"m8n8k128", "b1", "s32"},
    {"m16n16k16 m8n32k16 m32n8k16", "f16", "f16 f32"},
});

const Variant& find_variant(const PtxDecoder& d, std::span<const Variant> variants, std::string_view Variant::*types) {
  const auto found = std::ranges::find_if(variants, [&](const Variant& variant) {
    return !present(d, variant.shapes).empty() && !present(d, variant.*types).empty();
  });
  if (found == variants.end()) d.refuse_form();
  return *found;
}

MatrixShape take_shape(PtxDecoder& d, const Variant& variant) {
  return parse_matrix_shape(d.required_name(variant.shapes));
}

// Moves the lines of a matrix, its rows or its columns, between memory and `bits`.
class LineMover {
 public:
  LineMover(PtxContext& context, const Fragment& fragment, bool by_column, MemoryUse use)
      : context_(context), fragment_(fragment), by_column_(by_column), use_(use) {}

  unsigned lines() const { return by_column_ ? fragment_.columns : fragment_.rows; }
  unsigned length() const { return by_column_ ? fragment_.rows : fragment_.columns; }
  std::uint32_t bytes() const { return length() * fragment_.type->bits / 8; }

  void move(unsigned line, const PtxTarget& place, MatrixBits& bits) const {
    const unsigned width = fragment_.type->bits;
    const unsigned size = fragment_.type->bytes();
    bool changed = false;
    for (unsigned i = 0; i < length(); ++i) {
      std::uint64_t& element = bits[by_column_ ? i * fragment_.columns + line : line * fragment_.columns + i];
      std::uint8_t* const at = place.host + i * width / 8;
      if (use_ == MemoryUse::kLoad) {
        std::memcpy(&element, at, size);
        element >>= i * width % 8;
      } else {
        changed |= std::memcmp(at, &element, size) != 0;
        std::memcpy(at, &element, size);
      }
    }
    DeviceEnvironment& device = *context_.block.device;
    device.memory_changes += changed;
    if (device.observer != nullptr) device.observer->row_accessed(context_, place, {use_, bytes()});
    if (!place.is_shared()) {
      context_.out.type = use_ == MemoryUse::kLoad ? InstructionClass::kGlobalLoad : InstructionClass::kGlobalStore;
    }
  }

 private:
  PtxContext& context_;
  const Fragment& fragment_;
  bool by_column_;
  MemoryUse use_;
};

// ldmatrix and stmatrix: a register holds each 8 x 8 matrix, and a lane gives the address of each row.
template <MemoryUse Use>
void transfer_tiles(const PtxOp& op, PtxContext& context) {
  require_whole_warp(context);
  const Fragment& tile = op.matrix->a;
  const LineMover mover(context, tile, false, Use);
  const std::span registers(Use == MemoryUse::kLoad ? op.fragment_destinations : op.fragment_sources);
  std::array<PtxTarget, kPtxLanes> rows;
  for (unsigned lane = 0; lane < registers.size() * tile.rows; ++lane) {
    rows[lane] = locate_shared(context, op.addresses[0], lane, {Use, mover.bytes(), mover.bytes()});
  }
  for (unsigned i = 0; i < registers.size(); ++i) {
    MatrixBits bits = Use == MemoryUse::kLoad ? MatrixBits(std::size_t{tile.rows} * tile.columns)
                                              : read_fragment(context, tile, registers.subspan(i, 1));
    for (unsigned row = 0; row < tile.rows; ++row) mover.move(row, rows[i * tile.rows + row], bits);
    if (Use == MemoryUse::kLoad) write_fragment(context, tile, registers.subspan(i, 1), bits);
  }
}

Fragment take_tile(PtxDecoder& d) {
  d.required_choice("m8n8");
  return {.type = &d.take_type("b16"), .rows = 8, .columns = 8, .run = 2, .band = 8, .transposed = d.take("trans")};
}

void decode_tiles(PtxDecoder& d) {
  const bool loads = d.mnemonic() == "ldmatrix";
  Fragment tiles = take_tile(d);
  d.op.matrix = std::make_shared<MatrixForm>(MatrixForm{tiles});
  tiles.copies = 1U << d.required_choice("x1 x2 x4");
  if (loads) take_fragment(d, tiles, true);
  d.address(0, d.choice("shared shared::cta") ? PtxSpace::kShared : PtxSpace::kGeneric);
  if (!loads) take_fragment(d, tiles, false);
  d.op.unit = loads ? InstructionClass::kSharedLoad : InstructionClass::kSharedStore;
  make_whole_warp(d, loads ? transfer_tiles<MemoryUse::kLoad> : transfer_tiles<MemoryUse::kStore>);
}

void decode_transpose(PtxDecoder& d) {
  MatrixForm form{.d = take_tile(d)};
  if (!form.d.transposed) d.refuse_form();
  form.a = form.d;
  form.a.transposed = false;
  take_fragment(d, form.d, true);
  take_fragment(d, form.a, false);
  d.op.matrix = std::make_shared<MatrixForm>(form);
  d.op.unit = InstructionClass::kMatrix;
  make_whole_warp(d, [](const PtxOp& op, PtxContext& context) {
    require_whole_warp(context);
    write_fragment(context, op.matrix->d, op.fragment_destinations,
                   read_fragment(context, op.matrix->a, op.fragment_sources));
  });
}

void multiply(const PtxOp& op, PtxContext& context) {
  require_whole_warp(context);
  const MatrixForm& form = *op.matrix;
  const std::span a(op.fragment_sources);
  const std::span b = a.subspan(form.a.registers());
  const std::span c = b.subspan(form.b.registers());
  write_fragment(context, form.d, op.fragment_destinations,
                 form.multiply_add(read_fragment(context, form.a, a), read_fragment(context, form.b, b),
                                   read_fragment(context, form.c, c)));
}

// What follows the shape and the types in mma and wmma.mma.
void make_product(PtxDecoder& d, MatrixForm form) {
  if (form.a.type->bits == 1) {
    form.exclusive_or = d.required_choice("and xor") == 1;
    d.required_choice("popc");
  } else if (form.a.type->bits == 64) {
    d.take("rn");
  } else if (!form.a.type->is_float()) {
    form.saturates = d.take("satfinite");
  }
  take_fragment(d, form.d, true);
  for (const Fragment& source : {form.a, form.b, form.c}) take_fragment(d, source, false);
  d.op.matrix = std::make_shared<MatrixForm>(form);
  d.op.unit = InstructionClass::kMatrix;
  make_whole_warp(d, multiply);
}

void decode_mma(PtxDecoder& d) {
  // f16 may be the type of the accumulators alone.
  const bool eight_bits = !present(d, "e4m3 e5m2").empty();
  const Variant& variant =
      find_variant(d, std::span(kMmaVariants).subspan(eight_bits ? 1 : 0), &Variant::multiplicands);
  if (d.required_choice("row col") != 0 || d.required_choice("row col") != 1) d.refuse_form();
  const MatrixShape shape = take_shape(d, variant);
  const PtxType& result = take_element_type(d, variant.accumulators);
  const PtxType& a = take_element_type(d, variant.multiplicands);
  const PtxType& b = take_element_type(d, variant.multiplicands);
  MatrixForm form = plain_form(shape, result, a, b, take_element_type(d, result.name));
  if (eight_bits) form.sum = MatrixForm::Sum::kWidened;
  make_product(d, form);
}

// The ISA leaves wmma's fragments open. These are an H100's, which takes m8n32 as the transpose of m32n8.
MatrixForm wmma_form(MatrixShape shape, const PtxType& d, const PtxType& a, const PtxType& b, const PtxType& c) {
  MatrixForm form = plain_form(shape, d, a, b, c);
  if (shape.m < shape.n) {
    form.b.band = form.c.band = form.d.band = 16;
    form.c.transposed = form.d.transposed = true;
  }
  if (a.name == "tf32") form.sum = MatrixForm::Sum::kHalved;
  if (a.name == "f16") {
    for (Fragment* fragment : {&form.a, &form.b}) fragment->copies = 8 / fragment->registers();
  }
  return form;
}

void decode_wmma_product(PtxDecoder& d) {
  const bool named = !present(d, "bf16 tf32 f64 s8 u8 s4 u4 b1").empty();
  const Variant& variant = named ? find_variant(d, kWmmaVariants, &Variant::multiplicands) : kWmmaVariants.back();
  d.required_choice("row col");
  d.required_choice("row col");
  const MatrixShape shape = take_shape(d, variant);
  const PtxType& result = take_element_type(d, variant.accumulators);
  const PtxType& a = named ? take_element_type(d, variant.multiplicands) : ptx_type("f16");
  if (named) d.required_choice(a.name);
  make_product(d, wmma_form(shape, result, a, a, take_element_type(d, variant.accumulators)));
}

// The source is the distance between lines, in elements.
template <MemoryUse Use>
void transfer_fragment(const PtxOp& op, PtxContext& context) {
  require_whole_warp(context);
  const Fragment& fragment = op.matrix->a;
  const PtxAddress& address = op.addresses[0];
  const auto operands = [&](unsigned lane) {
    return std::pair(context.read(address.base, lane), context.read32(op.sources[0], lane));
  };
  const auto [base, stride] = operands(0);
  if (lanes_where([&](unsigned lane) { return operands(lane) != operands(0); }) != 0) {
    context.trap("the lanes of a wmma give different addresses or strides");
  }
  const LineMover mover(context, fragment, op.matrix->a_transposed, Use);
  MatrixBits bits = Use == MemoryUse::kLoad ? MatrixBits(std::size_t{fragment.rows} * fragment.columns)
                                            : read_fragment(context, fragment, op.fragment_sources);
  for (unsigned line = 0; line < mover.lines(); ++line) {
    const std::uint64_t start = base + address.offset + std::uint64_t{line} * stride * fragment.type->bits / 8;
    const PtxAccess access{Use, mover.bytes(), std::max(4U, fragment.type->bytes())};
    mover.move(line, locate(context, address.space, start, line, access), bits);
  }
  if (Use == MemoryUse::kLoad) write_fragment(context, fragment, op.fragment_destinations, bits);
}

void decode_wmma(PtxDecoder& d) {
  enum { kLoad, kStore, kProduct };
  enum { kA, kB, kC };
  const unsigned action = d.required_choice("load store mma");
  if (action == kProduct) return decode_wmma_product(d);
  const bool loads = action == kLoad;
  const unsigned role = loads ? d.required_choice("a b c") : kC + d.required_choice("d");
  const auto types = role == kC ? &Variant::accumulators : &Variant::multiplicands;
  const Variant& variant = find_variant(d, kWmmaVariants, types);
  const PtxType& type = take_element_type(d, variant.*types);
  const MatrixForm form = wmma_form(take_shape(d, variant), type, type, type, type);
  const Fragment fragment = std::array{form.a, form.b, form.c}[role];
  const bool by_column = (d.required_choice("row col") == 1) != (role == kB);
  if (by_column && type.bits < 8) d.refuse_form();
  d.op.matrix = std::make_shared<MatrixForm>(MatrixForm{.a = fragment, .a_transposed = by_column});

  const std::optional<unsigned> space = d.choice("global shared shared::cta");
  if (loads) take_fragment(d, fragment, true);
  d.address(0, !space ? PtxSpace::kGeneric : *space == 0 ? PtxSpace::kGlobal : PtxSpace::kShared);
  if (!loads) take_fragment(d, fragment, false);
  const PtxType& u32 = ptx_type("u32");
  d.add_source(d.more() ? d.value(d.next(), u32)
                        : d.builder.constant(by_column ? fragment.rows : fragment.columns, u32));
  d.op.unit = loads ? InstructionClass::kSharedLoad : InstructionClass::kSharedStore;
  make_whole_warp(d, loads ? transfer_fragment<MemoryUse::kLoad> : transfer_fragment<MemoryUse::kStore>);
}

constexpr auto kMatrixInstructions = std::to_array<PtxInstruction>({
    {"ldmatrix stmatrix", decode_tiles},
    {"movmatrix", decode_transpose},
    {"mma", decode_mma},
    {"wmma", decode_wmma},
});

}  // namespace

std::span<const PtxInstruction> matrix_instructions() { return kMatrixInstructions; }

}  // namespace cbar
