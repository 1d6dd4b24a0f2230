#include "tb/harness/ptx/isa/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

constexpr unsigned kTileRows = 8;
constexpr unsigned kLanesInRow = 4;

// Those that only matrix instructions have.
constexpr auto kElementTypes = std::to_array<PtxType>({
    {"e4m3", PtxType::Kind::kFloat, 8, 1, {4, 3, false}},
    {"e5m2", PtxType::Kind::kFloat, 8, 1, {5, 2}},
    {"b1", PtxType::Kind::kUnsigned, 1},
});

// A number, and the power of two that its exponent field stands for, or zero for a zero.
struct Term {
  double value = 0;
  double scale = 0;
};

Term term_of(double value, FloatFormat format) {
  const auto power = [](std::uint64_t exponent) { return std::bit_cast<double>(exponent << kFloat64.fraction_bits); };
  const std::uint64_t least = (1U << (kFloat64.exponent_bits - 1)) + 1 - (1U << (format.exponent_bits - 1));
  const std::uint64_t exponent = std::bit_cast<std::uint64_t>(std::abs(value)) >> kFloat64.fraction_bits;
  return {value, value == 0 ? 0 : power(std::max(exponent, least))};
}

Term decode_term(std::uint64_t bits, FloatFormat format) { return term_of(decode_float(bits, format), format); }

std::vector<Term> decode_all(const MatrixBits& bits, const PtxType& type, bool negated = false) {
  std::vector<Term> terms(bits.size());
  std::ranges::transform(bits, terms.begin(), [&](std::uint64_t each) -> Term {
    if (!type.is_float()) return {static_cast<double>(static_cast<std::int64_t>(extend_bits(each, type)))};
    const Term term = decode_term(each >> (type.bits - type.format.bits()), type.format);
    return {negated ? -term.value : term.value, term.scale};
  });
  return terms;
}

std::uint64_t integer_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  using Limits = std::numeric_limits<std::int32_t>;
  double sum = c.value;
  for (unsigned k = 0; k < form.a.columns; ++k) {
    sum += form.exclusive_or ? std::abs(a[k].value - b[k].value) : a[k].value * b[k].value;
  }
  const auto whole = static_cast<std::int64_t>(sum);
  return form.saturates ? std::clamp<std::int64_t>(whole, Limits::min(), Limits::max()) : whole;
}

std::uint64_t double_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  for (unsigned k = 0; k < form.a.columns; ++k) c.value = std::fma(a[k].value, b[k].value, c.value);
  return std::bit_cast<std::uint64_t>(c.value);
}

// A tensor core aligns the exact products and C to the largest exponent, cuts each short at `steps` below that, and
// adds what is left.
double aligned_sum(const Term* a, const Term* b, unsigned count, Term c, double steps) {
  constexpr double kLeastScale = 0x1p-133;
  double exact = c.value;
  double largest = std::max(c.scale, kLeastScale);
  for (unsigned k = 0; k < count; ++k) {
    exact += a[k].value * b[k].value;
    largest = std::max(largest, a[k].scale * b[k].scale);
  }
  if (!std::isfinite(exact)) return exact;
  const double factor = steps / largest;
  std::int64_t sum = static_cast<std::int32_t>(c.value * factor);
  for (unsigned k = 0; k < count; ++k) sum += static_cast<std::int32_t>(a[k].value * b[k].value * factor);
  return static_cast<double>(sum) / factor;
}

// An f32 is cut short too, but overflows to infinity. No zero is negative.
std::uint64_t round_sum(double sum, FloatFormat format) {
  const bool cuts = format == kFloat32 && std::abs(sum) < 0x1p128;
  const std::uint64_t bits = encode_float(sum, format, cuts ? FloatRounding::kZero : FloatRounding::kNearestEven);
  return bits == format.sign() ? 0 : bits;
}

constexpr double kWideSteps = 1 << 25;

std::uint64_t float_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  return round_sum(aligned_sum(a, b, form.a.columns, c, kWideSteps), form.d.type->format);
}

std::uint64_t narrow_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  constexpr unsigned kKeptBits = 13;
  const FloatFormat format = form.d.type->format;
  const std::uint64_t bits = round_sum(aligned_sum(a, b, form.a.columns, c, 1 << kKeptBits), format);
  const bool cuts = format == kFloat32 && bits != format.sign() - 1;
  return cuts ? bits - low_bits(bits, kFloat32.fraction_bits - kKeptBits) : bits;
}

std::uint64_t halved_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  const unsigned half = form.a.columns / 2;
  const FloatFormat format = form.d.type->format;
  c = decode_term(round_sum(aligned_sum(a, b, half, c, kWideSteps), format), format);
  return round_sum(aligned_sum(a + half, b + half, half, c, kWideSteps), format);
}

// The first two bytes of each register go through the tensor core as f16, and then the other two. C is added last.
std::uint64_t widened_dot(const MatrixForm& form, const Term* a, const Term* b, Term c) {
  const unsigned half = form.a.columns / 2;
  const FloatFormat format = form.d.type->format;
  Term sum;
  for (const unsigned first : {0, 2}) {
    std::array<Term, 16> left;
    std::array<Term, 16> right;
    for (unsigned i = 0; i < half; ++i) {
      left[i] = term_of(a[first + i / 2 * 4 + i % 2].value, kFloat16);
      right[i] = term_of(b[first + i / 2 * 4 + i % 2].value, kFloat16);
    }
    sum = decode_term(round_sum(aligned_sum(left.data(), right.data(), half, sum, kWideSteps), format), format);
  }
  return encode_float(sticky_sum(sum.value, c.value, FloatRounding::kNearestEven), format);
}

// By MatrixForm::Sum.
constexpr std::array kFloatDots = {&float_dot, &narrow_dot, &halved_dot, &widened_dot};

// Lanes that have come apart meet at the barrier hardware, as they do at the warp sync that the assembler puts here.
void gather_lanes(const PtxOp& /*op*/, PtxContext& context) {
  if (context.converged) return;
  context.out.kind = StepKind::kWarpSync;
  context.out.type = InstructionClass::kBarrier;
  context.out.id = 0;
  context.needs = context.out.mask = kEveryLane;
}

}  // namespace

Fragment::Position Fragment::position(unsigned lane, unsigned element) const {
  const unsigned down = band / kTileRows;
  const unsigned across = (transposed ? rows : columns) / (kLanesInRow * run);
  const unsigned tile = element / run;
  const unsigned row = tile / (down * across) * band + tile % down * kTileRows + lane / kLanesInRow;
  const unsigned column = (tile / down % across * kLanesInRow + lane % kLanesInRow) * run + element % run;
  return transposed ? Position{column, row} : Position{row, column};
}

MatrixBits MatrixForm::multiply_add(const MatrixBits& a_bits, const MatrixBits& b_bits,
                                    const MatrixBits& c_bits) const {
  const std::vector<Term> left = decode_all(a_bits, *a.type, negates);
  const std::vector<Term> right = decode_all(b_bits, *b.type);
  const std::vector<Term> addend = decode_all(c_bits, *c.type);
  const auto dot = !d.type->is_float()          ? integer_dot
                   : d.type->format == kFloat64 ? double_dot
                                                : kFloatDots[static_cast<unsigned>(sum)];
  MatrixBits result(addend.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = dot(*this, &left[i / d.columns * a.columns], &right[i % d.columns * a.columns], addend[i]);
  }
  return result;
}

MatrixForm plain_form(MatrixShape shape, const PtxType& d, const PtxType& a, const PtxType& b, const PtxType& c) {
  const unsigned run = Fragment{&a}.per_register();
  const unsigned band = std::min(shape.m, 2 * kTileRows);
  return {.a = {&a, shape.m, shape.k, run, band},
          .b = {&b, shape.n, shape.k, run, kTileRows},
          .c = {&c, shape.m, shape.n, 2, band},
          .d = {&d, shape.m, shape.n, 2, band}};
}

MatrixBits read_fragment(const PtxRegisters& registers, const Fragment& fragment,
                         std::span<const PtxOperand> operands) {
  MatrixBits bits(std::size_t{fragment.rows} * fragment.columns);
  const unsigned width = fragment.type->bits;
  const unsigned packed = fragment.per_register();
  for (unsigned element = 0; element < fragment.elements(); ++element) {
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) {
      const auto [row, column] = fragment.position(lane, element);
      bits[row * fragment.columns + column] =
          low_bits(registers.read(operands[element / packed], lane) >> (element % packed * width), width);
    }
  }
  return bits;
}

void write_fragment(PtxRegisters& registers, const Fragment& fragment, std::span<const PtxOperand> operands,
                    const MatrixBits& bits) {
  const unsigned width = fragment.type->bits;
  const unsigned packed = fragment.per_register();
  for (unsigned i = 0; i < operands.size(); ++i) {
    for (unsigned lane = 0; lane < kPtxLanes; ++lane) {
      std::uint64_t value = 0;
      for (unsigned part = 0; part < packed; ++part) {
        const auto [row, column] = fragment.position(lane, (i * packed + part) % fragment.elements());
        value |= low_bits(bits[row * fragment.columns + column], width) << (part * width);
      }
      registers.write(operands[i], lane, value);
    }
  }
}

std::string_view present(const PtxDecoder& d, std::string_view names) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    if (d.has(name)) return name;
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return {};
}

const PtxType& take_element_type(PtxDecoder& d, std::string_view names) {
  const std::string_view name = d.required_name(names);
  const auto* found = std::ranges::find(kElementTypes, name, &PtxType::name);
  return found != kElementTypes.end() ? *found : ptx_type(name);
}

MatrixShape parse_matrix_shape(std::string_view name) {
  MatrixShape shape;
  const char* at = name.data();
  for (unsigned* size : {&shape.m, &shape.n, &shape.k})
    at = std::from_chars(at + 1, name.data() + name.size(), *size).ptr;
  return shape;
}

void take_fragment(PtxDecoder& d, const Fragment& fragment, bool written) {
  const PtxExpression& list = d.next();
  const std::span<const PtxExpression> items =
      list.kind == PtxExpression::Kind::kVector ? list.items : std::span(&list, 1);
  if (items.size() != fragment.registers()) {
    d.refuse(fmt::format("a fragment of .{} in this shape takes {} registers, not {}", fragment.type->name,
                         fragment.registers(), items.size()));
  }
  const PtxType& type = fragment.type->bits < 32 || fragment.type->name == "tf32" ? ptx_type("b32") : *fragment.type;
  for (const PtxExpression& item : items) {
    (written ? d.op.fragment_destinations : d.op.fragment_sources)
        .push_back(written ? d.target(item, type) : d.value(item, type));
  }
}

void make_whole_warp(PtxDecoder& d, PtxHandler handler) {
  d.required_choice("sync");
  d.required_choice("aligned");
  PtxOp gather = d.builder.blank();
  gather.run = gather_lanes;
  gather.guard = d.op.guard;
  gather.effect = d.op.effect = PtxEffect::kOther;
  d.builder.emit(std::move(gather));
  d.op.run = handler;
}

void require_whole_warp(const PtxContext& context) {
  if (context.lanes != kEveryLane) context.trap("this instruction needs all 32 lanes of the warp");
}

}  // namespace cbar
