// What NVIDIA's assembler would make of each PTX instruction, as far as its time depends on that.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/harness/gpu/config.h"
#include "tb/harness/ptx/program.h"

namespace cbar {

enum class MachineKind : std::uint8_t {
  // These float: the assembler puts them wherever in their basic block their operands are ready.
  kFolded,  // A copy, a constant, or a part of the instruction that uses its result
  kInteger,
  kMultiply,
  kAdd,  // In the integer or the multiplication pipe, whichever is free
  kFloat,
  kDouble,
  kSfu,
  kPredicate,  // A short forward branch, which becomes a guard on what it would skip

  // These keep their order.
  kAccess,
  kQueued,  // Anything else that goes to the memory pipe: a shuffle, a copy, an mbarrier operation
  kRedux,
  kVote,
  kProxyFence,
  kOther,

  // These also follow all the arithmetic before them.
  kBranch,
  kBarrier,
  kFence,
};

struct MachineOp {
  static constexpr std::uint16_t kNoSlot = UINT16_MAX;

  MachineKind kind = MachineKind::kOther;
  std::uint8_t instructions = 1;
  bool joins = false;        // A branch leads here.
  bool reconverges = false;  // One that lanes may take differently.
  bool ends_guard = false;   // A branch that became a guard led here.
  bool may_widen = false;    // A load that is part of an earlier one, if their base is a multiple of 16.
  bool result_unused = false;
  bool releases = false;          // An access whose fence need not wait for its operands.
  std::uint16_t guard = kNoSlot;  // The slot of a predicate that it needs before it issues.
  std::uint32_t latency = 0;      // Of arithmetic, also of that which prepares the operands of another kind.
  std::uint32_t target = 0;       // Of kPredicate.

  bool floats() const { return kind <= MachineKind::kPredicate; }
  bool uses_memory_port() const { return kind >= MachineKind::kAccess && kind <= MachineKind::kRedux; }
  bool follows_arithmetic() const { return kind >= MachineKind::kBranch; }
};

// By PC.
std::vector<MachineOp> assemble(const KernelProgram& program, const GpuConfig& config);

}  // namespace cbar
