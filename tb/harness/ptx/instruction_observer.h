// Watches a kernel's instructions from inside the executor. It changes nothing.
#pragma once

namespace cbar {

struct PtxAccess;
struct PtxContext;
struct PtxOp;
struct PtxTarget;

class InstructionObserver {
 public:
  virtual ~InstructionObserver() = default;

  // Around each instruction that some lanes run. `before` may throw the ExecutionFault that the instruction would.
  // `after` sees the step, unless it is a fault.
  virtual void before(const PtxOp& op, const PtxContext& context) = 0;
  virtual void after(const PtxOp& op, const PtxContext& context) = 0;

  // Between the two, for each row that a matrix instruction loads or stores for its whole warp.
  virtual void row_accessed(const PtxContext& context, const PtxTarget& row, const PtxAccess& access) = 0;
};

}  // namespace cbar
