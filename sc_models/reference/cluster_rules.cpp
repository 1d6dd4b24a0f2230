#include "sc_models/reference/cluster_rules.h"

#include <algorithm>

namespace cbar {
namespace {

// Blocks that have yet to join are null, and nothing holds of them.
template <bool (BlockRules::*kHolds)() const>
bool holds(const BlockRules* block) {
  return block != nullptr && (block->*kHolds)();
}

template <bool (BlockRules::*kHolds)() const>
bool all(std::span<BlockRules* const> blocks) {
  return std::all_of(blocks.begin(), blocks.end(), holds<kHolds>);
}

template <bool (BlockRules::*kHolds)() const>
bool any(std::span<BlockRules* const> blocks) {
  return std::any_of(blocks.begin(), blocks.end(), holds<kHolds>);
}

}  // namespace

bool ClusterRules::admits(const BlockPlace& place) const {
  return joined_ == 0 ||
         (place.cluster_size == size_ && place.group_size == group_size_ && (joined_ & bit(place.rank)) == 0);
}

void ClusterRules::join(BlockRules& block) {
  const BlockPlace& place = block.place();
  size_ = place.cluster_size;
  group_size_ = place.group_size;
  joined_ |= bit(place.rank);
  blocks_[index(place.rank)] = &block;
}

[[gnu::noinline]] void ClusterRules::settle(const BlockRules& block) {
  if (block.all_arrived() && all<&BlockRules::all_arrived>(blocks()) && any<&BlockRules::some_arrived>(blocks())) {
    for (BlockRules* member : blocks()) member->end_cluster_round();
  }
  if (!block.all_at_group_barrier()) return;
  const auto members = group(group_of(block));
  if (all<&BlockRules::all_at_group_barrier>(members)) {
    for (BlockRules* member : members) member->end_group_round();
  }
}

std::uint32_t ClusterRules::open_round_status() const {
  std::uint32_t status = 0;
  for (unsigned number = 0; number < groups(); ++number) {
    if (all<&BlockRules::all_arrived>(group(number))) status |= none_missing_bit(number);
    if (any<&BlockRules::some_arrived>(group(number))) status |= some_arrived_bit(number);
  }
  return status;
}

std::uint32_t ClusterRules::complete_round_status() const {
  return static_cast<std::uint32_t>(low_bits(groups()) << kSomeArrivedShift | low_bits(groups()));
}

ClusterReply ClusterRules::reply(unsigned links) const {
  if (joined_ == 0) return {};
  ClusterReply reply{.valid = true,
                     .cluster_size = size_,
                     .group_size = group_size_,
                     .joined = joined_,
                     .status = open_round_status()};
  for (const unsigned rank : Members(joined_)) {
    const BlockRules& block = *blocks_[rank];
    reply.phase = (block.rounds() & 1) != 0;
    if (block.some_arrived() && block.all_arrived()) reply.arrived |= bit(rank);
    if (block.exited()) {
      reply.exited |= bit(rank);
    } else if (block.all_at_group_barrier()) {
      reply.group_arrived |= bit(rank);
    }
    reply.links[rank] = index(block.address().sm) % links;
    reply.slots[rank] = block.address().slot;
  }
  for (unsigned number = 0; number < groups(); ++number) {
    if (all<&BlockRules::exited>(group(number))) reply.exited_groups |= bit(number);
  }
  return reply;
}

}  // namespace cbar
