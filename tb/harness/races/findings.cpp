#include "tb/harness/races/findings.h"

#include <algorithm>

namespace cbar {

Instructions& Findings::instructions(LaunchId launch) {
  const PtxCode& code = gpu_->launch(launch).request.program.code();
  return instructions_.try_emplace(&code, code).first->second;
}

BlockKey Findings::issuer_of(const Access& access) const {
  const std::uint32_t size = gpu_->launch(launch_of(access.block)).plan.cluster_blocks;
  return access.block - static_cast<std::uint32_t>(access.block) % size + access.rank;
}

MemoryScope Findings::scope_between(const Access& a, const Access& b) const {
  if (a.block == b.block && a.rank == b.rank) return MemoryScope::kBlock;
  if (issuer_of(a) - a.rank == issuer_of(b) - b.rank)
    return a.rank == b.rank ? MemoryScope::kBlock : MemoryScope::kCluster;
  const auto device = [this](const Access& access) { return gpu_->launch(launch_of(access.block)).request.device; };
  return device(a) == device(b) ? MemoryScope::kDevice : MemoryScope::kSystem;
}

RaceEvent Findings::describe(const Access& access) {
  return {.block = issuer_of(access),
          .sm = access.sm,
          .warp = access.warp,
          .lanes = access.lanes,
          .site = instructions(launch_of(access.block)).site(access.site),
          .cycle = access.cycle,
          .actor = actor_of(access.agent),
          .use = access.use};
}

// A read that only came too early in this schedule has now met its write.
void Findings::withdraw_uninitialized(const Access& read) {
  if (uninitialized_.erase(site_of(read)) == 0) return;
  const RaceEvent event = describe(read);
  std::erase_if(races_, [&event](const Race& race) {
    return race.kind == RaceKind::kUninitializedRead && launch_of(race.later.block) == launch_of(event.block) &&
           race.later.site == event.site;
  });
}

Race* Findings::add(RaceKind kind, const Access& later, const Access* earlier) {
  constexpr std::size_t kMostRaces = 1000;
  if (races_.size() >= kMostRaces) return nullptr;
  const auto [low, high] = std::minmax({site_of(later), site_of(earlier != nullptr ? *earlier : later)});
  const bool is_new = known_.emplace(kind, low, high).second;
  if (kind == RaceKind::kDataRace && earlier != nullptr && later.writes()) withdraw_uninitialized(*earlier);
  if (!is_new) return nullptr;
  if (kind == RaceKind::kUninitializedRead) uninitialized_.insert(low);

  Race& race = races_.emplace_back(Race{.kind = kind, .later = describe(later)});
  if (earlier != nullptr) {
    race.earlier = describe(*earlier);
    race.scope = scope_between(*earlier, later);
  }
  return &race;
}

}  // namespace cbar
