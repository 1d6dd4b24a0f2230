#include "tb/harness/gpu/pipelines.h"

#include <algorithm>

namespace cbar {
namespace {

// The assembler fills no longer wait with arithmetic.
constexpr Cycle kLongWait = 128;

const IssueInfo& registers_of(const WarpRun& warp, std::uint32_t pc) { return warp.order.registers[pc]; }

void set_results(WarpRun& warp, std::uint32_t pc, Cycle ready) {
  const IssueInfo& info = registers_of(warp, pc);
  for (unsigned i = 0; i < info.write_count; ++i) warp.scoreboard[info.writes[i]] = ready;
}

}  // namespace

// Nothing moves up past the place where two paths meet.
inline Cycle Pipelines::block_start(const WarpRun& warp, const MachineOp& op) const {
  const WarpTimes& order = warp.order;
  if (!op.joins) return order.opened;
  return std::max({warp.not_before, order.started, order.issued}) + (op.reconverges ? config_->join_latency : 0);
}

inline Cycle Pipelines::operands_ready(const WarpRun& warp, std::uint32_t pc) const {
  const WarpTimes& order = warp.order;
  const MachineOp& op = order.machine[pc];
  Cycle ready = pc < order.guarded_until ? order.guard : 0;
  if (op.guard != MachineOp::kNoSlot) ready = std::max(ready, warp.scoreboard[op.guard] + config_->guard_latency);
  Cycle values = order.opened;
  const IssueInfo& info = registers_of(warp, pc);
  for (unsigned i = 0; i < info.read_count; ++i) values = std::max(values, warp.scoreboard[info.reads[i]]);
  return op.releases ? ready : std::max(ready, values + (op.floats() ? 0 : op.latency));
}

Cycle Pipelines::due(const WarpRun& warp, std::uint32_t pc) const {
  const WarpTimes& order = warp.order;
  const MachineOp& op = order.machine[pc];
  if (op.floats()) return block_start(warp, op);
  const Cycle ready = std::max({block_start(warp, op), warp.not_before, order.issued, operands_ready(warp, pc)});
  return op.follows_arithmetic() ? std::max(ready, order.started) : ready;
}

// The warp's own chain of results and its share of the scheduler's pipes are counted apart, and the longer decides.
void Pipelines::compute(WarpRun& warp, std::uint32_t pc) {
  using enum MachineKind;
  WarpTimes& order = warp.order;
  const MachineOp& op = order.machine[pc];
  const Cycle ready = operands_ready(warp, pc);
  if (op.instructions == 0) return set_results(warp, pc, ready);

  const Cycle turn = std::max(order.turn, order.opened);
  order.turn = turn + op.instructions;
  Scheduler& own = scheduler_of(warp);
  const auto pass = [&](Pipe& pipe, Cycle interval) {
    order.issued = std::max(order.issued, pipe.take(order.opened, interval) + 1);
  };
  for (unsigned i = 0; i < op.instructions; ++i) {
    pass(own.issue, 1);
    if (op.kind == kInteger || (op.kind == kAdd && own.integer.free() <= own.multiply.free())) {
      pass(own.integer, config_->integer_interval);
    } else if (op.kind == kMultiply || op.kind == kAdd) {
      pass(own.multiply, config_->integer_interval);
    } else if (op.kind == kDouble) {
      pass(own.fp64, config_->double_interval);
    } else if (op.kind == kSfu) {
      pass(own.sfu, config_->sfu_interval * schedulers_.size());
    }
  }
  // Other warps' work is neither all before this instruction nor all after it.
  const Cycle queued = std::max(order.issued, order.turn) - order.turn;
  const Cycle start = std::max(turn + queued / 2, ready);
  set_results(warp, pc, start + op.latency);
  order.started = std::max(order.started, start + 1 + (op.instructions > 2 ? op.latency - config_->alu_latency : 0));
}

// Gives an instruction that keeps its order its turn in the scheduler's pipes, and returns how long it waited there.
Cycle Pipelines::dispatch(WarpRun& warp, const MachineOp& op, bool needs_port, Cycle now) {
  Scheduler& own = scheduler_of(warp);
  WarpTimes& order = warp.order;
  own.issue.take(order.opened, op.instructions);
  own.integer.take(order.opened, (op.instructions - 1) * config_->integer_interval);
  order.turn = std::max(order.turn, order.opened) + op.instructions;
  if (op.kind == MachineKind::kBranch) return own.branch.take(now, config_->branch_interval) - now;
  return needs_port ? own.memory.take(now, config_->access_interval) - now : 0;
}

// An instruction whose guard is false still waits for its operands and takes its turn.
void Pipelines::pass_guarded(WarpRun& warp, std::uint32_t pc, Cycle now) {
  const MachineOp& op = warp.order.machine[pc];
  if (op.floats()) return compute(warp, pc);
  const Cycle start = std::max(due(warp, pc), now + dispatch(warp, op, op.uses_memory_port(), now));
  set_results(warp, pc, start);
  warp.not_before = start + (op.kind == MachineKind::kBranch ? config_->branch_latency : 1);
  if (op.follows_arithmetic()) warp.order.opened = warp.not_before;
}

void Pipelines::enter(WarpRun& warp, const MachineOp& op, Cycle now) {
  warp.order.opened = block_start(warp, op);
  if (op.ends_guard) warp.order.opened = std::max(warp.order.opened, warp.not_before);
  if (!op.reconverges) return;
  Scheduler& own = scheduler_of(warp);
  own.issue.take(now, 2);
  warp.order.issued = std::max(warp.order.issued, own.branch.take(now, config_->branch_interval));
}

void Pipelines::floated(WarpRun& warp, std::uint32_t pc, Cycle now) {
  WarpTimes& order = warp.order;
  const MachineOp& op = order.machine[pc];
  enter(warp, op, now);
  if (op.kind != MachineKind::kPredicate) return compute(warp, pc);
  order.guard = std::max(pc < order.guarded_until ? order.guard : 0, operands_ready(warp, pc));
  if (op.guard != MachineOp::kNoSlot) order.guarded_until = op.target;
  if (warp.threads.pc() != op.target) return;
  for (std::uint32_t skipped = pc + 1; skipped < op.target; ++skipped) pass_guarded(warp, skipped, now);
}

Cycle Pipelines::issue(WarpRun& warp, std::uint32_t pc, bool needs_port, Cycle now) {
  const MachineOp& op = warp.order.machine[pc];
  enter(warp, op, now);
  return dispatch(warp, op, needs_port, now);
}

void Pipelines::issued(WarpRun& warp, const WarpStep& step, InstructionTimes times, Cycle now) const {
  WarpTimes& order = warp.order;
  const MachineOp& op = order.machine[step.pc];
  set_results(warp, step.pc, times.result);
  warp.not_before = times.next;
  if (op.kind == MachineKind::kBranch) {
    if (step.lanes != 0 && warp.threads.pc() == step.pc + 1) warp.not_before += config_->split_latency;
    order.guarded_until = 0;
  }
  if (op.kind == MachineKind::kProxyFence) order.started = std::max(order.started, times.result);
  // Arithmetic goes on while a warp waits at a named barrier.
  const Cycle reach = op.kind == MachineKind::kBarrier ? 0 : config_->overlap_cycles;
  order.opened = std::max(order.opened + reach, now) - reach;
  if (op.kind == MachineKind::kBranch || op.kind == MachineKind::kFence) order.opened = warp.not_before;
  if (times.next > now + kLongWait) order.opened = warp.not_before;
}

}  // namespace cbar
