#include "tb/harness/races/flags.h"

#include <algorithm>

namespace cbar {
namespace {

constexpr std::array kEveryScope = {MemoryScope::kBlock, MemoryScope::kCluster, MemoryScope::kDevice,
                                    MemoryScope::kSystem};

}  // namespace

void Flag::release(WarpOrder& warp, std::uint32_t lanes, Strength strength, const ThreadScopes& scopes,
                   MemoryScope widest) {
  writer_ = warp.stamp(Actor::kThread, lanes);
  for (const MemoryScope scope : kEveryScope) {
    if (scope > widest || !scopes.adds_threads(scope)) continue;
    Audience& audience = audiences_[{scope, scopes.names[index(scope)]}];
    audience.cluster = scopes.cluster;
    warp.release(audience.released, lanes, strength, scope);
  }
  if (audiences_.size() < sweep_at_) return;
  std::erase_if(audiences_, [](const auto& entry) {
    return entry.first.first <= MemoryScope::kCluster && entry.second.cluster.expired();
  });
  sweep_at_ = std::max(sweep_at_, 2 * audiences_.size());
}

void Flag::acquire(WarpOrder& warp, std::uint32_t lanes, Strength strength, const ThreadScopes& scopes,
                   bool draws_ticket) {
  for (const MemoryScope scope : kEveryScope) {
    const auto audience = audiences_.find({scope, scopes.names[index(scope)]});
    if (audience == audiences_.end()) continue;
    const History& history = audience->second.released.history();
    warp.acquire(history, lanes, strength, scope);
    if (draws_ticket && scope <= strength.scope) warp.draw_ticket(history, lanes);
  }
}

}  // namespace cbar
