#include "tb/harness/ptx/link/function_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {

PtxConstantPool::PtxConstantPool(std::vector<RegisterRow>& rows) : rows_(rows) { get(0, ptx_type("b64")); }

PtxOperand PtxConstantPool::get(std::uint64_t value, const PtxType& type) {
  if (type.is_predicate()) return value != 0 ? kAlwaysTrue : PtxOperand{};
  if (type.bits > 64) throw PtxRefusal{"a 128-bit operand must be a register"};
  const auto [place, is_new] = places_.emplace(low_bits(value, 32 * type.rows()), rows_.size());
  if (is_new) {
    rows_.emplace_back().fill(static_cast<std::uint32_t>(place->first));
    rows_.emplace_back().fill(place->first >> 32);
  }
  return {.index = place->second, .rows = type.rows()};
}

PtxFunctionBuilder::PtxFunctionBuilder(PtxCode& code, const PtxSymbols& symbols, PtxConstantPool& constants,
                                       std::uint32_t number)
    : syntax_(code.module.syntax()),
      function_(syntax_.functions[number]),
      kernel_(code.kernel),
      routine_(code.routines[number]),
      symbols_(symbols),
      constants_(constants),
      number_(number) {}

PtxBody PtxFunctionBuilder::build() {
  lay_out_frame();
  std::vector<std::uint32_t> first_op;
  for (const PtxStatement& statement : function_.statements) {
    first_op.push_back(body_.ops.size());
    decode(statement);
  }
  first_op.push_back(body_.ops.size());

  // Running off the end returns.
  const PtxStatement last{.mnemonic = "ret", .scope = 1};
  decode(last);
  for (PtxOp& op : body_.ops) {
    if (op.statement == &last) op.statement = nullptr;
    for (std::uint32_t& target : op.targets) target = first_op[target];
  }
  statement_ = nullptr;
  // Every call takes some stack, so that the limit on stacks also bounds the records of calls.
  routine_.frame_bytes = align_to(std::max<std::uint32_t>(routine_.frame_bytes, function_.is_kernel ? 0 : 1), 16);
  return std::move(body_);
}

void PtxFunctionBuilder::decode(const PtxStatement& statement) {
  statement_ = &statement;
  try {
    PtxDecoder(*this, statement).decode();
  } catch (PtxRefusal& refusal) {
    PtxOp op = blank();
    op.effect = PtxEffect::kEnd;
    op.immediate = body_.refusals.size();
    body_.refusals.push_back(std::move(refusal.cause));
    emit(std::move(op));
  }
}

// Sibling scopes share their part of the frame.
void PtxFunctionBuilder::lay_out_frame() {
  std::vector<std::uint32_t> ends;
  for (const PtxScope& scope : function_.scopes) {
    routine_.frame_bytes = scope.parent ? ends[*scope.parent] : 0;
    for (const PtxVariable& variable : scope.variables) {
      const bool in_frame = scope.parent ? variable.space == PtxSpace::kLocal || variable.space == PtxSpace::kParameter
                                         : !function_.is_kernel;
      if (in_frame) frame_[&variable] = new_frame_slot(variable.bytes, variable.alignment);
    }
    ends.push_back(routine_.frame_bytes);
  }
  routine_.frame_bytes = *std::max_element(ends.begin(), ends.end());
  if (function_.is_kernel) {
    const auto is_call = [](const PtxStatement& statement) { return statement.mnemonic == "call"; };
    if (routine_.frame_bytes == 0 && std::none_of(function_.statements.begin(), function_.statements.end(), is_call))
      return;
    return emit({.run = run_prologue, .effect = PtxEffect::kOther, .function = number_});
  }

  for (const PtxVariable& variable : function_.scopes[0].variables) {
    const bool is_result = routine_.results.size() < function_.results;
    (is_result ? routine_.results : routine_.parameters).push_back(frame_[&variable]);
    if (variable.space != PtxSpace::kRegister) continue;
    if (variable.is_array || variable.vector_width > 1 || variable.range) {
      syntax_.fail(variable.line, "a parameter in a register must be a scalar");
    }
    if (!is_result) emit_frame_copy(register_of({&variable}, 0), frame_[&variable], false, kAlwaysTrue);
  }
}

PtxFrameSlot PtxFunctionBuilder::new_frame_slot(std::uint64_t bytes, std::uint32_t alignment) {
  const std::uint64_t offset = align_to(routine_.frame_bytes, alignment);
  if (offset + bytes > PtxLimits::kStackBytes) {
    syntax_.fail(function_.line,
                 fmt::format("a thread's local memory is limited to {} KiB", PtxLimits::kStackBytes >> 10));
  }
  routine_.frame_bytes = offset + bytes;
  routine_.frame_alignment = std::max(routine_.frame_alignment, alignment);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(bytes)};
}

void PtxFunctionBuilder::emit_frame_copy(PtxOperand value, PtxFrameSlot slot, bool to_frame, PtxOperand guard) {
  if (value.rows == 0) syntax_.fail(function_.line, "a predicate cannot be passed to or from a function");
  PtxOp op = blank();
  op.guard = guard;
  op.type = &ptx_type(fmt::format("b{}", 8 * slot.bytes));
  op.addresses[0] = {kFramePointer, PtxSpace::kLocal, slot.offset};
  (to_frame ? op.sources : op.destinations)[0] = value;
  (to_frame ? op.source_count : op.destination_count) = 1;
  make_transfer(op);
  emit(std::move(op));
}

void PtxFunctionBuilder::emit_result_copies(PtxOperand guard) {
  for (std::uint32_t i = 0; i < function_.results; ++i) {
    const PtxVariable& result = function_.scopes[0].variables[i];
    if (result.space == PtxSpace::kRegister) emit_frame_copy(register_of({&result}, 0), frame_[&result], true, guard);
  }
}

PtxOp PtxFunctionBuilder::blank() const { return {.statement = statement_, .function = number_}; }

void PtxFunctionBuilder::emit(PtxOp op) {
  op.next = body_.ops.size() + 1;
  body_.ops.push_back(std::move(op));
}

PtxOperand PtxBody::new_register(unsigned rows) {
  register_rows.push_back(rows);
  return {.index = static_cast<std::uint32_t>(register_rows.size() - 1), .is_register = 1, .rows = rows};
}

PtxOperand PtxFunctionBuilder::register_of(const PtxName& name, unsigned element) {
  const auto [entry, is_new] = registers_.try_emplace({name.variable, std::uint64_t{name.number} << 3 | element});
  if (is_new) entry->second = temporary(name.variable->type->rows());
  return entry->second;
}

std::optional<PtxOperand> PtxFunctionBuilder::find_register(std::string_view name, std::optional<unsigned> element) {
  if (name.size() > 2 && name[name.size() - 2] == '.') {
    const std::size_t part = std::string_view("xyzwrgba").find(name.back());
    if (part == std::string_view::npos || element) return std::nullopt;
    return find_register(name.substr(0, name.size() - 2), part % 4);
  }
  const PtxName found = find_ptx_variable(syntax_, &function_, statement_->scope, name);
  if (found.variable == nullptr || found.variable->space != PtxSpace::kRegister) return std::nullopt;
  const unsigned width = found.variable->vector_width;
  if ((width > 1) != element.has_value() || element >= width) {
    throw PtxRefusal{fmt::format("'{}' has {} elements, which does not fit here", name, width)};
  }
  return register_of(found, element.value_or(0));
}

const PtxVariable* PtxFunctionBuilder::find_variable(std::string_view name) const {
  return find_ptx_variable(syntax_, &function_, statement_->scope, name).variable;
}

const PtxLabel& PtxFunctionBuilder::label(std::string_view name) const {
  for (std::optional at = statement_->scope; at; at = function_.scopes[*at].parent) {
    const auto& labels = function_.scopes[*at].labels;
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
  }
  throw PtxRefusal{fmt::format("there is no label '{}'", name)};
}

PtxAddress PtxFunctionBuilder::address_of(const PtxVariable& variable) const {
  if (const auto slot = frame_.find(&variable); slot != frame_.end()) {
    return {kFramePointer, PtxSpace::kLocal, slot->second.offset};
  }
  if (variable.space == PtxSpace::kParameter) {
    return {{}, PtxSpace::kParameter, kernel_.parameters[&variable - function_.scopes[0].variables.data()].offset};
  }
  const std::optional<std::uint64_t> address = symbols_.address(variable);
  if (!address) throw PtxRefusal{fmt::format("'{}' is not defined in this file", demangle_ptx_name(variable.name))};
  return {variable.space == PtxSpace::kShared ? kSharedBase : PtxOperand{}, variable.space, *address};
}

}  // namespace cbar
