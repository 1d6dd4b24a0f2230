#include "tb/apps/report/wait_profile.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "tb/apps/diagnosis/wording.h"

namespace cbar {

void WaitProfile::block_placed(const BlockRun& block, Cycle now) {
  const ClusterRun& cluster = *block.cluster;
  const KernelProgram& program = cluster.launch->request.program;
  KernelTallies& kernel = kernels_.try_emplace(&program.code(), KernelTallies{program}).first->second;
  kernel.by_pc.resize(program.size());

  std::vector<BlockNotes>& blocks = clusters_[{cluster.launch->id, cluster.number}];
  blocks.resize(cluster.launch->plan.cluster_blocks);
  BlockNotes& own = blocks[block.environment.rank];
  own.kernel = &kernel;
  own.placed = true;
  own.counted.fill(now);
  slots_.resize(std::max<std::size_t>(slots_.size(), (index(block.sm) + 1) * kMaxSlots));
  slots_[index(block.sm) * kMaxSlots + index(block.slot)] = &own;
}

void WaitProfile::block_left(const BlockRun& block, bool preempted, Cycle now) {
  notes(block).placed = false;
  if (preempted) {
    for (const WarpRun& warp : block.warps) {
      for (const BarrierRequest& request : warp.requests) {
        if (waits_for_others(request.operation.opcode)) count_wait(warp, request, kNobody, now);
      }
    }
    return;
  }
  const auto cluster = clusters_.find({block.cluster->launch->id, block.cluster->number});
  const auto is_placed = [](const BlockNotes& other) { return other.placed; };
  if (std::none_of(cluster->second.begin(), cluster->second.end(), is_placed)) clusters_.erase(cluster);
}

WaitProfile::BlockNotes& WaitProfile::group_leader(const BlockRun& block) {
  const std::uint32_t rank = block.environment.rank;
  return peer(block, rank - rank % block.cluster->launch->request.group);
}

void WaitProfile::operation_issued(const WarpRun& warp, const Operation& operation, Cycle /*now*/) {
  const BlockRun& block = *warp.block;
  const Opcode opcode = operation.opcode;
  const auto member = static_cast<Member>(block.environment.rank * kBlockWarps + warp.number);
  if (is_named(opcode)) {
    notes(block).named[index(operation.id) % kNamedBarriers] = warp.number;
  } else if (opcode == Opcode::kClusterArrive) {
    note_cluster_arrival(warp, operation, member);
  } else if (opcode == Opcode::kGroupSync) {
    group_leader(block).group = member;
  } else if (opcode == Opcode::kExit) {
    // An exit may be what the others wait for.
    notes(block).named.fill(warp.number);
    peer(block, 0).cluster[~notes(block).odd_rounds >> warp.number & 1] = member;
    group_leader(block).group = member;
  } else if (may_lack_lanes(opcode) && index(operation.rank) < block.cluster->blocks.size()) {
    // Once copies have a part in an mbarrier, no warp can be named.
    Member& last = peer(block, index(operation.rank)).mbarriers[operation.address];
    last = last == kNobody || operation.value != 0 || !is_arrival(opcode) ? kNobody : member;
  }
}

void WaitProfile::note_cluster_arrival(const WarpRun& warp, const Operation& operation, Member member) {
  BlockNotes& own = notes(*warp.block);
  std::uint32_t& arriving = own.arriving[warp.number];
  arriving |= operation.lanes;
  if (!is_subset(warp.threads.live_lanes(), arriving)) return;
  arriving = 0;
  own.odd_rounds ^= bit(warp.number);
  peer(*warp.block, 0).cluster[own.odd_rounds >> warp.number & 1] = member;
}

WaitProfile::Member WaitProfile::awaited(const WarpRun& warp, const Operation& operation) {
  const BlockRun& block = *warp.block;
  const BlockNotes& own = notes(block);
  if (is_named(operation.opcode)) return own.named[index(operation.id) % kNamedBarriers];
  if (operation.opcode == Opcode::kClusterWait) return peer(block, 0).cluster[own.odd_rounds >> warp.number & 1];
  if (operation.opcode == Opcode::kGroupSync) return group_leader(block).group;
  if (is_warp_sync(operation.opcode)) return kNobody;
  const auto last = own.mbarriers.find(operation.address);
  return last == own.mbarriers.end() ? kNobody : last->second;
}

void WaitProfile::lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) {
  const Operation& operation = request.operation;
  if (!waits_for_others(operation.opcode)) return;
  const bool in_vain = is_mbarrier(operation.opcode) && result == 0;
  ++count_wait(warp, request, in_vain ? kNobody : awaited(warp, operation), now).waits;
}

WaitProfile::Tally& WaitProfile::count_wait(const WarpRun& warp, const BarrierRequest& request, Member cause,
                                            Cycle now) {
  BlockNotes& own = notes(*warp.block);
  Tally& tally = own.kernel->by_pc[request.operation.tag][sites_.find(warp, request.operation)];
  const Cycle since = std::max(request.since, std::exchange(own.counted[warp.number], now));
  const Cycle cycles = now - std::min(now, since);
  tally.opcode = request.operation.opcode;
  tally.cycles += cycles;
  tally.longest = std::max(tally.longest, cycles);
  tally.caused[cause] += cycles;
  return tally;
}

void WaitProfile::Tally::add(const Tally& other) {
  waits += other.waits;
  cycles += other.cycles;
  longest = std::max(longest, other.longest);
  std::transform(caused.begin(), caused.end(), other.caused.begin(), caused.begin(), std::plus());
}

std::optional<LastArrival> WaitProfile::usually_last(const Tally& tally, bool spans_blocks) {
  std::array<Cycle, kMaxRanks> by_rank{};
  for (unsigned member = 0; member < kNobody; ++member) by_rank[member / kBlockWarps] += tally.caused[member];
  const Cycle known = std::accumulate(by_rank.begin(), by_rank.end(), Cycle{0});
  if (known == 0) return std::nullopt;

  const auto rank = static_cast<std::uint32_t>(std::max_element(by_rank.begin(), by_rank.end()) - by_rank.begin());
  const auto* warps = &tally.caused[rank * kBlockWarps];
  const auto warp = static_cast<std::uint32_t>(std::max_element(warps, warps + kBlockWarps) - warps);
  const auto share = [&](Cycle cycles) { return static_cast<double>(cycles) / static_cast<double>(known); };
  if (!spans_blocks) return LastArrival{std::nullopt, warp, share(warps[warp])};
  if (2 * warps[warp] > known) return LastArrival{rank, warp, share(warps[warp])};
  return LastArrival{rank, std::nullopt, share(by_rank[rank])};
}

std::vector<BarrierSite> WaitProfile::sites() const {
  // An unrolled loop has many instructions for one line.
  struct Line {
    SourceLocation source;
    Tally tally;
  };
  std::map<std::tuple<std::string, std::string, std::string, Opcode>, Line> lines;
  for (const auto& [code, kernel] : kernels_) {
    for (std::uint32_t pc = 0; pc < kernel.by_pc.size(); ++pc) {
      for (const auto& [site, tally] : kernel.by_pc[pc]) {
        const SourceLocation source = place_from(kernel.program, pc, site);
        const std::tuple key(kernel.program.kernel().plain_name, source.ptx_file, nested_location(source),
                             tally.opcode);
        lines.try_emplace(key, Line{source}).first->second.tally.add(tally);
      }
    }
  }

  std::vector<BarrierSite> sites;
  for (const auto& [key, line] : lines) {
    const Opcode opcode = std::get<Opcode>(key);
    sites.push_back({std::get<0>(key), line.source, opcode, line.tally.waits, line.tally.cycles, line.tally.longest,
                     usually_last(line.tally, !is_named(opcode))});
  }
  std::stable_sort(sites.begin(), sites.end(), [](auto& a, auto& b) { return a.cycles > b.cycles; });
  return sites;
}

}  // namespace cbar
