#include "tb/harness/ptx/isa/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/sync_forms.h"

namespace cbar {
namespace {

using Kind = PtxExpression::Kind;

const PtxInstruction* find_in(std::span<const PtxInstruction> family, std::string_view mnemonic) {
  const auto found =
      std::find_if(family.begin(), family.end(), [&](auto& i) { return position_in(i.mnemonics, mnemonic); });
  return found == family.end() ? nullptr : &*found;
}

const PtxInstruction* find_instruction(const PtxStatement& statement) {
  const auto is_float = [](std::string_view modifier) {
    const PtxType* type = find_ptx_type(modifier);
    return type != nullptr && type->is_float();
  };
  if (std::any_of(statement.modifiers.begin(), statement.modifiers.end(), is_float)) {
    if (const PtxInstruction* found = find_in(float_instructions(), statement.mnemonic)) return found;
  }
  for (const auto family :
       {move_instructions, memory_instructions, integer_instructions, bit_instructions, compare_instructions,
        control_instructions, convert_instructions, barrier_instructions, collective_instructions, copy_instructions,
        video_instructions, matrix_instructions, warpgroup_instructions, tensor_instructions}) {
    if (const PtxInstruction* found = find_in(family(), statement.mnemonic)) return found;
  }
  return nullptr;
}

std::string full_name(const PtxStatement& statement) {
  std::string name(statement.mnemonic);
  for (const std::string_view modifier : statement.modifiers) (name += '.') += modifier;
  return printable_ptx(name);
}

}  // namespace

std::optional<unsigned> position_in(std::string_view names, std::string_view name) {
  for (unsigned position = 0;; ++position) {
    const std::size_t end = names.find(' ');
    if (names.substr(0, end) == name) return position;
    if (end == std::string_view::npos) return std::nullopt;
    names.remove_prefix(end + 1);
  }
}

PtxDecoder::PtxDecoder(PtxFunctionBuilder& builder, const PtxStatement& statement)
    : builder(builder),
      op(builder.blank()),
      statement_(statement),
      modifiers_(statement.modifiers),
      strict_(is_synchronizing(statement)) {}

void PtxDecoder::decode() {
  const PtxInstruction* instruction = find_instruction(statement_);
  if (instruction == nullptr) refuse_form();
  if (const std::optional<std::string> error = strict_ ? form_error(statement_) : std::nullopt) {
    refuse(fmt::format("cbar cannot run '{}': {}", full_name(statement_), *error));
  }
  if (statement_.guard) op.guard = value(*statement_.guard, ptx_type("pred"));
  instruction->decode(*this);
  if (!modifiers_.empty()) {
    refuse(fmt::format("cbar cannot run '{}': .{} is not supported here", full_name(statement_), modifiers_.front()));
  }
  if (more()) refuse(fmt::format("'{}' has too many operands", full_name(statement_)));
  if (op.run != nullptr) builder.emit(std::move(op));
}

void PtxDecoder::refuse(std::string cause) const { throw PtxRefusal{std::move(cause)}; }

void PtxDecoder::refuse_form() const {
  refuse(fmt::format("cbar cannot run '{}': the instruction is unknown or not supported", full_name(statement_)));
}

bool PtxDecoder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool PtxDecoder::take(std::string_view modifier) { return choice(modifier).has_value(); }

std::optional<unsigned> PtxDecoder::choice(std::string_view names) {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    if (const std::optional<unsigned> position = position_in(names, *modifier)) {
      modifiers_.erase(modifier);
      return position;
    }
  }
  return std::nullopt;
}

unsigned PtxDecoder::required_choice(std::string_view names) {
  const std::optional<unsigned> position = choice(names);
  if (!position) refuse(fmt::format("cbar cannot run '{}': it needs one of: {}", full_name(statement_), names));
  return *position;
}

std::string_view PtxDecoder::required_name(std::string_view names) {
  for (unsigned skipped = required_choice(names); skipped > 0; --skipped) names.remove_prefix(names.find(' ') + 1);
  return names.substr(0, names.find(' '));
}

void PtxDecoder::ignore_prefixed(std::string_view prefix) {
  std::erase_if(modifiers_, [prefix](std::string_view modifier) { return modifier.starts_with(prefix); });
}

const PtxType& PtxDecoder::take_type(std::string_view names) { return ptx_type(required_name(names)); }

PtxSpace PtxDecoder::take_space() {
  using enum PtxSpace;
  constexpr std::array kSpaces = {kGlobal,   kShared,    kShared,    kCluster,  kLocal,
                                  kConstant, kParameter, kParameter, kParameter};
  const auto found = choice("global shared shared::cta shared::cluster local const param param::entry param::func");
  return found ? kSpaces[*found] : kGeneric;
}

unsigned PtxDecoder::take_vector_width() {
  const std::optional<unsigned> found = choice("v2 v4 v8");
  return found ? 2U << *found : 1;
}

void PtxDecoder::take_order(MemoryOrder order, MemoryScope scope) {
  op.order =
      static_cast<MemoryOrder>(choice("relaxed acquire release acq_rel sc").value_or(static_cast<unsigned>(order)));
  op.scope = static_cast<MemoryScope>(choice("cta cluster gpu sys").value_or(static_cast<unsigned>(scope)));
}

const PtxExpression& PtxDecoder::peek() const {
  if (!more()) refuse(fmt::format("'{}' has too few operands", full_name(statement_)));
  return statement_.operands[taken_];
}

const PtxExpression& PtxDecoder::next() {
  const PtxExpression& operand = peek();
  ++taken_;
  return operand;
}

std::uint64_t PtxDecoder::literal() {
  if (peek().kind != Kind::kInteger) refuse(fmt::format("operand {} must be a constant integer", taken_ + 1));
  return next().value;
}

void PtxDecoder::check_width(const PtxExpression& expression, const PtxType& type) const {
  const PtxVariable* variable = builder.find_variable(expression.name);
  if (variable != nullptr && variable->type->bits != type.bits) {
    refuse(fmt::format("the register '{}' is no .{}", expression.name, type.name));
  }
}

PtxOperand PtxDecoder::checked(PtxOperand operand, const PtxExpression& expression, const PtxType& type,
                               bool wider) const {
  if (strict_) check_width(expression, type);
  const bool may_differ = wider && !type.is_predicate() && operand.rows > type.rows() && operand.rows <= 2;
  if (operand.rows != type.rows() && !may_differ) {
    refuse(fmt::format("the register '{}' cannot hold a .{}", expression.name, type.name));
  }
  if (expression.value != 0 || (expression.negated && !type.is_predicate())) {
    refuse(fmt::format("the register '{}' cannot take a sign or an offset here", expression.name));
  }
  operand.negated = expression.negated;
  return operand;
}

PtxOperand PtxDecoder::value(const PtxExpression& expression, const PtxType& type, bool wider) {
  if (expression.is_number()) return builder.constant(expression.bits_as(type), type);
  if (expression.kind != Kind::kName) refuse(fmt::format("operand {} must be a register or a constant", taken_));
  const std::optional<PtxOperand> found = builder.find_register(expression.name);
  return found ? checked(*found, expression, type, wider) : computed(expression, type);
}

// An address or a special register. Those that differ between threads take an operation of their own.
PtxOperand PtxDecoder::computed(const PtxExpression& expression, const PtxType& type) {
  PtxOp producer = builder.blank();
  if (const PtxVariable* variable = builder.find_variable(expression.name)) {
    PtxAddress address = builder.address_of(*variable);
    address.offset += expression.value + (expression.generic ? window_of(address.space) : 0);
    if (!address.base.is_register) return builder.constant(address.offset, type);
    make_address_value(producer, address);
  } else if (!make_special_register(producer, expression.name)) {
    const auto function = builder.syntax().function_names.find(expression.name);
    if (function == builder.syntax().function_names.end()) refuse(fmt::format("'{}' is not declared", expression.name));
    return builder.constant(kFunctionWindow + function->second * kFunctionStride, type);
  }
  if (type.bits > 64) refuse(fmt::format("'{}' is no .{}", expression.name, type.name));
  PtxOperand result = producer.destinations[producer.destination_count++] = builder.temporary(type.rows());
  builder.emit(std::move(producer));
  result.negated = expression.negated && type.is_predicate();
  return result;
}

PtxOperand PtxDecoder::target(const PtxExpression& expression, const PtxType& type, bool wider) {
  if (expression.name == "_") return builder.temporary(type.rows());
  if (expression.kind != Kind::kName || expression.negated)
    refuse(fmt::format("operand {} must be a register", taken_));
  const std::optional<PtxOperand> found = builder.find_register(expression.name);
  if (!found) refuse(fmt::format("'{}' is not declared as a register", expression.name));
  return checked(*found, expression, type, wider);
}

void PtxDecoder::add_source(PtxOperand operand) { op.sources.at(op.source_count++) = operand; }

void PtxDecoder::add_destination(PtxOperand operand) { op.destinations.at(op.destination_count++) = operand; }

void PtxDecoder::destination(const PtxType& type, bool wider) { add_destination(target(next(), type, wider)); }

void PtxDecoder::destination_pair(const PtxType& first) {
  if (peek().kind != Kind::kPair) return destination(first);
  const PtxExpression& pair = next();
  add_destination(target(pair.items[0], first));
  add_destination(target(pair.items[1], ptx_type("pred")));
}

void PtxDecoder::source(const PtxType& type, bool wider) { add_source(value(next(), type, wider)); }

void PtxDecoder::sources(const PtxType& type, unsigned count) {
  for (; count > 0; --count) source(type);
}

void PtxDecoder::operands(unsigned count) {
  destination(*op.type);
  sources(*op.type, count);
}

std::vector<PtxOperand> PtxDecoder::vector(const PtxType& type, unsigned width, bool written) {
  const PtxExpression& whole = next();
  const auto scalar = [&](const PtxExpression& e) { return written ? target(e, type, true) : value(e, type, true); };
  if (whole.kind != Kind::kVector && width == 1) return {scalar(whole)};
  std::vector<PtxOperand> elements;
  if (whole.kind == Kind::kVector) {
    for (const PtxExpression& item : whole.items) elements.push_back(scalar(item));
  } else if (whole.kind == Kind::kName) {
    for (unsigned i = 0; i < width; ++i) {
      if (const auto part = builder.find_register(whole.name, i)) {
        elements.push_back(checked(*part, whole, type, true));
      } else if (width == 4 && !written && whole.name.starts_with('%')) {
        const std::string special = fmt::format("{}.{}", whole.name, "xyzw"[i]);
        elements.push_back(computed({.kind = Kind::kName, .name = special}, type));
      }
    }
  }
  if (elements.size() != width) refuse(fmt::format("operand {} must have {} elements", taken_, width));
  return elements;
}

void PtxDecoder::destination_vector(const PtxType& type, unsigned width) {
  for (const PtxOperand element : vector(type, width, true)) add_destination(element);
}

void PtxDecoder::source_vector(const PtxType& type, unsigned width) {
  for (const PtxOperand element : vector(type, width, false)) add_source(element);
}

void PtxDecoder::address(unsigned index, PtxSpace space) {
  const PtxExpression& brackets = next();
  if (brackets.kind != Kind::kAddress || brackets.items.size() != 1 || brackets.items[0].negated) {
    refuse(fmt::format("operand {} must be an address, such as [%rd1+4]", taken_));
  }
  address(index, space, brackets.items[0]);
}

void PtxDecoder::address(unsigned index, PtxSpace space, const PtxExpression& inside) {
  PtxAddress& result = op.addresses[index];
  const bool in_frame = space == PtxSpace::kParameter && !builder.function().is_kernel;
  result = {.space = in_frame ? PtxSpace::kLocal : space, .offset = inside.value};
  if (inside.kind == Kind::kInteger) return;
  if (const std::optional<PtxOperand> base = builder.find_register(inside.name)) {
    if (base->rows != 1 && base->rows != 2) refuse(fmt::format("'{}' cannot hold an address", inside.name));
    result.base = *base;
    return;
  }
  const PtxVariable* variable = builder.find_variable(inside.name);
  if (variable == nullptr) refuse(fmt::format("'{}' is not declared", inside.name));
  const PtxAddress place = builder.address_of(*variable);
  const bool fits = space == variable->space || space == place.space ||
                    (space == PtxSpace::kCluster && place.space == PtxSpace::kShared);
  if (!fits && space != PtxSpace::kGeneric) refuse(fmt::format("'{}' is in another state space", inside.name));
  result = {place.base, place.space, place.offset + inside.value};
}

}  // namespace cbar
