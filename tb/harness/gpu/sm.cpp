#include "tb/harness/gpu/sm.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tb/harness/gpu/operations.h"
#include "tb/harness/gpu/register_pool.h"
#include "tb/harness/ptx/link/code.h"

namespace cbar {
namespace {

// The most instructions that a loosely timed warp runs at a go.
constexpr Cycle kBurst = 48;

// The random schedule holds a warp back after one instruction in so many, for up to so many cycles.
constexpr unsigned kStallOdds = 32;
constexpr unsigned kLongestStall = 128;

// A try_wait that has had no answer for this long is suspended, and the other lanes of its warp go on without it.
constexpr Cycle kCyclesToSuspend = 32;

// Neighbouring accesses become one of either width.
constexpr std::uint32_t kPairBytes = 8;
constexpr std::uint32_t kVectorBytes = 16;

// Takes `count` of the bits that are free, searching upwards from `from` and then from the bottom.
std::uint64_t take_bits(std::uint64_t free, unsigned count, unsigned from) {
  std::uint64_t rest = std::rotr(free, static_cast<int>(from));
  for (; count > 0; --count) rest &= rest - 1;
  return free & ~std::rotl(rest, static_cast<int>(from));
}

// Posted arrivals are not overtaken by the warp's later operations in the same place, nor by those that could let
// their block exit. Returns the cycle of the offer.
Cycle keep_order(WarpTimes& order, Opcode opcode, bool remote, Cycle offer) {
  if (remote || is_cluster(opcode) || opcode == Opcode::kExit) offer = std::max(offer, order.offered_remote);
  offer = std::max(offer, order.offered);
  return (remote ? order.offered_remote : order.offered) = offer;
}

bool is_merged(const WarpAccess& access, const MachineOp& machine) {
  return shares_piece(access, machine.partner, kPairBytes) || shares_piece(access, machine.partner, kVectorBytes);
}

WarpAccess next_access(const WarpRun& warp, const MachineOp& machine) {
  const PtxCode& code = warp.block->cluster->launch->request.program.code();
  return access_of(code.ops[warp.threads.pc()], machine, warp.threads.state());
}

}  // namespace

Sm::Sm(SmId id, DeviceState& state, Pipe& memory_link)
    : id_(id),
      state_(&state),
      step_(state.step),
      scheduler_(state),
      port_(id, state),
      timing_(state, memory_link),
      pipelines_(state.config),
      detailed_(state.config.detailed != 0),
      copies_(state),
      tensor_core_(state) {}

void Sm::place(BlockRun& block) {
  const GpuConfig& config = state_->config;
  // A block that is restored gets another slot and other warps than it had, if there are any.
  const bool restored = block.cluster->restored;
  const unsigned first_slot = restored ? index(block.slot) + 1 : 0;
  const unsigned first_warp = restored ? index(block.warps.back().id) + 1 : 0;
  block.sm = id_;
  block.slot = static_cast<SlotId>(lowest_bit(take_bits(low_bits(config.sm_blocks) & ~used_slots_, 1, first_slot)));
  block.sm_warps = take_bits(low_bits(config.sm_warps) & ~used_warps_, block.warps.size(), first_warp);
  used_slots_ |= bit(block.slot);
  used_warps_ |= block.sm_warps;
  auto warp = block.warps.begin();
  for (const WarpId id : Members<WarpId>(block.sm_warps)) {
    warp++->id = id;
    scheduler_.welcome(id);
  }
  port_.attach(block);
  if (!detailed_) return;
  by_age_.push_back(&block);
  timing_.favour(by_age_.front());
}

void Sm::remove(const BlockRun& block) {
  used_slots_ &= ~bit(block.slot);
  used_warps_ &= ~block.sm_warps;
  port_.detach(block);
  std::erase(by_age_, &block);
  timing_.favour(by_age_.empty() ? nullptr : by_age_.front());
}

void Sm::start(BlockRun& block) {
  running_ |= block.sm_warps;
  for (WarpRun& warp : block.warps) {
    warp.order.turn = std::max({warp.order.turn, warp.not_before, state_->now});
    schedule(warp, state_->now);
  }
  port_.release(block);
  copies_.include(block);
  plan(state_->now);
}

void Sm::stop(BlockRun& block) {
  running_ &= ~block.sm_warps;
  for (const WarpRun& warp : block.warps) scheduler_.withdraw(warp.id);
  port_.hold(block);
  copies_.exclude(block);
  plan(state_->now);
}

void Sm::send(Cycle due, const Command& command) {
  port_.send(due, command);
  plan(state_->now);
}

inline void Sm::plan(Cycle from) {
  next_ = std::max(from, std::min({scheduler_.next(from), port_.next(), copies_.next()}));
}

[[gnu::flatten]] void Sm::observe(const SmOutputs& outputs) {
  port_.observe(outputs);
  if (outputs.fault) report(*outputs.fault);
  if (outputs.wake) {
    const Members<WarpId> woken(outputs.wake->warps & used_warps_);
    for (const WarpId id : woken) {
      const WarpRun& warp = port_.warp(id);
      __builtin_prefetch(&warp);
      __builtin_prefetch(warp.requests.data());
      __builtin_prefetch(&warp.threads.state());
    }
    for (const WarpId id : woken) wake(port_.warp(id), *outputs.wake);
  }
  if (outputs.wake || outputs.memory) plan(state_->now);
}

inline void Sm::wake(WarpRun& warp, const Wake& wake) {
  LaneMask woken = 0;
  LaneMask waiting = 0;
  Opcode opcode{};
  for (BarrierRequest& request : warp.requests) {
    const LaneMask lanes = request.operation.lanes & wake.lanes;
    waiting |= request.operation.lanes & ~wake.lanes;
    if (lanes == 0) continue;
    for (GpuObserver* observer : state_->observers) observer->lanes_woken(warp, request, wake.result, state_->now);
    request.operation.lanes &= ~lanes;
    opcode = request.operation.opcode;
    woken |= lanes;
  }
  if (woken == 0) return;
  if (waiting == 0) {
    warp.requests.clear();
  } else {
    std::erase_if(warp.requests, [](const BarrierRequest& request) { return request.operation.lanes == 0; });
  }
  warp.threads.resume(static_cast<std::uint32_t>(woken), wake.result);
  if (opcode == Opcode::kMbarTryWait && warp.requests.empty()) warp.timer = warp.sleep.until;
  warp.not_before = std::max(warp.not_before, timing_.after_wake(opcode, warp, woken));
  scheduler_.withdraw(warp.id);
  schedule(warp, state_->now);
}

// Faulty hardware may name a block or a warp that is not there; the first of each then stands in.
[[gnu::noinline]] void Sm::report(const Fault& fault) {
  const BlockRun* const found_in = port_.block(fault.slot);
  if (found_in == nullptr) throw CheckFailure("the engine reported a fault in a slot that holds no block");
  const std::vector<BlockRun>& blocks = found_in->cluster->blocks;
  const BlockRun& origin = blocks[index(fault.origin) < blocks.size() ? index(fault.origin) : 0];
  const unsigned number = warp_in_block(origin.sm_warps, fault.warp);
  const std::uint32_t pc = std::min(fault.tag, origin.cluster->launch->request.program.size() - 1);
  state_->report(fault.kind, origin.warps[number < origin.warps.size() ? number : 0],
                 static_cast<std::uint32_t>(fault.lanes), pc);
}

// `first_choice` is the next cycle in which the schedulers will choose.
inline void Sm::schedule(WarpRun& warp, Cycle first_choice) {
  const bool runnable = warp.threads.runnable();
  if ((!runnable && warp.timer == kNever) || (running_ & bit(warp.id)) == 0) return;
  Cycle due = runnable ? warp.not_before : kNever;
  if (runnable && warp.settled > std::max(due, first_choice)) {
    const IssueInfo& next = warp.threads.next();
    for (unsigned i = 0; i < next.read_count; ++i) due = std::max(due, warp.scoreboard[next.reads[i]]);
  }
  due = std::min(due, warp.timer);
  if (due <= first_choice) {
    scheduler_.make_ready(warp.id);
  } else {
    scheduler_.set_timer(warp.id, due);
  }
}

[[gnu::flatten]] void Sm::choose() {
  chosen_ = scheduler_.choose(port_.next() < state_->now);
  for (const WarpId id : Members<WarpId>(chosen_)) {
    const WarpRun& warp = port_.warp(id);
    __builtin_prefetch(&warp);
    __builtin_prefetch(&warp.requests);
    __builtin_prefetch(&warp.threads.state());
  }
}

// GCC drops a call that only prefetches.
[[gnu::always_inline]] inline void Sm::prefetch() const {
  for (const WarpId id : Members<WarpId>(chosen_)) {
    const WarpRun& warp = port_.warp(id);
    __builtin_prefetch(warp.block);
    __builtin_prefetch(warp.requests.data());
    warp.threads.prefetch();
  }
}

[[gnu::flatten]] void Sm::run(std::vector<SmInputs>& inputs, const Sm& following) {
  following.prefetch();
  const Cycle now = state_->now;
  if (copies_.next() <= now) copies_.land(port_);
  for (const WarpId id : Members<WarpId>(chosen_)) {
    WarpRun& warp = port_.warp(id);
    chosen_ &= ~bit(id);
    if (warp.timer <= now) {
      expire_timer(warp);
    } else if (state_->options.loosely_timed) {
      issue_burst(warp);
    } else if (detailed_) {
      issue_detailed(warp);
    } else {
      issue(warp);
    }
    if (step_.warning) state_->report(*std::exchange(step_.warning, std::nullopt), warp);
    if (state_->options.schedule == WarpSchedule::kRandom && state_->random_below(kStallOdds) == 0) {
      warp.not_before += state_->random_below(kLongestStall);
    }
    schedule(warp, now + 1);
  }
  port_.drive(inputs);
  plan(now + 1);
}

inline void Sm::issue(WarpRun& warp) {
  const Cycle now = state_->now;
  const IssueInfo& instruction = warp.threads.next();
  warp.threads.step(warp.block->environment, now, step_);
  warp.classes_run |= bit(step_.type);
  const InstructionTimes times = step_.kind == StepKind::kOrdinary
                                     ? timing_.instruction(step_.type, warp.threads.pc() != step_.pc + 1, now)
                                     : serve(warp, now);
  for (unsigned i = 0; i < instruction.write_count; ++i) warp.scoreboard[instruction.writes[i]] = times.result;
  if (instruction.write_count > 0) warp.settled = std::max(warp.settled, times.result);
  warp.not_before = times.next;
  count(warp, 1);
}

// Runs at most one instruction that keeps its order, and all the arithmetic around it.
[[gnu::noinline]] void Sm::issue_detailed(WarpRun& warp) {
  const Cycle now = state_->now;
  Pipelines::resume(warp, now);
  do {
    const MachineOp& machine = Pipelines::next(warp);
    if (machine.floats()) {
      warp.threads.step(warp.block->environment, now, step_);
      if (step_.kind == StepKind::kFault) serve(warp, now);
      Pipelines::floated(warp, machine);
    } else {
      const bool merged = machine.partner != 0 && is_merged(next_access(warp, machine), machine);
      warp.not_before = pipelines_.approach(warp, machine, merged, now);
      if (warp.not_before > now) return;
      pipelines_.issued(warp, step_, step_in_order(warp, machine), now);
    }
    warp.classes_run |= bit(step_.type);
    count(warp, 1);
  } while (step_.kind != StepKind::kFault && !step_.warning && warp.threads.runnable() && !warp.order.stopped);
}

InstructionTimes Sm::step_in_order(WarpRun& warp, const MachineOp& machine) {
  const Cycle now = state_->now;
  const BlockRun& block = *warp.block;
  // A load may overwrite its own address.
  WarpAccess access = machine.kind == MachineKind::kAccess ? next_access(warp, machine) : WarpAccess{};
  warp.threads.step(block.environment, now, step_);
  access.lanes = step_.lanes;
  if (step_.kind != StepKind::kOrdinary) return serve(warp, now);
  // A widened access takes a second pass for its upper half.
  if (shares_piece(access, machine.partner, kPairBytes)) return {now + 1, std::max(warp.order.accessed, now)};
  if (machine.kind == MachineKind::kAccess) {
    const InstructionTimes times = timing_.access(step_.type, access, block, now);
    warp.order.accessed = times.result;
    return times;
  }
  if (machine.kind == MachineKind::kProxyFence && step_.lanes != 0) return timing_.proxy_fence(block, now);
  return timing_.instruction(step_.type, step_.lanes != 0 && warp.threads.pc() != step_.pc + 1, now);
}

// The warp runs ahead of the device's time, and then waits for it.
inline void Sm::issue_burst(WarpRun& warp) {
  const Warp::Burst burst = warp.threads.run(warp.block->environment, state_->now, state_->vary(kBurst), step_);
  const Cycle end = state_->now + burst.steps;
  warp.classes_run |= burst.classes;
  warp.not_before = step_.kind == StepKind::kOrdinary ? end : serve(warp, end - 1).next;
  count(warp, burst.steps);
}

inline void Sm::count(WarpRun& warp, std::uint64_t instructions) {
  ClusterRun& cluster = *warp.block->cluster;
  cluster.progressed = true;
  cluster.launch->statistics.warp_instructions += instructions;
  state_->instructions += instructions;
}

inline InstructionTimes Sm::serve(WarpRun& warp, Cycle now) {
  const bool is_named = step_.kind >= StepKind::kNamedSync && step_.kind <= StepKind::kNamedOr;
  return is_named ? request(warp, now) : serve_other(warp, now);
}

[[gnu::noinline]] InstructionTimes Sm::serve_other(WarpRun& warp, Cycle now) {
  switch (step_.kind) {
    case StepKind::kFence:
      return timing_.fenced_instruction(step_, *warp.block, now);
    case StepKind::kSleep:
      return {sleep(warp, now)};
    case StepKind::kRegisters:
      change_registers(warp);
      return {now + 1};
    case StepKind::kCopy:
      return {copies_.start(step_, warp, timing_, port_, now)};
    case StepKind::kCopyCommit:
      commit_copies(step_, warp, now);
      return {now + 1};
    case StepKind::kCopyWait:
      warp.threads.resume(step_.lanes);
      return {std::max(now + 1, end_of_copy_wait(step_, warp))};
    case StepKind::kCopyArrive:
      return arrive_after_copies(warp, now);
    case StepKind::kProduct:
    case StepKind::kProductCommit:
    case StepKind::kProductWait:
      for (const WarpId id : Members<WarpId>(tensor_core_.serve(step_, warp, now) & ~bit(warp.id)))
        schedule(port_.warp(id), state_->now + 1);
      return {std::max(now + 1, warp.not_before)};
    case StepKind::kFault:
      state_->report(step_.fault, warp, step_.pc);
      running_ &= ~bit(warp.id);
      return {now + 1};
    default:
      return request(warp, now);
  }
}

// An arrival whose token nobody reads goes to the unit as a copy's does, and its lanes do not wait for an answer.
inline bool Sm::is_posted(const WarpRun& warp, const Operation& operation) const {
  return detailed_ && step_.kind == StepKind::kMbarrier && may_lack_lanes(operation.opcode) &&
         warp.order.code->ops[step_.pc].result_unused;
}

OperationTimes Sm::request(WarpRun& warp, Cycle now) {
  const Operation operation = to_operation(step_, warp, state_->config);
  OperationTimes times = timing_.operation(step_, operation, warp, now);
  if (operation.opcode == Opcode::kClusterArrive && step_.order >= MemoryOrder::kRelease) {
    times.offer = std::max(times.offer, warp.copies.last_store);
  }
  const bool remote = is_mbarrier(operation.opcode) && index(operation.rank) != warp.block->environment.rank;
  if (detailed_) times.offer = keep_order(warp.order, operation.opcode, remote, times.offer);
  const bool posted = is_posted(warp, operation);
  if (remote || posted) warp.last_unawaited = operation;
  if (posted) {
    Operation unanswered = operation;
    unanswered.lanes = 0;
    port_.send(times.offer, unanswered);
  } else {
    port_.send(times.offer, operation);
  }
  if (operation.opcode == Opcode::kExit) {
    retire_lanes(warp);
  } else if (!posted) {
    warp.requests.push_back({operation, now});
  }
  if (operation.opcode == Opcode::kMbarTryWait && step_.lanes != warp.threads.live_lanes()) {
    warp.timer = std::min(warp.timer, times.offer + kCyclesToSuspend);
  }
  for (GpuObserver* observer : state_->observers) observer->operation_issued(warp, operation, now);
  if (posted) warp.threads.resume(step_.lanes);
  return times;
}

InstructionTimes Sm::arrive_after_copies(WarpRun& warp, Cycle now) {
  Operation arrival = to_operation(step_, warp, state_->config);
  arrival.opcode = Opcode::kMbarArrive;
  arrival.lanes = 0;
  Cycle earliest = now;
  if (step_.mbarrier.no_increment) {
    warp.threads.resume(step_.lanes);
  } else {
    earliest = request(warp, now).offer;
  }
  const Cycle due = std::max(earliest, last_landing(warp, AsyncCopy::Completion::kGroup));
  port_.send(due, arrival);
  for (GpuObserver* observer : state_->observers) observer->copy_started(warp, arrival, now, due);
  return {now + 1};
}

// Returns when the warp may issue again.
Cycle Sm::sleep(WarpRun& warp, Cycle now) {
  const Cycle until = now + 1 + std::uint64_t{step_.nanoseconds} * state_->config.clock_mhz / 1000;
  if (step_.lanes == warp.threads.live_lanes()) {
    warp.threads.resume(step_.lanes);
    return until;
  }
  warp.sleep = {warp.sleep.lanes | step_.lanes, std::min(warp.sleep.until, until)};
  warp.timer = std::min(warp.timer, until);
  return now + 1;
}

[[gnu::noinline]] void Sm::expire_timer(WarpRun& warp) {
  for (const BarrierRequest& request : warp.requests) {
    if (request.operation.opcode == Opcode::kMbarTryWait) warp.threads.suspend(request.operation.lanes);
  }
  if (warp.sleep.until <= state_->now) warp.threads.resume(std::exchange(warp.sleep, {}).lanes);
  warp.timer = warp.sleep.until;
}

void Sm::change_registers(WarpRun& warp) {
  if (std::string error = register_request_error(step_, warp); !error.empty()) {
    return state_->report(FaultKind::kTrap, warp, step_.lanes, step_.pc, std::move(error));
  }
  warp.registers = {warp.registers.held, step_.count.value_or(0), warp.registers.lanes | step_.lanes, step_.pc};
  if (!grant_registers(warp)) return;
  for (WarpRun& other : warp.block->warps) {
    if (!grant_registers(other) || (chosen_ & bit(other.id)) != 0) continue;
    scheduler_.withdraw(other.id);
    schedule(other, state_->now + 1);
  }
}

[[gnu::noinline]] void Sm::retire_lanes(WarpRun& warp) {
  if (!warp.threads.finished()) return;
  BlockRun& block = *warp.block;
  if (--block.live_warps == 0) block.cluster->shared[block.environment.rank].exited = true;
  state_->count_down(*block.cluster);
}

}  // namespace cbar
