#include "tb/harness/races/barriers.h"

#include <algorithm>

namespace cbar {
namespace {

// Reports what may still touch the shared memory of a block whose last lanes exit.
void check_block_exit(Findings& findings, TrackedWarp& last, std::uint32_t lanes) {
  TrackedBlock& block = *last.block;
  if (!block.visited) return;
  const Clock& before = block.exited.history()[Ordering::kExecution];
  block.shared.for_each_line([&](std::uint64_t address, const ShadowLine& line) {
    line.for_each_access([&](const Access& access) {
      const std::uint32_t seen = before.lanes_seen(access.stamp());
      if (seen == access.lanes || (access.joint && seen != 0)) return;
      const bool copy = actor_of(access.agent) != Actor::kThread;
      Race* race = findings.add(copy ? RaceKind::kCopyOutlivesBlock : RaceKind::kExitedBlockAccess,
                                last.event(AccessUse::kExit, lanes), &access);
      if (race != nullptr) race->object = block.describe_shared(address + lowest_byte(access.bytes), block);
    });
  });
}

// The hardware refuses the others.
bool is_legal(const Operation& named) {
  constexpr OperandInfo kIds = opcode_info(Opcode::kSync).operand("id");
  return kIds.allows(index(named.id)) && named.count % kWarpLanes == 0;
}

void complete_if_full(TrackedBlock& block, TrackedBarrier& barrier) {
  const NamedRound& round = barrier.open;
  if (round.arrivals.empty() || round.arrivals.size() < (round.warps != 0 ? round.warps : block.live_warps)) return;
  if (round.warps == 0) barrier.released.add(block.exited.history(), Ordering::kExecution);
  for (const unsigned number : Members(round.waiters)) {
    WarpOrder& order = block.warps[number].order;
    order.acquire(barrier.released.history(), order.live(), Ordering::kMemory);
  }
  barrier.released.clear();
  std::swap(barrier.open, barrier.last);
  barrier.open.arrivals.clear();
  barrier.open.waiters = 0;
}

// An arrival that need not follow all those of the round before might have been one of them.
void check_round(Findings& findings, const TrackedWarp& warp, const NamedRound& last, const Access& arrival) {
  if ((last.waiters & bit(warp.order.number())) != 0) return;
  const auto rival = std::ranges::find_if(last.arrivals, [&](const Access& other) {
    return other.warp != arrival.warp && !warp.order.comes_after(other.stamp(), arrival.lanes);
  });
  if (rival == last.arrivals.end()) return;
  if (Race* race = findings.add(RaceKind::kBarrierShared, arrival, &*rival)) {
    race->object = "barrier " + std::to_string(index(warp.arrival.id));
  }
}

void arrive_if_gathered(Findings& findings, TrackedWarp& warp) {
  const std::uint32_t lanes = warp.order.live();
  if (warp.gathered == 0 || warp.gathered != lanes) return;
  warp.gathered = 0;
  TrackedBlock& block = *warp.block;
  const Operation& operation = warp.arrival;
  if (block.barriers.size() <= index(operation.id)) block.barriers.resize(index(operation.id) + 1);
  TrackedBarrier& barrier = block.barriers[index(operation.id)];

  Access arrival = warp.event(AccessUse::kBarrier, lanes);
  arrival.site = warp.requests.at(first_lane(lanes)).site;
  check_round(findings, warp, barrier.last, arrival);
  barrier.open.arrivals.push_back(arrival);
  barrier.open.warps = operation.has_count ? operation.count / kWarpLanes : 0;
  if (waits_for_others(operation.opcode)) barrier.open.waiters |= bit(warp.order.number());
  warp.order.redeem_tickets();
  warp.order.share_fences(lanes);
  warp.order.release(barrier.released, lanes, Ordering::kMemory);
  complete_if_full(block, barrier);
}

void exit_lanes(Findings& findings, TrackedWarp& warp, std::uint32_t lanes) {
  TrackedBlock& block = *warp.block;
  warp.order.exit(block.exited, lanes);
  if (warp.order.live() != 0) return arrive_if_gathered(findings, warp);
  if (--block.live_warps == 0) return check_block_exit(findings, warp, lanes);
  for (TrackedBarrier& barrier : block.barriers) complete_if_full(block, barrier);
}

// Calls visit(round, lanes in it) for the cluster barrier or the group's.
template <class Visit>
void for_each_round(TrackedWarp& warp, bool group, std::uint32_t lanes, Visit visit) {
  TrackedCluster& cluster = *warp.block->cluster;
  TrackedCluster::Rounds& rounds =
      group ? cluster.group_rounds[warp.block->rank() / cluster.launch->request.group] : cluster.rounds;
  const std::uint32_t odd = warp.odd_round[group ? 1 : 0];
  if ((lanes & ~odd) != 0) visit(rounds[0], lanes & ~odd);
  if ((lanes & odd) != 0) visit(rounds[1], lanes & odd);
}

void pass_cluster_barrier(TrackedWarp& warp, bool group, std::uint32_t lanes) {
  TrackedCluster& cluster = *warp.block->cluster;
  const std::size_t size = group ? cluster.launch->request.group : cluster.blocks.size();
  const std::size_t first = warp.block->rank() / size * size;
  for_each_round(warp, group, lanes, [&](Released& round, std::uint32_t some) {
    for (std::size_t rank = first; rank < first + size; ++rank) {
      TrackedBlock& block = cluster.blocks[rank];
      if (block.has_exits) round.add(block.exited.history(), Ordering::kExecution);
    }
    warp.order.acquire(round.history(), some, Ordering::kMemory);
  });
  warp.odd_round[group ? 1 : 0] ^= lanes;
}

// A shuffle or a vote publishes none of its lanes' writes. It does pass on what one of them has acquired, as
// Cooperative Groups need.
void meet_in_warp(TrackedWarp& warp, const Operation& operation) {
  if ((warp.syncing & operation.lanes) == 0) return;
  const auto lanes = static_cast<std::uint32_t>(warp.syncing & operation.mask);
  const Ordering reach = operation.opcode == Opcode::kWarpSync ? Ordering::kMemory : Ordering::kExecution;
  warp.syncing &= ~lanes;
  if (reach == Ordering::kMemory) warp.order.share_fences(lanes);
  Released released;
  warp.order.release(released, lanes, reach);
  warp.order.history().for_each(lanes,
                                [&](std::uint32_t, const History& each) { released.add(each, Ordering::kMemory); });
  warp.order.acquire(released.history(), lanes, Ordering::kMemory);
}

}  // namespace

void barrier_issued(Findings& findings, TrackedWarp& warp, const Operation& operation, Strength strength) {
  const Opcode opcode = operation.opcode;
  const auto lanes = static_cast<std::uint32_t>(operation.lanes);
  if (is_exit(opcode)) {
    warp.block->has_exits = true;
    exit_lanes(findings, warp, lanes);
  } else if (is_warp_sync(opcode)) {
    warp.syncing |= lanes;
  } else if (is_named(opcode) && is_legal(operation)) {
    // If some lanes wait and others only arrive, the whole warp waits.
    if (warp.gathered == 0 || waits_for_others(opcode)) warp.arrival = operation;
    warp.gathered |= lanes;
    arrive_if_gathered(findings, warp);
  } else if (opcode == Opcode::kClusterArrive || opcode == Opcode::kGroupSync) {
    const bool group = opcode == Opcode::kGroupSync;
    const Strength arrival = {group ? MemoryOrder::kRelease : strength.order, MemoryScope::kCluster};
    if (arrival.releases()) warp.order.share_fences(lanes);
    for_each_round(warp, group, lanes, [&](Released& round, std::uint32_t some) {
      warp.order.release(round, some, arrival, MemoryScope::kCluster);
    });
  }
}

void barrier_woken(TrackedWarp& warp, const Operation& operation) {
  const Opcode opcode = operation.opcode;
  const auto lanes = static_cast<std::uint32_t>(operation.lanes);
  if (!waits_for_others(opcode)) return;
  warp.note_sync(is_warp_sync(opcode) ? SyncKind::kWarp : SyncKind::kBarrier, lanes);
  if (is_warp_sync(opcode)) return meet_in_warp(warp, operation);
  if (is_cluster(opcode)) return pass_cluster_barrier(warp, opcode == Opcode::kGroupSync, lanes);
  // The round has given its waiters their order, unless the hardware has woken them before it was complete.
  std::vector<TrackedBarrier>& barriers = warp.block->barriers;
  if (index(operation.id) < barriers.size()) barriers[index(operation.id)].open.waiters &= ~bit(warp.order.number());
}

}  // namespace cbar
