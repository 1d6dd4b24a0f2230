#include "tb/harness/gpu/timing.h"

#include <initializer_list>

#include "tb/harness/gpu/operations.h"

namespace cbar {
namespace {

// A warp runs ahead of the copy engine and of the network, but not without bound.
constexpr Cycle kCopyBacklog = 4096;
constexpr Cycle kNetworkBacklog = 128;

constexpr unsigned kPassBytes = 128;  // Through the banks of shared memory.

// A request for data is about a quarter as long as the answer.
constexpr unsigned kRequestShare = 4;
constexpr std::uint32_t kShortestAnswer = 64;  // Bytes.

// An answer that the barrier unit gives later than this is that of a try_wait which it had parked.
constexpr Cycle kPromptAnswer = 16;

// Parked lanes take longer to resume if the rest of their warp is elsewhere: as long as to part and meet this often.
constexpr unsigned kSwitchesToResume = 3;

Cycle ahead_of(Cycle done, Cycle backlog, Cycle now) { return std::max(now + 1 + backlog, done) - backlog; }

}  // namespace

SmTiming::SmTiming(DeviceState& state, Pipe& memory_link) : state_(&state), memory_link_(&memory_link) {
  using enum InstructionClass;
  const GpuConfig& config = state.config;
  const auto set = [&](std::initializer_list<InstructionClass> types, Cost cost) {
    for (const InstructionClass type : types) costs_[index(type)] = cost;
  };
  const auto memory = [&](unsigned latency) { return Cost{latency, kMemory, config.memory_interval}; };
  costs_.fill({config.alu_latency});
  set({kMatrix}, {config.matrix_latency});
  set({kDouble}, {config.double_latency});
  set({InstructionClass::kSfu}, {config.sfu_latency, SmTiming::kSfu, config.sfu_interval});
  set({kBranch}, {.issue = config.branch_latency, .jump = config.branch_latency + config.jump_latency});
  set({kLocal, kSharedLoad, kSharedStore, kSharedAtomic}, memory(config.shared_latency));
  set({kRemoteLoad, kRemoteStore, kRemoteAtomic}, memory(config.remote_latency));
  set({kGlobalLoad, kGlobalStore, kGlobalAtomic}, memory(config.global_latency));
  set({kCollective}, memory(config.collective_latency));
}

Cycle SmTiming::take(PipeName pipe, const BlockRun& block, Cycle now, Cycle interval) {
  const GpuConfig& config = state_->config;
  if (&block != oldest_) return pipes_[pipe].take(now, interval);
  return pipes_[pipe].take_first(now, interval, config.memory_queue);
}

InstructionTimes SmTiming::queued(Cycle start, Cycle result, Cycle now) const {
  return {ahead_of(start, state_->config.memory_queue, now), result};
}

InstructionTimes SmTiming::access(InstructionClass type, const WarpAccess& access, const BlockRun& block, Cycle now) {
  using enum InstructionClass;
  const GpuConfig& config = state_->config;
  if (access.lanes == 0) return {now + 1, now};
  if (type >= kRemoteLoad && type <= kRemoteAtomic) return remote_access(type, access, block, now);
  if (type == kSharedAtomic && access.swaps) return swap_loop(access, now);
  const Cycle passes = type >= kSharedLoad && type <= kSharedAtomic ? bank_passes(access) : 1;
  const Cycle start = take(kMemory, block, now, passes * config.memory_interval);
  // One access alone does not fill the pipe with its passes.
  const Cycle last_pass =
      std::max(start + (passes - 1) * config.memory_interval, now + (passes - 1) * config.conflict_latency);
  Cycle result = last_pass + state_->vary(costs_[index(type)].latency);
  if (type == kGlobalLoad && std::exchange(released_, false)) result += config.refetch_latency;
  return queued(start, result, now);
}

// Each attempt loads, computes, swaps and branches, and one lane wins on each word. Between warps on one word, only the
// way from the load to the swap cannot overlap.
InstructionTimes SmTiming::swap_loop(const WarpAccess& access, Cycle now) {
  const GpuConfig& config = state_->config;
  const Cycle exposed = config.shared_latency + 3 * config.alu_latency;
  const Cycle attempt = exposed + config.shared_latency + config.guard_latency + config.branch_latency;
  const Cycle attempts = lanes_on_busiest_word(access);
  const std::uint32_t word = access.addresses[lowest_bit(access.lanes)];
  if (std::exchange(swapped_word_, word) != word) pipes_[kSwap] = {};
  const Cycle done = pipes_[kSwap].take(now, attempts * exposed) + attempts * attempt;
  return {done, done};
}

// Returns when the last byte has passed.
Cycle SmTiming::cross(Pipe& link, std::uint64_t bytes, Cycle now) const {
  const unsigned rate = state_->config.remote_bytes_per_cycle;
  const Cycle cycles = (bytes + rate / 2) / rate;
  return link.take(now, cycles) + cycles;
}

// Both ends count from the same cycle, so that a queue at one leaves no gap at the other.
Cycle SmTiming::send(const BlockRun& from, const BlockRun& to, std::uint64_t bytes, Cycle now) {
  return std::max(cross(state_->data_links[index(from.sm)].out, bytes, now),
                  cross(state_->data_links[index(to.sm)].in, bytes, now));
}

InstructionTimes SmTiming::remote_access(InstructionClass type, const WarpAccess& access, const BlockRun& block,
                                         Cycle now) {
  const GpuConfig& config = state_->config;
  const Cycle start = take(kMemory, block, now, config.memory_interval);
  const auto bytes = bytes_by_rank(access);
  Cycle done = start;
  for (const BlockRun& other : block.cluster->blocks) {
    const std::uint32_t amount = bytes[other.environment.rank];
    if (amount == 0 || &other == &block) continue;
    const bool loads = type == InstructionClass::kRemoteLoad;
    const Cycle there = send(block, other, loads ? amount / kRequestShare : amount, start);
    done = std::max(done, there);
    if (type == InstructionClass::kRemoteStore) continue;
    done = std::max(done, send(other, block, std::max(amount, kShortestAnswer), start));
  }
  return {ahead_of(done, kNetworkBacklog, now), done + state_->vary(config.remote_latency)};
}

InstructionTimes SmTiming::proxy_fence(const BlockRun& block, Cycle now) {
  const GpuConfig& config = state_->config;
  const Cycle start = take(kMemory, block, now, config.block_fence_interval);
  return {start + config.block_fence_latency, start + config.proxy_fence_latency};
}

[[gnu::noinline]] Cycle SmTiming::fence(MemoryOrder order, MemoryScope scope, Cycle now) {
  const GpuConfig& config = state_->config;
  if (order < MemoryOrder::kRelease || scope == MemoryScope::kBlock) return now;
  const Cycle ready =
      pipes_[kFence].take(now, config.detailed != 0 ? config.block_fence_interval : config.fence_interval);
  if (ready >= trip_.closes) {
    const Cycle closes = ready + config.fence_window;
    const Cycle queueing = memory_link_->take(now, config.fence_spacing) - now;
    trip_.closes = std::max(closes, trip_.returns);
    trip_.returns = std::max(closes + queueing, trip_.returns) + state_->vary(config.fence_trip);
    trip_.boarded = 0;
  }
  trip_.crowded = trip_.closes - ready <= config.fence_window * 2 / 5;
  return trip_.returns + trip_.boarded++ * config.fence_interval + config.fence_latency;
}

InstructionTimes SmTiming::fenced_instruction(const WarpStep& step, const BlockRun& block, Cycle now) {
  const GpuConfig& config = state_->config;
  if (config.detailed != 0 && step.scope == MemoryScope::kBlock) {
    return {take(kMemory, block, now, config.block_fence_interval) + config.block_fence_latency};
  }
  const InstructionTimes times = instruction(step.type, false, now);
  const Cycle delay = fence(step.order, step.scope, now) - now;
  const bool is_atomic = step.type == InstructionClass::kGlobalAtomic;
  released_ |= is_atomic;
  return {times.next + delay, times.result + delay + (is_atomic ? config.release_latency : 0)};
}

OperationTimes SmTiming::operation(const WarpStep& step, const Operation& operation, const WarpRun& warp, Cycle now) {
  const GpuConfig& config = state_->config;
  const BlockRun& block = *warp.block;
  const Opcode opcode = operation.opcode;
  OperationTimes times{{now + 1, now}, now};
  if (is_named(opcode)) {
    Pipe& pipe = pipes_[kBarrier];
    times.offer = (&block == oldest_ ? pipe.take_first(now, config.barrier_interval, config.barrier_queue)
                                     : pipe.take(now, config.barrier_interval)) +
                  (operation.has_count ? config.count_latency : 0) + (is_reduction(opcode) ? config.vote_latency : 0);
  } else if (opcode == Opcode::kClusterArrive) {
    const Cycle start = take(kLink, block, now, block.cluster->blocks.size() > 1 ? config.link_interval : 0);
    times.offer = fence(step.order, MemoryScope::kCluster, start);
    if (config.detailed != 0 && times.offer > start && trip_.crowded) times.offer += config.crowd_latency;
  } else if (opcode == Opcode::kClusterWait) {
    times.offer = take(kBarrier, block, now, config.cluster_wait_interval);
  } else if (is_mbarrier(opcode)) {
    return mbarrier(step, operation, warp, now);
  } else if (step.type == InstructionClass::kCollective) {
    static_cast<InstructionTimes&>(times) = collective(step, warp, now);
  }
  return times;
}

[[gnu::noinline]] OperationTimes SmTiming::mbarrier(const WarpStep& step, const Operation& operation,
                                                    const WarpRun& warp, Cycle now) {
  const GpuConfig& config = state_->config;
  const bool polls = is_poll(operation.opcode);
  const Cycle interval = polls ? config.mbarrier_wait_interval : config.mbarrier_interval;
  // All lanes name one object at a fixed address, so the memory pipe is soon free for the next access.
  const bool is_uniform = config.detailed != 0 && warp.order.code->ops[step.pc].fixed_address;
  Cycle start =
      take(kMemory, *warp.block, now, is_uniform ? std::min<Cycle>(config.mbarrier_interval, interval) : interval);
  if (is_uniform) start = take(kMbarrier, *warp.block, start, interval);
  Cycle next = config.detailed != 0 ? queued(start, start, now).next : now + 1;
  if (step.kind == StepKind::kMbarrier) {
    const Cycle fenced = fence(step.order, step.scope, start);
    if (config.detailed != 0 && fenced != start) next = fenced;
    start = fenced;
  }
  const bool local = index(operation.rank) == warp.block->environment.rank;
  return {{next, start + config.mbarrier_latency + (config.detailed != 0 && polls ? config.poll_latency : 0)},
          start + (local ? 0 : state_->vary(config.link_latency))};
}

[[gnu::noinline]] InstructionTimes SmTiming::collective(const WarpStep& step, const WarpRun& warp, Cycle now) {
  const GpuConfig& config = state_->config;
  if (config.detailed == 0) return instruction(step.type, false, now);
  const MachineKind kind = warp.order.code->ops[step.pc].kind;
  if (kind == MachineKind::kVote) return {now + 1, now + config.alu_latency + config.forward_latency};
  const bool reduces = kind == MachineKind::kRedux;
  const Cycle start = take(kMemory, *warp.block, now, (reduces ? 2 : 1) * config.memory_interval);
  return queued(start, start + (reduces ? config.redux_latency : state_->vary(config.collective_latency)), now);
}

Cycle SmTiming::after_wake(Opcode opcode, const WarpRun& warp, LaneMask lanes) {
  const GpuConfig& config = state_->config;
  const Cycle now = state_->now;
  // Each warp fetches a reduction's result through the pipe by which it arrived.
  if (is_reduction(opcode)) return take(kBarrier, *warp.block, now, config.barrier_interval) + config.reduction_latency;
  if (config.detailed != 0) {
    if (opcode == Opcode::kArrive) return now;
    if (opcode == Opcode::kMbarTryWait && now > warp.order.offered + kPromptAnswer) {
      const unsigned switches = lanes == warp.threads.live_lanes() ? 0 : kSwitchesToResume;
      const Cycle tested = take(kMemory, *warp.block, now, config.mbarrier_interval);  // It reads the phase again.
      return take(kWake, *warp.block, tested, config.wake_interval) + config.resume_latency +
             switches * (config.split_latency + config.join_latency);
    }
  }
  if (is_named(opcode)) return now + config.barrier_latency;
  const bool from_cluster =
      opcode == Opcode::kClusterWait || opcode == Opcode::kGroupSync || opcode == Opcode::kClusterStatus;
  return now + (from_cluster ? config.cluster_latency : 0);
}

Cycle SmTiming::transfer(PipeName pipe, std::uint64_t bytes, unsigned bytes_per_cycle, Cycle now) {
  const Cycle cycles = (bytes + bytes_per_cycle - 1) / bytes_per_cycle;
  return pipes_[pipe].take(now, cycles) + cycles;
}

CopyTimes SmTiming::copy(std::span<const AsyncCopy> copies, const BlockRun& block, Cycle now) {
  const GpuConfig& config = state_->config;
  const AsyncCopy& first = copies.front();
  const bool small = first.completion == AsyncCopy::Completion::kGroup;  // Its lanes may read nothing.
  const bool global = small || !first.to.shared || (first.from && !first.from->shared);
  std::array<std::uint64_t, kMaxRanks> bytes{};
  for (const AsyncCopy& copy : copies) bytes[config.detailed != 0 ? copy.to.rank % kMaxRanks : 0] += copy.bytes;
  const bool bulk = first.from && !small;
  const Cycle next = now + (config.detailed != 0 && bulk ? config.bulk_issue : 0);
  // A multicast reads its source once.
  const std::uint64_t most = std::ranges::max(bytes);
  if (config.detailed == 0) {
    const Cycle sent = transfer(kCopy, most, config.copy_bytes_per_cycle, now);
    return {ahead_of(sent, kCopyBacklog, now),
            sent + state_->vary(global ? config.copy_latency : config.remote_latency)};
  }
  // cp.async passes the banks on its way out and on its way back.
  const Cycle start = take(kMemory, block, now,
                           config.memory_interval * (bulk || !global ? 1 : 2 * ((most + kPassBytes - 1) / kPassBytes)));
  if (global) {
    const bool stores = !first.to.shared;
    const Cycle sent =
        transfer(kCopy, most, stores ? config.bulk_store_bytes_per_cycle : config.copy_bytes_per_cycle, start);
    const Cycle latency = stores ? config.remote_copy_latency : bulk ? config.bulk_latency : config.copy_latency;
    return {ahead_of(sent, kCopyBacklog, next), sent + state_->vary(latency)};
  }
  Cycle sent = start;
  for (const BlockRun& other : block.cluster->blocks) {
    if (const std::uint64_t amount = bytes[other.environment.rank])
      sent = std::max(sent, send(block, other, amount, start));
  }
  return {ahead_of(sent, bulk ? kCopyBacklog : kNetworkBacklog, next), sent + state_->vary(config.remote_copy_latency)};
}

Cycle SmTiming::context(std::uint64_t bytes) {
  return transfer(kContext, bytes, state_->config.context_bytes_per_cycle, state_->now);
}

}  // namespace cbar
