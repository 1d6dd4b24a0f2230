#include "tb/apps/cosim/job_watchdog.h"

#include <algorithm>

namespace cbar {
namespace {

Cycle own_time(const BlockRun& block, Cycle now) { return now - block.environment.clock_offset; }

bool is_mbarrier_wait(Opcode opcode) { return is_mbarrier(opcode) && waits_for_others(opcode); }

}  // namespace

JobWatchdog::WarpName JobWatchdog::name_of(const WarpRun& warp) {
  const BlockRun& block = *warp.block;
  return {block.cluster->launch->id, block.cluster->number, block.environment.rank, warp.number};
}

void JobWatchdog::operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) {
  if (!waits_for_others(operation.opcode)) return;
  const Cycle time = own_time(*warp.block, now);
  Wait& wait = waits_.try_emplace(name_of(warp), Wait{time}).first->second;
  if (wait.last_poll && !is_mbarrier_wait(operation.opcode)) wait = {time};
  if (is_mbarrier_wait(operation.opcode)) wait.last_poll = time;
}

void JobWatchdog::lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) {
  const Opcode opcode = request.operation.opcode;
  const auto wait = waits_.find(name_of(warp));
  if (wait == waits_.end() || !waits_for_others(opcode)) return;
  if (is_mbarrier_wait(opcode) && result == 0) {
    wait->second.last_poll = own_time(*warp.block, now);
  } else {
    waits_.erase(wait);
  }
}

void JobWatchdog::block_left(const BlockRun& block, bool preempted, Cycle /*now*/) {
  if (preempted) return;
  for (const WarpRun& warp : block.warps) waits_.erase(name_of(warp));
}

template <class Visit>
void JobWatchdog::for_each_wait(const Gpu& gpu, LaunchId launch, Visit visit) const {
  if (gpu.launch(launch).state == LaunchState::kFaulted) return;
  for (const ClusterRun* cluster : gpu.clusters()) {
    if (cluster->launch->id != launch || cluster->state != ClusterState::kRunning) continue;
    for (const BlockRun& block : cluster->blocks) {
      for (const WarpRun& warp : block.warps) {
        const auto wait = waits_.find(name_of(warp));
        if (wait != waits_.end() && warp.threads.live_lanes() != 0)
          visit(warp, wait->second, own_time(block, gpu.now()));
      }
    }
  }
}

// A warp that has stopped asking about its mbarrier has found something else to do.
std::optional<JobWatchdog::Bark> JobWatchdog::look(const Gpu& gpu, LaunchId launch, Cycle period) const {
  std::optional<Bark> longest;
  for_each_wait(gpu, launch, [&](const WarpRun& warp, const Wait& wait, Cycle now) {
    const Cycle until = warp.requests.empty() ? wait.last_poll.value_or(0) : now;
    const Cycle waited = until - std::min(until, wait.since);
    if (waited >= period && (!longest || waited > longest->waited))
      longest = {&warp, waited, wait.last_poll.has_value()};
  });
  return longest;
}

bool JobWatchdog::expects_bark(const Gpu& gpu, LaunchId launch, Cycle period) const {
  bool any = false;
  for_each_wait(gpu, launch, [&](const WarpRun& warp, const Wait& wait, Cycle now) {
    any |= !warp.requests.empty() || (wait.last_poll && now < *wait.last_poll + period);
  });
  return any;
}

void JobWatchdog::restart(const Gpu& gpu, LaunchId launch) {
  for (const ClusterRun* cluster : gpu.clusters()) {
    if (cluster->launch->id != launch) continue;
    const Cycle now = cluster->state == ClusterState::kRunning ? gpu.now() : cluster->stopped;
    for (const BlockRun& block : cluster->blocks) {
      for (const WarpRun& warp : block.warps) {
        if (const auto wait = waits_.find(name_of(warp)); wait != waits_.end())
          wait->second.since = own_time(block, now);
      }
    }
  }
}

}  // namespace cbar
