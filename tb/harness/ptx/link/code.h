// The decoded form of a kernel: an array of operations, each with a pointer to the function that runs it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tb/harness/ptx/isa/float_format.h"
#include "tb/harness/ptx/module.h"
#include "tb/harness/ptx/step.h"
#include "tb/harness/ptx/thread_state.h"

namespace cbar {

struct MatrixForm;
struct PtxContext;
struct PtxOp;
struct PtxStatement;
struct PtxWake;

// A register, or a row of the program's constants, which hold their value in every lane. The default is a zero.
struct PtxOperand {
  std::uint32_t index : 27 = 0;  // a row, or a predicate's word; until allocation, a register's number
  std::uint32_t is_register : 1 = 0;
  std::uint32_t rows : 3 = 0;     // 0 for a predicate
  std::uint32_t negated : 1 = 0;  // only a predicate

  unsigned slots() const { return rows == 0 ? 1 : rows; }
  bool operator==(const PtxOperand&) const = default;
};

// Registers that every program has, in its first rows.
constexpr PtxOperand kSharedBase{0, 1, 1};    // the block's own window in the cluster's shared addresses
constexpr PtxOperand kFramePointer{1, 1, 1};  // a local address
constexpr PtxOperand kStackPointer{2, 1, 1};  // the first local address that is not in use
constexpr PtxOperand kCarryFlag{3, 1, 1};
constexpr std::uint32_t kFixedRegisters = 4;

constexpr PtxOperand kAlwaysTrue{.negated = 1};

struct PtxAddress {
  PtxOperand base;
  PtxSpace space = PtxSpace::kGeneric;
  std::uint64_t offset = 0;
};

// A parameter or a result, in a function's frame.
struct PtxFrameSlot {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

// The part of a register that a video instruction uses. In the SIMD forms, `index` has a hexadecimal digit for each
// element of a source, and a bit for each element of the destination.
struct PtxPart {
  std::uint32_t index : 16 = 0;
  std::uint32_t bits : 6 = 32;
  std::uint32_t is_signed : 1 = 0;
  std::uint32_t negated : 1 = 0;
};

// What an operation does besides computing its destinations from its sources.
enum class PtxEffect : std::uint8_t {
  kNone,
  kUnpredictable,  // its result depends on time or on the schedule
  kLoad,
  kStore,
  kAtomic,
  kBranch,
  kCall,
  kReturn,
  kEnd,  // of the thread
  kRequest,
  kPrint,
  kOther,
};

// One lane's sources, each extended with zeros, and its results.
using LaneSources = std::array<std::uint64_t, 4>;
struct LaneResult {
  std::uint64_t value = 0;
  bool flag = false;  // for a second destination
};

using PtxHandler = void (*)(const PtxOp&, PtxContext&);
using PtxFinisher = void (*)(const PtxOp&, PtxWake&);
using PtxLaneFunction = LaneResult (*)(const PtxOp&, const LaneSources&);

// The modifiers that are simply present or absent. Each instruction reads its own.
struct PtxFlags {
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool satfinite : 1 = false;
  bool nan : 1 = false;
  bool xorsign : 1 = false;
  bool clamp : 1 = false;
  bool integral : 1 = false;  // rounds to a whole number
  bool fusible : 1 = false;   // has no rounding modifier, so the assembler may fuse it with another
  bool negate_product : 1 = false;
  bool negate_addend : 1 = false;
  bool aligned : 1 = false;
  bool bulk : 1 = false;
  bool reduces : 1 = false;
  bool no_complete : 1 = false;
  bool no_increment : 1 = false;
  bool polls : 1 = false;  // a loop may use it to wait for another thread
  bool starts_loop : 1 = false;
  bool recursive : 1 = false;  // the callee may use the caller's registers
  bool unread : 1 = false;     // no instruction reads a register that it writes
};

struct PtxOp {
  PtxHandler run = nullptr;
  std::uint32_t next = 0;
  PtxOperand guard = kAlwaysTrue;
  InstructionClass unit = InstructionClass::kAlu;
  PtxEffect effect = PtxEffect::kNone;
  StepKind request = StepKind::kOrdinary;
  std::uint8_t mode = 0;  // which of its variants
  std::uint8_t source_count = 0;
  std::uint8_t destination_count = 0;
  FloatRounding rounding = FloatRounding::kNearestEven;
  MemoryOrder order = MemoryOrder::kRelaxed;
  MemoryScope scope = MemoryScope::kBlock;
  PtxFlags flags;
  std::uint32_t bytes = 0;  // that each lane accesses
  std::array<PtxOperand, 8> sources;
  std::array<PtxOperand, 8> destinations;
  std::array<PtxAddress, 3> addresses;
  std::array<PtxPart, 4> parts;
  std::uint64_t immediate = 0;
  const PtxType* type = nullptr;
  const PtxType* source_type = nullptr;
  PtxLaneFunction lane = nullptr;
  PtxFinisher finish = nullptr;        // writes a request's results
  std::vector<std::uint32_t> targets;  // of a branch
  std::vector<PtxFrameSlot> results;   // of a call
  std::vector<PtxFrameSlot> arguments;
  std::vector<PtxOperand> fragment_sources;  // of a matrix instruction, which may have hundreds
  std::vector<PtxOperand> fragment_destinations;
  std::shared_ptr<const MatrixForm> matrix;
  PtxHandler after_products = nullptr;  // its own handler, if `run` first finishes the wgmma that write its registers
  const PtxStatement* statement = nullptr;
  std::uint32_t function = 0;

  bool guarded() const { return guard != kAlwaysTrue; }
  bool falls_through() const {
    return guarded() || (effect != PtxEffect::kBranch && effect != PtxEffect::kReturn && effect != PtxEffect::kEnd);
  }
};

// Visits the registers that an operation reads, its guard included, or writes.
template <class Op, class Visit>
void for_each_read(Op& op, Visit visit) {
  if (op.guard.is_register) visit(op.guard);
  for (auto& source : op.sources) {
    if (source.is_register) visit(source);
  }
  for (auto& address : op.addresses) {
    if (address.base.is_register) visit(address.base);
  }
  for (auto& source : op.fragment_sources) {
    if (source.is_register) visit(source);
  }
}

template <class Op, class Visit>
void for_each_write(Op& op, Visit visit) {
  for (unsigned i = 0; i < op.destination_count; ++i) visit(op.destinations[i]);
  for (auto& destination : op.fragment_destinations) visit(destination);
}

// A function's place in the program, the register file and the stack.
struct PtxRoutine {
  bool callable = false;  // its body is part of the program, and it is no kernel
  std::uint32_t entry = 0;
  std::uint32_t frame_bytes = 0;
  std::uint32_t frame_alignment = 16;
  std::vector<PtxFrameSlot> results;
  std::vector<PtxFrameSlot> parameters;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint32_t first_predicate = 0;  // a word of the register file
  std::uint32_t predicates = 0;
};

struct PtxSharedVariable {
  std::string name;
  std::uint32_t offset = 0;
};

struct PtxCode {
  std::vector<PtxOp> ops;  // the kernel comes first
  std::vector<RegisterRow> constants;
  std::vector<IssueInfo> issue;       // by PC
  std::vector<PtxRoutine> routines;   // by the module's function numbers
  std::uint32_t first_value_row = 0;  // after the fixed registers and the predicates
  std::uint32_t rows = 0;
  std::uint32_t slots = 0;  // the rows, then the predicates
  std::vector<std::uint8_t> constant_bank;
  std::span<const std::uint8_t> loaded_bank;        // takes its place after load_variables
  std::vector<PtxSharedVariable> shared_variables;  // by offset
  std::uint32_t shared_begin = 0;                   // the lowest offset that the kernel may touch
  std::uint32_t dynamic_shared_begin = 0;
  PtxModule module;
  KernelInfo kernel;

  std::uint32_t slot_of(PtxOperand operand) const {
    return operand.rows == 0 ? rows + operand.index - kFixedRegisters * kPtxLanes : operand.index;
  }
  std::string describe_shared(std::uint32_t offset) const;
};

// Generic addresses: each of these windows is 2^32 bytes long, and the rest is global memory.
constexpr std::uint64_t kSharedWindow = 0x7FF1ULL << 32;
constexpr std::uint64_t kLocalWindow = 0x7FF3ULL << 32;
constexpr std::uint64_t kConstantWindow = 0x7FF5ULL << 32;
constexpr std::uint64_t kParameterWindow = 0x7FF7ULL << 32;
constexpr std::uint64_t kFunctionWindow = 0x7FF9ULL << 32;
constexpr std::uint64_t kFunctionStride = 16;
constexpr unsigned kRankShift = 24;  // in a shared address

constexpr std::uint64_t window_of(PtxSpace space) {
  constexpr std::array<std::uint64_t, 8> kWindows = {
      0, 0, kSharedWindow, kSharedWindow, kLocalWindow, kConstantWindow, kParameterWindow};
  return kWindows[static_cast<unsigned>(space)];
}

}  // namespace cbar
