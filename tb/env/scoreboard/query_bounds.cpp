#include "tb/env/scoreboard/query_bounds.h"

#include <algorithm>

namespace cbar {

void StatusRange::widen(const ClusterRules& cluster) {
  most = cluster.blocks().front()->rounds() == round ? cluster.open_round_status() : complete;
  live_groups = 0;
  for (const BlockRules* block : cluster.blocks()) {
    if (!block->exited()) live_groups |= bit(cluster.group_of(*block));
  }
}

bool StatusRange::contains(std::uint32_t status) const {
  const auto none_missing = static_cast<std::uint16_t>(status);
  if (none_missing == static_cast<std::uint16_t>(complete) && status != complete) return false;
  return is_subset(none_missing & live_groups, status >> kSomeArrivedShift) && ResultRange::contains(status);
}

QueryBounds::QueryBounds(const DeviceRules& rules, const ResponseTimer& timer)
    : rules_(rules), timer_(timer), news_(rules.sizes().sms * rules.sizes().slots) {}

void QueryBounds::note_join(const BlockRules& block) { news(block) = {timer_.mark(), block.rounds()}; }

bool QueryBounds::knows_round_ended(const BlockRules& block) const {
  const auto blocks = rules_.cluster_of(block).blocks();
  return block.some_arrived() || news(block).rounds_shown == block.rounds() ||
         std::all_of(blocks.begin(), blocks.end(), [this](const BlockRules* member) { return is_old(member); });
}

ResultRange QueryBounds::test(const BlockRules& block, WarpId warp) const {
  if (!block.round_ended_for(warp)) return {};
  return {knows_round_ended(block) ? 1U : 0U, 1};
}

StatusRange QueryBounds::status(const BlockRules& block, WarpId warp) const {
  const ClusterRules& cluster = rules_.cluster_of(block);
  const auto known = [&](const BlockRules* other) {
    return other->address().sm == block.address().sm || is_old(other);
  };
  StatusRange range{.round = block.rounds(), .complete = cluster.complete_round_status()};
  if (block.round_ended_for(warp)) {
    --range.round;
    const bool certain =
        knows_round_ended(block) || std::all_of(cluster.blocks().begin(), cluster.blocks().end(), known);
    range.least = certain ? range.complete : some_arrived_bit(cluster.group_of(block));
    return range;
  }
  range.least = static_cast<std::uint16_t>(range.complete);
  for (const BlockRules* member : cluster.blocks()) {
    const unsigned group = cluster.group_of(*member);
    if (!known(member) || !member->all_arrived()) range.least &= ~none_missing_bit(group);
    if (known(member) && member->some_arrived()) range.least |= some_arrived_bit(group);
  }
  return range;
}

}  // namespace cbar
