#include "tb/diagnosis/thread_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tb/diagnosis/wording.h"

namespace cbar {
namespace {

// Stalls that one phrase describes.
struct Likeness {
  LaunchId launch{};
  std::string_view activity;
  std::string_view obstacle;
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;  // Zero for all that are live.

  auto operator<=>(const Likeness&) const = default;
};

// For each cluster by number, the warps of each rank.
struct ClusterWarps {
  const ClusterRun* cluster = nullptr;
  std::array<WarpMask, kMaxRanks> warps{};
};
using Population = std::map<std::uint64_t, ClusterWarps>;

std::string kernel_prefix(const LaunchRun& launch, const LaunchRun& home) {
  return &launch == &home ? "" : launch_name(launch) + ", ";
}

std::string name_clusters(const LaunchRun& launch, const NumberRanges& clusters) {
  return numbered(launch.plan.cluster_blocks == 1 ? "block" : "cluster", clusters);
}

std::string name_blocks(const std::vector<const ClusterRun*>& clusters, RankMask ranks) {
  const ClusterRun& first = *clusters.front();
  const LaunchRun& launch = *first.launch;
  const bool single = clusters.size() == 1;
  if (single && std::has_single_bit(ranks)) return "block " + position(first.blocks[lowest_bit(ranks)].environment.id);

  NumberRanges numbers;
  if (single && launch.request.grid.volume() == launch.request.grid.x) {
    for (const unsigned rank : Members(ranks)) extend(numbers, first.blocks[rank].environment.id.x);
    return numbered("block", numbers);
  }
  for (const ClusterRun* cluster : clusters) extend(numbers, cluster->number);
  const bool whole = ranks == low_bits(launch.plan.cluster_blocks);
  return name_clusters(launch, numbers) + (whole ? "" : ", " + numbered("rank", ranges_of(ranks)));
}

// Ranks with the same warps share a row, and so do clusters with the same such ranks.
void add_rows(const Likeness& likeness, const Population& population, const LaunchRun& home,
              std::vector<ThreadRow>& rows) {
  std::map<std::pair<RankMask, WarpMask>, std::vector<const ClusterRun*>> alike;
  for (const auto& [number, entry] : population) {
    std::map<WarpMask, RankMask> ranks_by_warps;
    for (unsigned rank = 0; rank < kMaxRanks; ++rank) {
      if (entry.warps[rank] != 0) ranks_by_warps[entry.warps[rank]] |= bit(rank);
    }
    for (const auto& [warps, ranks] : ranks_by_warps) alike[{ranks, warps}].push_back(entry.cluster);
  }

  const LaunchRun& launch = *population.begin()->second.cluster->launch;
  std::string what(likeness.activity);
  if (!likeness.obstacle.empty()) what += fmt::format(" {}", likeness.obstacle);
  if (likeness.activity != Stall::kExited) what += ", " + full_place(launch.request.program.place(likeness.pc));
  for (const auto& [members, clusters] : alike) {
    const auto [ranks, warps] = members;
    std::string who = fmt::format("{}{}, {}", kernel_prefix(launch, home), name_blocks(clusters, ranks),
                                  numbered("warp", ranges_of(warps)));
    if (likeness.lanes != 0) who += ", " + numbered("lane", ranges_of(likeness.lanes));
    rows.push_back({who, what, clusters.size() * std::popcount(ranks) * std::popcount(warps)});
  }
}

}  // namespace

std::vector<ThreadRow> fold_stalls(const std::vector<const Stall*>& stalls, const LaunchRun& home) {
  std::map<Likeness, Population> populations;
  for (const Stall* stall : stalls) {
    const BlockRun& block = *stall->warp->block;
    const Likeness likeness{block.cluster->launch->id, stall->activity,
                            stall->obstacle != nullptr ? std::string_view(stall->obstacle->name) : "", stall->pc,
                            stall->lanes == stall->warp->threads.live_lanes() ? 0 : stall->lanes};
    ClusterWarps& entry = populations[likeness][block.cluster->number];
    entry.cluster = block.cluster;
    entry.warps[block.environment.rank] |= bit(stall->warp->number);
  }
  std::vector<ThreadRow> rows;
  for (const auto& [likeness, population] : populations) add_rows(likeness, population, home, rows);
  // The exception tells more than the crowd.
  std::stable_sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.warps < b.warps; });
  return rows;
}

std::vector<ThreadRow> absent_clusters(const Gpu& gpu, const LaunchRun& launch, const LaunchRun& home) {
  NumberRanges exited;
  std::uint64_t next = 0;
  for (const ClusterRun* cluster : gpu.clusters()) {
    if (cluster->launch != &launch) continue;
    if (cluster->number > next) exited.push_back({next, cluster->number - 1});
    next = cluster->number + 1;
  }
  if (launch.clusters_begun > next) exited.push_back({next, launch.clusters_begun - 1});

  std::vector<ThreadRow> rows;
  const auto add = [&](const NumberRanges& clusters, std::uint64_t count, std::string_view what) {
    if (count == 0 || clusters.empty()) return;
    rows.push_back({kernel_prefix(launch, home) + name_clusters(launch, clusters), std::string(what),
                    count * launch.plan.cluster_blocks * launch.plan.block.warps});
  };
  add({{launch.clusters_begun, launch.plan.clusters - 1}}, launch.plan.clusters - launch.clusters_begun,
      "not resident");
  add(exited, launch.statistics.clusters_finished, Stall::kExited);
  return rows;
}

}  // namespace cbar
