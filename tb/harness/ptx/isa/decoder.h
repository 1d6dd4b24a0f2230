// Turns one statement into an operation. Each instruction has a function that consumes its modifiers, and its
// operands from left to right; whatever it leaves is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/ptx/isa/context.h"
#include "tb/harness/ptx/link/function_builder.h"

namespace cbar {

class PtxDecoder {
 public:
  PtxDecoder(PtxFunctionBuilder& builder, const PtxStatement& statement);

  // Adds the statement's operations to the function, or throws PtxRefusal.
  void decode();

  std::string_view mnemonic() const { return statement_.mnemonic; }
  [[noreturn]] void refuse(std::string cause) const;
  [[noreturn]] void refuse_form() const;

  // Modifiers. A list of names is separated by spaces; `choice` is the position in it of the one that was there.
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  std::optional<unsigned> choice(std::string_view names);
  unsigned required_choice(std::string_view names);
  std::string_view required_name(std::string_view names);
  void ignore_prefixed(std::string_view prefix);
  const PtxType& take_type(std::string_view names);
  PtxSpace take_space();
  unsigned take_vector_width();
  void take_order(MemoryOrder order, MemoryScope scope);  // with these defaults

  // Operands. Only loads, stores and conversions may use a register that is `wider` than their type.
  bool more() const { return taken_ < statement_.operands.size(); }
  std::size_t remaining() const { return statement_.operands.size() - taken_; }
  const PtxExpression& peek() const;
  const PtxExpression& next();
  void destination(const PtxType& type, bool wider = false);
  void destination_pair(const PtxType& first);  // d or d|p
  void source(const PtxType& type, bool wider = false);
  void sources(const PtxType& type, unsigned count);
  void destination_vector(const PtxType& type, unsigned width);
  void source_vector(const PtxType& type, unsigned width);
  void address(unsigned index, PtxSpace space);

  // The parts of which those are made.
  PtxOperand value(const PtxExpression& expression, const PtxType& type, bool wider = false);
  PtxOperand target(const PtxExpression& expression, const PtxType& type, bool wider = false);
  void address(unsigned index, PtxSpace space, const PtxExpression& inside);
  void add_source(PtxOperand operand);
  void add_destination(PtxOperand operand);
  std::uint64_t literal();

  // The common shape: one destination and `count` sources, all of op.type.
  void operands(unsigned count);

  void each_lane(PtxLaneFunction function) {
    op.run = run_each_lane;
    op.lane = function;
  }

  PtxFunctionBuilder& builder;
  PtxOp op;

 private:
  PtxOperand checked(PtxOperand operand, const PtxExpression& expression, const PtxType& type, bool wider) const;
  void check_width(const PtxExpression& expression, const PtxType& type) const;
  PtxOperand computed(const PtxExpression& expression, const PtxType& type);
  std::vector<PtxOperand> vector(const PtxType& type, unsigned width, bool written);

  const PtxStatement& statement_;
  std::vector<std::string_view> modifiers_;
  std::size_t taken_ = 0;
  bool strict_;  // A register has to have exactly the width of its operand.
};

// Lists of types for take_type.
constexpr std::string_view kIntegerTypes = "u16 u32 u64 s16 s32 s64";
constexpr std::string_view kScalarTypes = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";

// The position of a name in a list that is separated by spaces.
std::optional<unsigned> position_in(std::string_view names, std::string_view name);

struct PtxInstruction {
  std::string_view mnemonics;
  void (*decode)(PtxDecoder&);
};

// The instruction set, by family. A statement that names a floating-point type looks in float_instructions first.
std::span<const PtxInstruction> float_instructions();
std::span<const PtxInstruction> integer_instructions();
std::span<const PtxInstruction> bit_instructions();
std::span<const PtxInstruction> video_instructions();
std::span<const PtxInstruction> compare_instructions();
std::span<const PtxInstruction> convert_instructions();
std::span<const PtxInstruction> move_instructions();
std::span<const PtxInstruction> memory_instructions();
std::span<const PtxInstruction> control_instructions();
std::span<const PtxInstruction> barrier_instructions();
std::span<const PtxInstruction> collective_instructions();
std::span<const PtxInstruction> copy_instructions();
std::span<const PtxInstruction> matrix_instructions();
std::span<const PtxInstruction> warpgroup_instructions();
std::span<const PtxInstruction> tensor_instructions();

// These give `op`, which has one destination, the handler that produces a value. False if there is no such register.
bool make_special_register(PtxOp& op, std::string_view name);
void make_address_value(PtxOp& op, const PtxAddress& address);

// Makes a call to a function that cbar itself provides, or returns false.
bool make_runtime_call(PtxOp& op, std::string_view name);

}  // namespace cbar
