#include "tb/harness/gpu/timing.h"

#include <initializer_list>

#include "tb/harness/gpu/operations.h"

namespace cbar {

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

Cycle SmTiming::fence(MemoryOrder order, MemoryScope scope, Cycle now) {
  const GpuConfig& config = state_->config;
  if (order < MemoryOrder::kRelease || scope == MemoryScope::kBlock) return now;
  const Cycle ready = pipes_[kFence].take(now, config.fence_interval);
  if (ready >= trip_.closes) {
    const Cycle closes = ready + config.fence_window;
    const Cycle queueing = memory_link_->take(now, config.fence_spacing) - now;
    trip_.closes = std::max(closes, trip_.returns);
    trip_.returns = std::max(closes + queueing, trip_.returns) + state_->vary(config.fence_trip);
    trip_.boarded = 0;
  }
  return trip_.returns + trip_.boarded++ * config.fence_interval + config.fence_latency;
}

InstructionTimes SmTiming::fenced_instruction(const WarpStep& step, Cycle now) {
  const InstructionTimes times = instruction(step.type, false, now);
  const Cycle delay = fence(step.order, step.scope, now) - now;
  const Cycle release = step.type == InstructionClass::kGlobalAtomic ? state_->config.release_latency : 0;
  return {times.next + delay, times.result + delay + release};
}

OperationTimes SmTiming::operation(const WarpStep& step, const Operation& operation, const BlockRun& block, Cycle now) {
  const GpuConfig& config = state_->config;
  const Opcode opcode = operation.opcode;
  OperationTimes times{{now + 1, now}, now};
  if (is_named(opcode)) {
    times.offer = pipes_[kBarrier].take(now, config.barrier_interval) +
                  (operation.has_count ? config.count_latency : 0) + (is_reduction(opcode) ? config.vote_latency : 0);
  } else if (opcode == Opcode::kClusterArrive) {
    const Cycle start = pipes_[kLink].take(now, block.cluster->blocks.size() > 1 ? config.link_interval : 0);
    times.offer = fence(step.order, MemoryScope::kCluster, start);
  } else if (opcode == Opcode::kClusterWait) {
    times.offer = pipes_[kBarrier].take(now, config.cluster_wait_interval);
  } else if (is_mbarrier(opcode)) {
    const unsigned interval = is_poll(opcode) ? config.mbarrier_wait_interval : config.mbarrier_interval;
    Cycle start = pipes_[kMemory].take(now, interval);
    if (step.kind == StepKind::kMbarrier) start = fence(step.order, step.scope, start);
    times.offer = start + (index(operation.rank) == block.environment.rank ? 0 : state_->vary(config.link_latency));
    times.result = start + config.mbarrier_latency;
  } else if (step.type == InstructionClass::kCollective) {
    static_cast<InstructionTimes&>(times) = instruction(step.type, false, now);
  }
  return times;
}

Cycle SmTiming::after_wake(Opcode opcode) {
  const GpuConfig& config = state_->config;
  const Cycle now = state_->now;
  // Each warp fetches a reduction's result through the pipe by which it arrived.
  if (is_reduction(opcode)) return pipes_[kBarrier].take(now, config.barrier_interval) + config.reduction_latency;
  if (is_named(opcode)) return now + config.barrier_latency;
  const bool from_cluster =
      opcode == Opcode::kClusterWait || opcode == Opcode::kGroupSync || opcode == Opcode::kClusterStatus;
  return now + (from_cluster ? config.cluster_latency : 0);
}

Cycle SmTiming::transfer(PipeName pipe, std::uint64_t bytes, unsigned bytes_per_cycle, Cycle now) {
  const Cycle cycles = (bytes + bytes_per_cycle - 1) / bytes_per_cycle;
  return pipes_[pipe].take(now, cycles) + cycles;
}

CopyTimes SmTiming::copy(bool global, std::uint64_t bytes, Cycle now) {
  const GpuConfig& config = state_->config;
  const Cycle sent = transfer(kCopy, bytes, config.copy_bytes_per_cycle, now);
  const Cycle latency = global ? config.copy_latency : config.remote_latency;
  // A warp runs ahead of the copy engine, but not without bound.
  constexpr Cycle kBacklog = 4096;
  return {.next = std::max(now + 1 + kBacklog, sent) - kBacklog, .landed = sent + state_->vary(latency)};
}

Cycle SmTiming::context(std::uint64_t bytes) {
  return transfer(kContext, bytes, state_->config.context_bytes_per_cycle, state_->now);
}

}  // namespace cbar
