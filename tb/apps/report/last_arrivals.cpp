#include "tb/apps/report/last_arrivals.h"

#include <algorithm>

namespace cbar {
namespace {

Arrival arrival_of(const WarpRun& warp, Cycle now) {
  return {.issued = now,
          .due = now,
          .sm = warp.block->sm,
          .warp = warp.id,
          .rank = static_cast<std::uint8_t>(warp.block->environment.rank),
          .number = static_cast<std::uint8_t>(warp.number)};
}

auto first_after(std::vector<Arrival>& arrivals, Cycle cycle) {
  return std::find_if(arrivals.begin(), arrivals.end(), [=](const Arrival& each) { return each.due > cycle; });
}

}  // namespace

void LastArrivals::block_placed(const BlockRun& block, Cycle /*now*/) {
  const ClusterRun& cluster = *block.cluster;
  std::vector<BlockNotes>& blocks = clusters_[{cluster.launch->id, cluster.number}];
  blocks.resize(cluster.launch->plan.cluster_blocks);
  BlockNotes& own = blocks[block.environment.rank];
  own.placed = true;
  slots_.resize(std::max<std::size_t>(slots_.size(), (index(block.sm) + 1) * kMaxSlots));
  slots_[index(block.sm) * kMaxSlots + index(block.slot)] = &own;
}

void LastArrivals::block_left(const BlockRun& block, bool preempted, Cycle /*now*/) {
  notes(block).placed = false;
  if (preempted) return;
  const auto cluster = clusters_.find({block.cluster->launch->id, block.cluster->number});
  const auto is_placed = [](const BlockNotes& other) { return other.placed; };
  if (std::none_of(cluster->second.begin(), cluster->second.end(), is_placed)) clusters_.erase(cluster);
}

LastArrivals::BlockNotes& LastArrivals::group_leader(const BlockRun& block) {
  const std::uint32_t rank = block.environment.rank;
  return peer(block, rank - rank % block.cluster->launch->request.group);
}

void LastArrivals::operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) {
  const BlockRun& block = *warp.block;
  const Opcode opcode = operation.opcode;
  if (is_named(opcode)) {
    notes(block).named[index(operation.id) % kNamedBarriers] = arrival_of(warp, now);
    return;
  }
  const Arrival arrival = arrival_of(warp, now);
  if (opcode == Opcode::kClusterArrive) {
    note_cluster_arrival(warp, operation, arrival);
  } else if (opcode == Opcode::kGroupSync) {
    group_leader(block).group = arrival;
  } else if (opcode == Opcode::kExit) {
    notes(block).exit = group_leader(block).group = arrival;
    peer(block, 0).cluster[~notes(block).odd_rounds >> warp.number & 1] = arrival;
  } else if (is_arrival(opcode) || is_transaction(opcode)) {
    note_mbarrier(block, operation, arrival);
  }
}

void LastArrivals::copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) {
  Arrival arrival = arrival_of(warp, now);
  arrival.due = due;
  arrival.by_copy = true;
  note_mbarrier(*warp.block, signal, arrival);
}

void LastArrivals::note_cluster_arrival(const WarpRun& warp, const Operation& operation, const Arrival& arrival) {
  BlockNotes& own = notes(*warp.block);
  std::uint32_t& arriving = own.arriving[warp.number];
  arriving |= operation.lanes;
  if (!is_subset(warp.threads.live_lanes(), arriving)) return;
  arriving = 0;
  own.odd_rounds ^= bit(warp.number);
  peer(*warp.block, 0).cluster[own.odd_rounds >> warp.number & 1] = arrival;
}

void LastArrivals::note_mbarrier(const BlockRun& block, const Operation& operation, const Arrival& arrival) {
  if (index(operation.rank) >= block.cluster->blocks.size()) return;
  std::vector<Arrival>& arrivals = peer(block, index(operation.rank)).mbarriers[operation.address];
  arrivals.insert(first_after(arrivals, arrival.due), arrival);
  const auto coming = first_after(arrivals, arrival.issued);
  if (coming != arrivals.begin()) arrivals.erase(arrivals.begin(), coming - 1);
}

std::optional<Arrival> LastArrivals::awaited(const WarpRun& warp, const Operation& operation, std::uint32_t result,
                                             Cycle now) {
  const BlockRun& block = *warp.block;
  BlockNotes& own = notes(block);
  const Opcode opcode = operation.opcode;
  if (!waits_for_others(opcode)) return std::nullopt;
  if (is_named(opcode)) {
    const Arrival& last = own.named[index(operation.id) % kNamedBarriers];
    const bool exits_count = !operation.has_count || operation.count == 0;
    return exits_count && own.exit.issued > last.issued ? own.exit : last;
  }
  if (opcode == Opcode::kClusterWait) return peer(block, 0).cluster[own.odd_rounds >> warp.number & 1];
  if (opcode == Opcode::kGroupSync) return group_leader(block).group;
  if (!is_mbarrier(opcode) || result == 0) return std::nullopt;
  std::vector<Arrival>& arrivals = own.mbarriers[operation.address];
  const auto coming = first_after(arrivals, now);
  return coming == arrivals.begin() ? std::nullopt : std::optional(coming[-1]);
}

}  // namespace cbar
