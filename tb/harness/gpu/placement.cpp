#include "tb/harness/gpu/placement.h"

#include <algorithm>

namespace cbar {
namespace {

// More than any load of an SM, which counts in warps.
constexpr std::uint64_t kCostOfStaying = 2 * kMaxWarps;

bool fits(const SmResources& block, unsigned count, const SmResources& room) {
  return std::all_of(kResourceKinds.begin(), kResourceKinds.end(),
                     [&](const ResourceKind& kind) { return block.*kind.amount * count <= room.*kind.amount; });
}

}  // namespace

Placement::Placement(const GpuConfig& config)
    : config_(&config), free_(hardware_sizes(config).sms, sm_resources(config)) {}

std::optional<Placement::Choice> Placement::choose(const LaunchPlan& plan, const ClusterRun* saved, unsigned first,
                                                   unsigned count) const {
  Choice choice;
  std::array<unsigned, kMaxLinks> taken{};
  for (unsigned rank = 0; rank < plan.cluster_blocks; ++rank) {
    std::optional<unsigned> best;
    std::uint64_t least = kNever;
    for (unsigned link = 0; link < count && least > 0; ++link) {
      const SmResources& room = free_[first + link];
      const bool stays = saved != nullptr && index(saved->blocks[rank].sm) == first + link;
      const std::uint64_t cost =
          config_->sm_warps - room.warps + taken[link] * plan.block.warps + (stays ? kCostOfStaying : 0);
      if (cost >= least || !fits(plan.block, taken[link] + 1, room)) continue;
      best = link;
      least = cost;
    }
    if (!best) return std::nullopt;
    ++taken[*best];
    choice.sms[rank] = static_cast<SmId>(first + *best);
    choice.cost += least;
  }
  return choice;
}

std::optional<ClusterSms> Placement::reserve(const LaunchRun& launch, const ClusterRun* saved) {
  const unsigned base = first_sm(*config_, launch.request.device);
  const unsigned links = config_->sms_per_interconnect;
  std::optional<Choice> best;
  for (unsigned first = 0; first < config_->sms && !(best && best->cost == 0); first += links) {
    const auto choice = choose(launch.plan, saved, base + first, std::min(links, config_->sms - first));
    if (choice && (!best || choice->cost < best->cost)) best = choice;
  }
  if (!best) return std::nullopt;
  for (unsigned rank = 0; rank < launch.plan.cluster_blocks; ++rank) {
    for (const ResourceKind& kind : kResourceKinds) {
      free_[index(best->sms[rank])].*kind.amount -= launch.plan.block.*kind.amount;
    }
  }
  return best->sms;
}

void Placement::release(const ClusterRun& cluster) {
  for (const BlockRun& block : cluster.blocks) {
    for (const ResourceKind& kind : kResourceKinds) {
      free_[index(block.sm)].*kind.amount += cluster.launch->plan.block.*kind.amount;
    }
  }
}

}  // namespace cbar
