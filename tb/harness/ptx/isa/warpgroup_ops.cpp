// wgmma, with its fence, commit and wait. Each warp of a warpgroup computes 16 rows of the product.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/matrix.h"
#include "tb/harness/ptx/isa/memory.h"
#include "tb/harness/ptx/tensor_map.h"

namespace cbar {
namespace {

constexpr unsigned kWarpgroupWarps = 4;
constexpr unsigned kWarpRows = 16;
constexpr unsigned kWidestProduct = 256;
constexpr unsigned kDepthBits = 256;  // K times the size of an element
constexpr std::size_t kMostPending = 256;

enum Source : std::uint8_t { kDescriptorB, kAccumulates, kDescriptorA };

struct ProductVariant {
  std::string_view multiplicands;
  std::string_view accumulators;
};

// f16 may be the type of the accumulators alone, so it comes last.
constexpr auto kVariants = std::to_array<ProductVariant>(
    {{"bf16", "f32"}, {"tf32", "f32"}, {"e4m3 e5m2", "f16 f32"}, {"s8 u8", "s32"}, {"b1", "s32"}, {"f16", "f16 f32"}});

// Where a matrix is in shared memory. It is made of groups of 8 lines, and a line runs along K unless it is transposed.
class Descriptor {
 public:
  explicit Descriptor(std::uint64_t bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        first_line_(low_bits(bits >> 49, 3)),
        span_(std::array{16U, 128U, 64U, 32U}[bits >> 62]) {}

  // Lists the chunks of `count` rows from `first`, line by line.
  void list_chunks(unsigned first, unsigned count, bool transposed, std::vector<std::uint32_t>& chunks) const {
    constexpr unsigned kTransposedDepth = 16;
    constexpr unsigned kRowsInChunk = 8;
    if (transposed) {
      for (unsigned k = 0; k < kTransposedDepth; ++k) {
        for (unsigned row = first; row < first + count; row += kRowsInChunk)
          chunks.push_back(at(k, row / kRowsInChunk, span_ == kChunkBytes));
      }
      return;
    }
    for (unsigned row = first; row < first + count; ++row)
      chunks.insert(chunks.end(), {at(row, 0, false), at(row, 1, false)});
  }

 private:
  static std::uint32_t field(std::uint64_t bits, unsigned from) { return low_bits(bits >> from, 14) * kChunkBytes; }

  std::uint32_t at(unsigned line, unsigned chunk, bool swaps_strides) const {
    const unsigned along = chunk * kChunkBytes;
    const auto [next_span, next_group] = swaps_strides ? std::pair(stride_, leading_) : std::pair(leading_, stride_);
    return swizzled(start_ + line / 8 * next_group + line % 8 * span_ + along / span_ * next_span + along % span_,
                    span_, first_line_);
  }

  std::uint32_t start_;
  std::uint32_t leading_;
  std::uint32_t stride_;
  std::uint32_t first_line_;
  std::uint32_t span_;
};

MatrixBits read_chunks(const Fragment& matrix, bool transposed, const std::uint8_t* shared,
                       const std::uint32_t* chunks) {
  MatrixBits bits(std::size_t{matrix.rows} * matrix.columns);
  const unsigned width = matrix.type->bits;
  for (unsigned i = 0; i < bits.size(); ++i) {
    const unsigned byte = i * width / 8;
    std::uint64_t& element = bits[transposed ? i % matrix.rows * matrix.columns + i / matrix.rows : i];
    std::memcpy(&element, shared + chunks[byte / kChunkBytes] + byte % kChunkBytes, matrix.type->bytes());
    element = low_bits(element >> (i * width % 8), width);
  }
  return bits;
}

void finish(const PtxOp& op, const PendingProduct& product, PtxRegisters& registers, const std::uint8_t* shared) {
  const MatrixForm& form = *op.matrix;
  const std::uint32_t* chunks = product.chunks.data();
  const MatrixBits b = read_chunks(form.b, form.b_transposed, shared, chunks);
  const MatrixBits a = !product.a.empty()
                           ? product.a
                           : read_chunks(form.a, form.a_transposed, shared, chunks + std::size_t{2} * form.b.rows);
  const MatrixBits c = product.accumulates ? read_fragment(registers, form.c, op.fragment_destinations)
                                           : MatrixBits(std::size_t{form.c.rows} * form.c.columns);
  write_fragment(registers, form.d, op.fragment_destinations, form.multiply_add(a, b, c));
}

// Finishes the products that write an operand.
void await(PtxContext& context, PtxOperand operand) {
  const WarpProducts& products = context.threads.products;
  for (unsigned i = 0; operand.is_register && i < operand.rows && !products.pending.empty(); ++i) {
    finish_products(context.code, context.threads, context.block, products.written_by[operand.index + i]);
  }
}

void run_after_products(const PtxOp& op, PtxContext& context) {
  for_each_read(op, [&](PtxOperand operand) { await(context, operand); });
  for_each_write(op, [&](PtxOperand operand) { await(context, operand); });
  op.after_products(op, context);
}

void require_warpgroup(const PtxContext& context) {
  require_whole_warp(context);
  const std::uint64_t needed = align_to(context.threads.warp + 1, kWarpgroupWarps) * kPtxLanes;
  if (context.block.launch->block.volume() < needed) context.trap("wgmma needs a whole warpgroup of 128 threads");
}

void start_product(const PtxOp& op, PtxContext& context) {
  require_warpgroup(context);
  const MatrixForm& form = *op.matrix;
  PendingProduct product{.pc = context.out.pc, .accumulates = has_lane(context.predicate(op.sources[kAccumulates]), 0)};
  Descriptor(context.read(op.sources[kDescriptorB], 0)).list_chunks(0, form.b.rows, form.b_transposed, product.chunks);
  if (op.source_count > kDescriptorA) {
    Descriptor(context.read(op.sources[kDescriptorA], 0))
        .list_chunks(context.threads.warp % kWarpgroupWarps * kWarpRows, kWarpRows, form.a_transposed, product.chunks);
  } else {
    const std::span a = std::span(op.fragment_sources).first(form.a.registers());
    for (const PtxOperand operand : a) await(context, operand);
    product.a = read_fragment(context, form.a, a);
  }
  const auto [lowest, highest] = std::ranges::minmax(product.chunks);
  for (const std::uint32_t offset : {lowest, highest}) {
    locate(context, PtxSpace::kShared, offset, 0, {MemoryUse::kLoad, kChunkBytes, kChunkBytes});
  }
  context.out.chunks = product.chunks;
  context.out.count = form.b.rows / 8;

  WarpProducts& products = context.threads.products;
  if (products.pending.size() == kMostPending)
    finish_products(context.code, context.threads, context.block, products.finished + 1);
  products.pending.push_back(std::move(product));
  products.written_by.resize(context.code.rows);
  for (const PtxOperand accumulator : op.fragment_destinations) {
    products.written_by[accumulator.index] = products.finished + products.pending.size();
  }
}

unsigned take_width(PtxDecoder& d, const PtxType& type) {
  for (unsigned n = 8; n <= kWidestProduct; n += n < 32 || type.is_float() ? 8 : 16) {
    if (d.take(fmt::format("m64n{}k{}", n, kDepthBits / type.bits))) return n;
  }
  d.refuse_form();
}

// Returns whether it is the second of the two values that it may have.
bool take_switch(PtxDecoder& d, std::int64_t off, std::int64_t on) {
  const auto value = static_cast<std::int64_t>(d.literal());
  if (value != off && value != on)
    d.refuse(fmt::format("an operand of wgmma is {}, but must be {} or {}", value, off, on));
  return value == on;
}

void decode_warpgroup_product(PtxDecoder& d) {
  const auto* variant = std::ranges::find_if(
      kVariants, [&](const ProductVariant& each) { return !present(d, each.multiplicands).empty(); });
  if (variant == kVariants.end() || d.has("sp")) d.refuse_form();
  const PtxType& result = take_element_type(d, variant->accumulators);
  const PtxType& a = take_element_type(d, variant->multiplicands);
  const PtxType& b = take_element_type(d, variant->multiplicands);
  MatrixForm form = plain_form({kWarpRows, take_width(d, a), kDepthBits / a.bits}, result, a, b, result);
  if (a.bits == 1) {
    d.required_choice("and");
    d.required_choice("popc");
  }
  if (a.bits == 8) form.sum = MatrixForm::Sum::kNarrow;
  form.saturates = a.bits == 8 && !a.is_float() && d.take("satfinite");

  PtxOp& op = d.op;
  take_fragment(d, form.d, true);
  const bool in_registers = d.peek().kind == PtxExpression::Kind::kVector;
  std::optional<PtxOperand> descriptor_a;
  if (in_registers) {
    take_fragment(d, form.a, false);
  } else {
    descriptor_a = d.value(d.next(), ptx_type("b64"));
  }
  op.fragment_sources.insert(op.fragment_sources.end(), op.fragment_destinations.begin(),
                             op.fragment_destinations.end());
  d.source(ptx_type("b64"));
  d.source(ptx_type("pred"));
  if (descriptor_a) d.add_source(*descriptor_a);
  for (unsigned i = 0; i < 2 && a.is_float(); ++i) form.negates ^= take_switch(d, 1, -1);
  form.a_transposed = a.bits == 16 && !in_registers && take_switch(d, 0, 1);
  form.b_transposed = a.bits == 16 && take_switch(d, 0, 1);
  op.matrix = std::make_shared<MatrixForm>(form);
  op.request = StepKind::kProduct;
  make_whole_warp(d, start_product);
}

void decode_warpgroup(PtxDecoder& d) {
  enum { kProduct, kFence, kCommit, kWait };
  const unsigned action = d.required_choice("mma_async fence commit_group wait_group");
  d.op.unit = InstructionClass::kMatrix;
  if (action == kProduct) return decode_warpgroup_product(d);
  if (action == kWait) d.op.immediate = std::min<std::uint64_t>(d.literal(), UINT32_MAX);
  if (action != kFence) d.op.request = action == kWait ? StepKind::kProductWait : StepKind::kProductCommit;
  make_whole_warp(d, [](const PtxOp& op, PtxContext& context) {
    require_warpgroup(context);
    context.out.count = op.immediate;
  });
}

constexpr auto kWarpgroupInstructions = std::to_array<PtxInstruction>({{"wgmma", decode_warpgroup}});

}  // namespace

void finish_products(const PtxCode& code, ThreadState& threads, const BlockEnvironment& block, std::uint64_t count) {
  WarpProducts& products = threads.products;
  PtxRegisters registers(code, threads);
  for (; products.finished < count; ++products.finished) {
    const PendingProduct& product = products.pending.front();
    finish(code.ops[product.pc], product, registers, block.cluster[block.rank].bytes.data());
    products.pending.erase(products.pending.begin());
  }
}

void interlock_accumulators(PtxCode& code) {
  std::vector<bool> accumulates(code.slots);
  for (const PtxOp& op : code.ops) {
    if (op.run == start_product) for_each_write(op, [&](PtxOperand operand) { accumulates[operand.index] = true; });
  }
  for (PtxOp& op : code.ops) {
    bool touches = false;
    const auto note = [&](PtxOperand operand) {
      for (unsigned i = 0; i < operand.rows; ++i) touches |= accumulates[operand.index + i];
    };
    for_each_read(op, note);
    for_each_write(op, note);
    if (touches && op.run != start_product) op.after_products = std::exchange(op.run, run_after_products);
  }
}

std::span<const PtxInstruction> warpgroup_instructions() { return kWarpgroupInstructions; }

}  // namespace cbar
