// One function while it is decoded: its operations so far, and what its names stand for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tb/harness/ptx/link/symbols.h"

namespace cbar {

// Thrown when a statement cannot be decoded. It is an error only if the kernel can reach the statement.
struct PtxRefusal {
  std::string cause;
};

// A function's operations. Their PCs count from its entry, and their registers are numbers.
struct PtxBody {
  std::vector<PtxOp> ops;
  std::vector<std::uint8_t> register_rows = std::vector<std::uint8_t>(kFixedRegisters, 1);
  std::vector<std::string> refusals;  // an operation with no handler has its index as `immediate`

  PtxOperand new_register(unsigned rows);
};

// Gives each value one place among a program's constants.
class PtxConstantPool {
 public:
  explicit PtxConstantPool(std::vector<RegisterRow>& rows);
  PtxOperand get(std::uint64_t value, const PtxType& type);

 private:
  std::vector<RegisterRow>& rows_;
  std::unordered_map<std::uint64_t, std::uint32_t> places_;
};

class PtxFunctionBuilder {
 public:
  PtxFunctionBuilder(PtxCode& code, const PtxSymbols& symbols, PtxConstantPool& constants, std::uint32_t number);

  // Decodes every statement.
  PtxBody build();

  const PtxSyntax& syntax() const { return syntax_; }
  const PtxFunction& function() const { return function_; }

  // A new operation of the current statement, and its addition to the function.
  PtxOp blank() const;
  void emit(PtxOp op);

  PtxOperand constant(std::uint64_t value, const PtxType& type) { return constants_.get(value, type); }
  PtxOperand temporary(unsigned rows) { return body_.new_register(rows); }

  // `element` picks a part of a vector register, as the suffixes .x to .w do.
  std::optional<PtxOperand> find_register(std::string_view name, std::optional<unsigned> element = {});
  const PtxVariable* find_variable(std::string_view name) const;
  const PtxLabel& label(std::string_view name) const;

  // The address of a variable that is no register, in the space in which it really lives.
  PtxAddress address_of(const PtxVariable& variable) const;

  // Arguments and results always travel in frames, so those that PTX keeps in registers are copied there and back.
  PtxFrameSlot new_frame_slot(std::uint64_t bytes, std::uint32_t alignment);
  void emit_frame_copy(PtxOperand value, PtxFrameSlot slot, bool to_frame, PtxOperand guard);
  void emit_result_copies(PtxOperand guard);

 private:
  void lay_out_frame();
  PtxOperand register_of(const PtxName& name, unsigned element);
  void decode(const PtxStatement& statement);

  const PtxSyntax& syntax_;
  const PtxFunction& function_;
  const KernelInfo& kernel_;
  PtxRoutine& routine_;
  const PtxSymbols& symbols_;
  PtxConstantPool& constants_;
  std::uint32_t number_;
  const PtxStatement* statement_ = nullptr;
  PtxBody body_;
  std::map<std::pair<const PtxVariable*, std::uint64_t>, PtxOperand> registers_;
  std::unordered_map<const PtxVariable*, PtxFrameSlot> frame_;
};

}  // namespace cbar
