#include "tb/harness/gpu/pipelines.h"

#include <algorithm>
#include <utility>

#include "tb/harness/gpu/basic_block.h"

namespace cbar {
namespace {

// A warp books issue slots this far ahead. So it keeps its scheduler for a while, as on the GPU, but not for long.
constexpr Cycle kHorizon = 20;

// To the result of an access that its guard stops.
constexpr Cycle kStoppedLatency = 5;

}  // namespace

Pipelines::Pipelines(const GpuConfig& config) : config_(&config), schedulers_(config.schedulers) {}

void Pipelines::resume(WarpRun& warp, Cycle now) {
  WarpTimes& order = warp.order;
  if (!std::exchange(order.stopped, false)) return;
  order.resumed = now;
  for (const unsigned mark : Members(std::exchange(order.requested, 0))) {
    warp.scoreboard[mark] = std::max(warp.scoreboard[mark], now);
  }
}

const MachineOp& Pipelines::next(WarpRun& warp) {
  WarpTimes& order = warp.order;
  const std::uint32_t pc = warp.threads.pc();
  const MachineOp& op = order.code->ops[pc];
  if (std::exchange(order.pc, pc) != pc) order.position = op.entry;
  return op;
}

void Pipelines::floated(WarpRun& warp, const MachineOp& op) {
  // What a guard stops still takes its turn.
  const std::uint32_t pc = warp.threads.pc();
  warp.order.pc = pc > warp.order.pc && pc <= op.target ? pc : warp.order.pc + 1;
}

Cycle Pipelines::book(Scheduler& scheduler, IssuePipe pipe, Cycle ready, Cycle now) const {
  Calendar& slots = scheduler[index(IssuePipe::kNone)];
  const Cycle past = now - std::min(now, kHorizon);
  Cycle start = slots.first_gap(ready, 1);
  if (const Cycle interval = pipe_interval(pipe, *config_); interval != 0) {
    Calendar& own = scheduler[index(pipe)];
    for (Cycle gap = 0; (gap = own.first_gap(start, interval)) != start;) start = slots.first_gap(gap, 1);
    own.book(start, interval, past);
  }
  slots.book(start, 1, past);
  return start;
}

Cycle Pipelines::approach(WarpRun& warp, const MachineOp& op, bool merged, Cycle now) {
  WarpTimes& order = warp.order;
  Scheduler& scheduler = schedulers_[index(warp.id) % schedulers_.size()];
  for (; order.position <= op.position; ++order.position) {
    const MachineInstruction& instruction = order.code->instructions[order.position];
    const bool is_own = order.position == op.position;
    const bool overlaps = instruction.unrolled != Unrolled::kNo && order.trips % kUnrolledTrips != 0;
    if (overlaps && instruction.unrolled == Unrolled::kInEachGroup) continue;
    Cycle ready = std::max(order.turn, is_own ? now : 0);
    for (const unsigned mark : Members(overlaps ? 0 : instruction.awaited))
      ready = std::max(ready, warp.scoreboard[mark]);
    if (instruction.in_order || ready > order.overlaps_until) ready = std::max(ready, order.resumed);
    if (ready > now + kHorizon) return ready;
    order.issue = is_own && merged ? ready : book(scheduler, instruction.pipe, ready, now);
    order.turn = order.issue + (overlaps ? 1 : instruction.stall);
    for (const unsigned mark : Members(instruction.mark)) {
      warp.scoreboard[mark] = order.issue + (instruction.in_order ? kStoppedLatency : instruction.latency);
    }
  }
  return std::max(order.issue, now);
}

void Pipelines::issued(WarpRun& warp, const WarpStep& step, InstructionTimes times, Cycle now) const {
  WarpTimes& order = warp.order;
  const MachineOp& op = order.code->ops[step.pc];
  const MachineInstruction& instruction = order.code->instructions[op.position];
  for (const unsigned mark : Members(instruction.mark)) warp.scoreboard[mark] = times.result;
  if (op.recurrence != 0) {
    if (order.trips % kUnrolledTrips != 0) times.next = order.trip_began + op.recurrence;
    order.trips = warp.threads.pc() <= step.pc ? order.trips + 1 : 0;
    order.trip_began = std::max({times.next, order.turn, now + 1});
  }
  const bool parts = op.kind == MachineKind::kBranch && step.lanes != 0 && warp.threads.pc() == step.pc + 1;
  warp.not_before = std::max(times.next, now + 1) + (parts ? config_->split_latency : 0);
  order.turn = std::max(order.turn, warp.not_before);
  order.pc = step.pc + 1;
  if (!blocks_lanes(step.kind)) return;
  // Arithmetic goes on while a warp waits for a result, and for a moment after it has come to a barrier.
  order.stopped = true;
  order.requested = instruction.mark;
  order.overlaps_until = now + (op.kind == MachineKind::kBarrier ? config_->overlap_cycles : 0);
  if (op.kind >= MachineKind::kQueued && op.kind <= MachineKind::kVote) order.overlaps_until = kNever;
}

}  // namespace cbar
