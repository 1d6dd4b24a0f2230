#include "tb/harness/gpu/operations.h"

#include <array>
#include <bit>

namespace cbar {
namespace {

constexpr auto kOpcodeOfStep = [] {
  std::array<Opcode, index(StepKind::kCopyArrive) + 1> table{};
  table[index(StepKind::kExit)] = Opcode::kExit;
  table[index(StepKind::kWarpSync)] = Opcode::kWarpSync;
  table[index(StepKind::kNamedSync)] = Opcode::kSync;
  table[index(StepKind::kNamedArrive)] = Opcode::kArrive;
  table[index(StepKind::kNamedPopc)] = Opcode::kRedPopc;
  table[index(StepKind::kNamedAnd)] = Opcode::kRedAnd;
  table[index(StepKind::kNamedOr)] = Opcode::kRedOr;
  table[index(StepKind::kClusterArrive)] = Opcode::kClusterArrive;
  table[index(StepKind::kClusterWait)] = Opcode::kClusterWait;
  table[index(StepKind::kClusterStatus)] = Opcode::kClusterStatus;
  table[index(StepKind::kClusterTest)] = Opcode::kClusterTest;
  table[index(StepKind::kGroupSync)] = Opcode::kGroupSync;
  table[index(StepKind::kCopyArrive)] = Opcode::kMbarAddPending;
  return table;
}();

// In the order of MbarrierAction.
constexpr std::array kOpcodeOfAction = {Opcode::kMbarInit,     Opcode::kMbarInval,    Opcode::kMbarArrive,
                                        Opcode::kMbarDrop,     Opcode::kMbarExpectTx, Opcode::kMbarCompleteTx,
                                        Opcode::kMbarTestWait, Opcode::kMbarTryWait};

std::uint64_t time_out(const MbarrierStep& step, const GpuConfig& config) {
  return step.time_limit_ns ? std::uint64_t{*step.time_limit_ns} * config.clock_mhz / 1000 : config.try_wait_cycles;
}

void add_mbarrier_operands(const MbarrierStep& step, const GpuConfig& config, Operation& operation) {
  const Opcode opcode = operation.opcode;
  const bool arrives = is_arrival(opcode);
  operation.rank = static_cast<Rank>(saturate(step.rank, kIdBits));
  operation.address = step.offset;
  operation.no_complete = arrives && step.no_complete;
  operation.parity = is_poll(opcode) && step.parity;
  if (arrives || opcode == Opcode::kMbarInit) operation.count = saturate(step.count, kCountBits);
  if (opcode == Opcode::kMbarAddPending) operation.count = std::popcount(operation.lanes);
  if (arrives || is_transaction(opcode)) {
    operation.value = saturate(step.bytes, kCountBits);
  }
  if (opcode == Opcode::kMbarTryWait) operation.value = saturate(time_out(step, config), kCountBits);
}

}  // namespace

// Inlined, the operation would be put together from its bytes for each copy of it.
[[gnu::noinline]] Operation to_operation(const WarpStep& step, const WarpRun& warp, const GpuConfig& config) {
  const Opcode opcode =
      step.kind == StepKind::kMbarrier ? kOpcodeOfAction[index(step.mbarrier.action)] : kOpcodeOfStep[index(step.kind)];
  Operation operation{.opcode = opcode, .slot = warp.block->slot, .warp = warp.id, .tag = step.pc, .lanes = step.lanes};
  if (is_named(opcode)) {
    operation.id = static_cast<BarrierId>(saturate(step.id, kIdBits));
    operation.aligned = step.aligned;
    operation.has_count = step.count.has_value();
    operation.count = saturate(step.count.value_or(0), kCountBits);
    if (is_reduction(opcode)) operation.mask = step.votes;
  } else if (opcode == Opcode::kClusterArrive || opcode == Opcode::kClusterWait) {
    operation.aligned = step.aligned;
  } else if (opcode == Opcode::kWarpSync) {
    if (step.id != 0) operation.opcode = Opcode::kCollective;
    operation.id = static_cast<BarrierId>(step.id);
    operation.mask = step.mask;
  } else if (is_mbarrier(opcode)) {
    add_mbarrier_operands(step.mbarrier, config, operation);
  }
  return operation;
}

}  // namespace cbar
