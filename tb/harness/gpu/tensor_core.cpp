#include "tb/harness/gpu/tensor_core.h"

#include <algorithm>
#include <span>

namespace cbar {
namespace {

constexpr unsigned kWarpgroupWarps = 4;

// Returns the newest of the groups that it takes away.
ProductQueue::Group take_older(std::vector<ProductQueue::Group>& groups, std::size_t kept) {
  if (groups.size() <= kept) return {};
  const auto end = groups.end() - static_cast<std::ptrdiff_t>(kept);
  const ProductQueue::Group newest = *std::prev(end);
  groups.erase(groups.begin(), end);
  return newest;
}

WarpMask end_waits(std::span<WarpRun> warpgroup, Cycle now) {
  std::uint64_t started = UINT64_MAX;
  for (const WarpRun& warp : warpgroup) started = std::min(started, warp.products.started.products);
  WarpMask resumed = 0;
  for (WarpRun& warp : warpgroup) {
    std::optional<ProductQueue::Group>& awaited = warp.products.awaited;
    if (!awaited || awaited->products > started) continue;
    for (WarpRun& each : warpgroup) each.threads.finish_products(warp.block->environment, awaited->products);
    warp.threads.resume(warp.threads.live_lanes());
    warp.not_before = std::max({warp.not_before, awaited->done, now + 1});
    awaited.reset();
    resumed |= bit(warp.id);
  }
  return resumed;
}

}  // namespace

WarpMask TensorCore::serve(const WarpStep& step, WarpRun& warp, Cycle now) {
  ProductQueue& queue = warp.products;
  const std::uint32_t count = step.count.value_or(0);
  if (step.kind == StepKind::kProduct) {
    queue.started = {queue.started.products + 1,
                     pipe_.take(now, count) + count + state_->vary(state_->config.matrix_latency)};
  } else if (step.kind == StepKind::kProductCommit) {
    queue.groups.push_back(queue.started);
  } else {
    queue.awaited = take_older(queue.groups, count);
  }
  return end_waits(std::span(warp.block->warps).subspan(warp.number - warp.number % kWarpgroupWarps, kWarpgroupWarps),
                   now);
}

}  // namespace cbar
