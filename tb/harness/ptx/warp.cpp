#include "tb/harness/ptx/warp.h"

#include <algorithm>

#include "tb/harness/ptx/instruction_observer.h"
#include "tb/harness/ptx/isa/matrix.h"
#include "tb/harness/ptx/polling/prover.h"

namespace cbar {
namespace {

// How much of the running lanes' time slice an instruction uses up. Waiting costs time, so it counts for more.
constexpr std::uint32_t kBusyPoll = LaneGroups::kTimeSlice / 1024;  // It changed memory, so it may be real work.
constexpr std::uint32_t kVainPoll = LaneGroups::kTimeSlice / 32;
constexpr std::uint32_t kVainWait = LaneGroups::kTimeSlice / 2;

void run_observed(const PtxOp& op, PtxContext& context) {
  InstructionObserver& observer = *context.block.device->observer;
  observer.before(op, context);
  op.run(op, context);
  context.out.lanes = context.lanes;
  observer.after(op, context);
}

[[gnu::always_inline]] inline bool is_simple(const PtxOp& op) { return !op.guarded() && !op.flags.polls; }

// False after a fault.
[[gnu::always_inline]] inline bool ran(PtxHandler handler, const PtxOp& op, PtxContext& context) try {
  handler(op, context);
  context.out.lanes = context.lanes;
  return true;
} catch (ExecutionFault& fault) {
  context.out.kind = StepKind::kFault;
  context.out.lanes = fault.lanes;
  context.out.fault = std::move(fault);
  return false;
}

// Whether an operation may change anything but its own thread's registers and stack.
bool shows_outside(const PtxOp& op, const PtxContext& context, unsigned lane) {
  if (op.effect == PtxEffect::kStore) {
    const PtxAddress& address = op.addresses[0];
    const bool in_local_window = context.read(address.base, lane) >> 32 == kLocalWindow >> 32;
    return address.space != PtxSpace::kLocal && !(address.space == PtxSpace::kGeneric && in_local_window);
  }
  return op.effect == PtxEffect::kAtomic || op.effect == PtxEffect::kPrint ||
         (op.effect == PtxEffect::kOther && op.request != StepKind::kCopy && op.request != StepKind::kCopyArrive);
}

}  // namespace

void Warp::start(const KernelProgram& program, const BlockEnvironment& block, std::uint32_t index) {
  code_ = &program.code();
  issue_ = code_->issue.data();
  const std::uint64_t threads = block.launch->block.volume() - std::uint64_t{index} * kPtxLanes;
  live_ = low_bits(kEveryLane, std::min<std::uint64_t>(threads, kPtxLanes));
  blocked_ = 0;
  predicate_row_ = code_->first_value_row - 1;
  rows_ = code_->rows;
  polled_ = suspected_ = false;
  groups_.reset({.lanes = live_});
  history_ = {};

  threads_.warp = index;
  threads_.rows.assign(code_->rows, RegisterRow{});
  threads_.rows[kSharedBase.index].fill(block.rank << kRankShift);

  threads_.local.reset(0);
  threads_.calls.clear();
  threads_.products = {};
}

// Its lanes are together, and nothing watches them.
inline bool Warp::is_plain(const BlockEnvironment& block) const {
  return groups_.converged() && !(suspected_ && history_.keeps_profiles()) && block.device->observer == nullptr;
}

// A shorter step(), for a plain warp and an operation that has no guard and does not poll. Returns whether the warp
// can take another.
[[gnu::always_inline]] inline bool Warp::step_plainly(const PtxOp& op, PtxContext& context) {
  LaneGroup& group = groups_.current();
  WarpStep& out = context.out;
  context.lanes = live_;
  context.converged = true;
  context.next = op.next;
  context.depth = group.depth;
  out.kind = op.request;
  out.type = op.unit;
  out.pc = group.pc;
  if (!ran(op.run, op, context)) return false;
  if (context.lanes != live_ || out.kind == StepKind::kExit) {
    move_on(op, context, live_);
    return false;
  }
  move_together(context);
  return out.kind == StepKind::kOrdinary;
}

inline void Warp::move_together(const PtxContext& context) {
  LaneGroup& group = groups_.current();
  if (blocks_lanes(context.out.kind)) {
    group.blocked = true;
    group.needs = context.needs;
    blocked_ = live_;
  } else {
    group.pc = context.next;
    group.depth = context.depth;
  }
}

void Warp::step(const BlockEnvironment& block, std::uint64_t now, WarpStep& out) {
  PtxContext context(*code_, threads_, block, out);
  context.now = now;
  const PtxOp& op = code_->ops[pc()];
  if (is_plain(block) && is_simple(op)) {
    step_plainly(op, context);
  } else {
    step(op, context);
  }
}

Warp::Burst Warp::run(const BlockEnvironment& block, std::uint64_t now, std::uint32_t most, WarpStep& out) {
  PtxContext context(*code_, threads_, block, out);
  const PtxOp* const ops = code_->ops.data();
  Burst burst;
  for (bool plain = is_plain(block), goes_on = true; goes_on; goes_on &= burst.steps < most) {
    context.now = now + burst.steps++;
    if (const PtxOp& op = ops[pc()]; plain && is_simple(op)) {
      plain = step_plainly(op, context);
    } else {
      step(op, context);
      plain = is_plain(block);
    }
    burst.classes |= 1U << static_cast<unsigned>(out.type);
    goes_on = out.kind == StepKind::kOrdinary && runnable();
  }
  return burst;
}

void Warp::step(const PtxOp& op, PtxContext& context) {
  LaneGroup& group = groups_.current();
  const BlockEnvironment& block = context.block;
  WarpStep& out = context.out;
  const std::uint32_t lanes =
      op.guard.is_register || !op.guard.negated ? group.lanes & context.predicate(op.guard) : group.lanes;
  context.lanes = lanes;
  context.converged = lanes == live_;
  context.next = op.next;
  context.depth = group.depth;
  out.kind = lanes != 0 ? op.request : StepKind::kOrdinary;
  out.type = op.unit;
  out.pc = group.pc;
  polled_ |= op.flags.polls;
  if (suspected_ && history_.keeps_profiles()) history_.note_step(op, context, group.lanes);
  const std::uint64_t changes = block.device->memory_changes;
  out.lanes = 0;
  if (lanes != 0 && !ran(block.device->observer == nullptr ? op.run : run_observed, op, context)) return;

  if (groups_.converged() && out.kind != StepKind::kExit && (context.lanes == live_ || lanes == 0))
    return move_together(context);
  if (op.flags.polls && lanes != 0) {
    const bool waits = out.kind == StepKind::kSleep ||
                       (out.kind == StepKind::kMbarrier && out.mbarrier.action == MbarrierAction::kTryWait);
    groups_.note_poll(block.device->memory_changes != changes ? kBusyPoll : waits ? kVainWait : kVainPoll);
  }
  move_on(op, context, lanes);
}

// Lanes whose guard was false skip the instruction. Those that the handler left out stay for another step.
void Warp::move_on(const PtxOp& op, const PtxContext& context, std::uint32_t guarded_lanes) {
  if (op.flags.starts_loop) groups_.note_loop();
  const LaneGroup before = groups_.current();
  const StepKind kind = context.out.kind;
  const bool together = context.lanes == before.lanes || guarded_lanes == 0;
  if (together && kind < StepKind::kExit && context.depth == before.depth) return groups_.advance(context.next);

  const std::uint32_t skipping = before.lanes & ~guarded_lanes;
  groups_.split({.pc = op.next, .lanes = skipping, .depth = before.depth, .turn = before.turn});
  if (kind == StepKind::kExit) {
    live_ &= ~context.lanes;
    groups_.current().lanes &= live_;
  } else if (blocks_lanes(kind)) {
    blocked_ |= context.lanes;
    groups_.split({before.pc, context.lanes, true, before.depth, context.needs, before.turn});
  } else {
    groups_.split({.pc = context.next, .lanes = context.lanes, .depth = context.depth, .turn = before.turn});
  }
  groups_.choose();
}

void Warp::resume(std::uint32_t lanes, std::uint64_t result) {
  lanes &= blocked_;
  if (lanes == 0) return;
  blocked_ &= ~lanes;
  if (groups_.converged() && blocked_ == 0) {
    LaneGroup& group = groups_.current();
    const PtxOp& op = code_->ops[group.pc];
    if (op.finish != nullptr || suspected_) finish_requests(lanes, result);
    group.pc = op.next;
    group.blocked = false;
    return;
  }
  finish_requests(lanes, result);
  groups_.wake(lanes, [this](std::uint32_t pc) { return code_->ops[pc].next; });
  groups_.choose();
}

void Warp::suspend(std::uint32_t lanes) {
  groups_.suspend(lanes);
  groups_.choose();
}

void Warp::finish_requests(std::uint32_t lanes, std::uint64_t result) {
  PtxWake wake(*code_, threads_);
  wake.result = result;
  wake.woken = 0;
  const auto for_each_request = [&](auto visit) {
    const auto visit_group = [&](const LaneGroup& group) {
      wake.lanes = group.lanes & lanes;
      if (wake.lanes != 0) visit(group.pc, code_->ops[group.pc]);
    };
    visit_group(groups_.current());
    std::for_each(groups_.others().begin(), groups_.others().end(), visit_group);
  };
  // Every lane offers its value before any receives one, because an instruction may overwrite its own source.
  for_each_request([&](std::uint32_t, const PtxOp& op) {
    if (op.unit != InstructionClass::kCollective) return;
    wake.woken |= wake.lanes;
    for_each_lane(wake.lanes, [&](unsigned lane) { wake.offered[lane] = wake.read(op.sources[0], lane); });
  });
  for_each_request([&](std::uint32_t pc, const PtxOp& op) {
    if (suspected_) return history_.finish_and_note(pc, op, wake);
    if (op.finish != nullptr) op.finish(op, wake);
  });
}

void Warp::finish_products(const BlockEnvironment& block, std::uint64_t count) {
  cbar::finish_products(*code_, threads_, block, count);
}

std::vector<LaneGroup> Warp::lane_groups() const {
  std::vector<LaneGroup> groups = groups_.others();
  if (groups_.current().lanes != 0) groups.push_back(groups_.current());
  std::sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return first_lane(a.lanes) < first_lane(b.lanes); });
  return groups;
}

std::vector<std::uint32_t> Warp::callers(std::uint32_t lanes, std::uint32_t pc) const {
  for (const LaneGroup& group : lane_groups()) {
    if (group.pc == pc && (group.lanes & lanes) != 0)
      return call_stack(threads_, first_lane(group.lanes & lanes), group.depth);
  }
  return {};
}

std::optional<PollingProof> Warp::prove_polling(const BlockEnvironment& block, std::uint32_t lanes,
                                                const ChangedBytes& changed_by_others,
                                                std::span<const MbarrierStep> failing) {
  std::vector<LaneGroup> groups = lane_groups();
  for (LaneGroup& group : groups) group.lanes &= lanes;
  std::erase_if(groups, [](const LaneGroup& group) { return group.lanes == 0; });
  if (groups.empty()) return std::nullopt;
  suspected_ = true;
  history_.begin_proof(*block.device);
  std::optional<PollingProof> proof =
      prove_endless({*code_, block, threads_, groups, history_, changed_by_others, failing});
  history_.end_proof(proof.has_value());
  return proof;
}

std::vector<MbarrierStep> Warp::signals_ahead(const BlockEnvironment& block) const {
  constexpr unsigned kSteps = 1024;
  Warp ahead = *this;
  WarpStep out;
  PtxContext context(*code_, ahead.threads_, block, out);
  std::vector<MbarrierStep> signals;
  InstructionObserver* const observer = std::exchange(block.device->observer, nullptr);
  for (unsigned i = 0; i < kSteps && out.kind != StepKind::kFault; ++i) {
    ahead.resume(kEveryLane, 1);
    if (!ahead.runnable()) break;
    PtxOp op = code_->ops[ahead.pc()];
    if (shows_outside(op, context, first_lane(ahead.groups_.current().lanes)))
      op.run = [](const PtxOp&, PtxContext&) {};
    ahead.step(op, context);
    if (out.kind == StepKind::kMbarrier || out.kind == StepKind::kCopyArrive) signals.push_back(out.mbarrier);
    if (out.kind != StepKind::kCopy) continue;
    for (const AsyncCopy& copy : out.copies) {
      if (copy.completion != AsyncCopy::Completion::kMbarrier) continue;
      signals.push_back({MbarrierAction::kCompleteTx, copy.mbarrier_rank, copy.mbarrier_offset, 0, copy.bytes});
      if (copy.lane == out.copies.back().lane && copy.mbarrier_rank == out.copies.back().mbarrier_rank) break;
    }
  }
  block.device->observer = observer;
  return signals;
}

}  // namespace cbar
