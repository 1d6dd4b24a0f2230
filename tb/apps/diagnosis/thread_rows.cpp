#include "tb/apps/diagnosis/thread_rows.h"

#include <fmt/core.h>

#include <bit>
#include <list>

#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

// Stalls that one phrase describes.
struct Likeness {
  LaunchId launch{};
  std::string_view activity;
  std::string_view obstacle;
  std::uint32_t pc = 0;
  std::uint32_t site = 0;
  std::uint32_t lanes = 0;  // Zero for all that are live.

  auto key() const { return std::tie(launch, activity, obstacle, pc, site, lanes); }
  bool operator<(const Likeness& other) const { return key() < other.key(); }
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

// The ranks of each cluster that have the same warps in a row.
using Blocks = std::vector<std::pair<const ClusterRun*, RankMask>>;

struct BlockSet {
  std::string name;
  std::uint64_t count = 0;
};

// Blocks go by their own numbers if that is short, and otherwise by cluster and rank.
std::vector<BlockSet> name_blocks(const Blocks& blocks) {
  constexpr std::size_t kMostRanges = 3;
  const LaunchRun& launch = *blocks.front().first->launch;
  std::vector<Dim3> ids;
  NumberRanges columns;
  std::map<RankMask, std::pair<NumberRanges, std::uint64_t>> by_ranks;
  for (const auto& [cluster, ranks] : blocks) {
    for (const unsigned rank : Members(ranks))
      extend(columns, ids.emplace_back(cluster->blocks[rank].environment.id).x);
    extend(by_ranks[ranks].first, cluster->number);
    by_ranks[ranks].second += std::popcount(ranks);
  }
  if (ids.size() == 1) return {{"block " + position(ids.front()), 1}};
  const bool is_row = launch.request.grid.volume() == launch.request.grid.x;
  if (is_row && columns.size() <= kMostRanges) return {{numbered("block", columns), ids.size()}};

  std::vector<BlockSet> sets;
  for (const auto& [ranks, clusters] : by_ranks) {
    const bool whole = ranks == low_bits(launch.plan.cluster_blocks);
    sets.push_back({name_clusters(launch, clusters.first) + (whole ? "" : ", " + numbered("rank", ranges_of(ranks))),
                    clusters.second});
  }
  return sets;
}

std::string describe(const Likeness& likeness, const LaunchRun& launch) {
  if (likeness.activity == Stall::kExited) return std::string(likeness.activity);
  const std::string place = full_location(place_from(launch.request.program, likeness.pc, likeness.site));
  if (!likeness.obstacle.empty()) return fmt::format("{} {}, {}", likeness.activity, likeness.obstacle, place);
  return fmt::format("{}{} {}", likeness.activity, likeness.activity.ends_with(" at") ? "" : " at", place);
}

void add_rows(const Likeness& likeness, const Population& population, const LaunchRun& home,
              std::list<ThreadRow>& rows) {
  std::map<WarpMask, Blocks> by_warps;
  for (const auto& [number, entry] : population) {
    for (unsigned rank = 0; rank < kMaxRanks; ++rank) {
      if (entry.warps[rank] == 0) continue;
      Blocks& blocks = by_warps[entry.warps[rank]];
      if (blocks.empty() || blocks.back().first != entry.cluster) blocks.emplace_back(entry.cluster, 0);
      blocks.back().second |= bit(rank);
    }
  }
  const LaunchRun& launch = *population.begin()->second.cluster->launch;
  const std::string lanes = likeness.lanes == 0 ? "" : ", " + numbered("lane", ranges_of(likeness.lanes));
  for (const auto& [warps, blocks] : by_warps) {
    for (const BlockSet& set : name_blocks(blocks)) {
      rows.push_back(
          {fmt::format("{}{}, {}{}", kernel_prefix(launch, home), set.name, numbered("warp", ranges_of(warps)), lanes),
           describe(likeness, launch), set.count * std::popcount(warps)});
    }
  }
}

}  // namespace

std::vector<ThreadRow> fold_stalls(const std::vector<const Stall*>& stalls, const LaunchRun& home, bool waiters) {
  std::map<Likeness, Population> populations;
  for (const Stall* stall : stalls) {
    const BlockRun& block = *stall->warp->block;
    const Likeness likeness{block.cluster->launch->id,
                            stall->activity,
                            stall->obstacle != nullptr && !waiters ? std::string_view(stall->obstacle->name) : "",
                            stall->pc,
                            stall->site,
                            stall->lanes == stall->warp->threads.live_lanes() ? 0 : stall->lanes};
    ClusterWarps& entry = populations[likeness][block.cluster->number];
    entry.cluster = block.cluster;
    entry.warps[block.environment.rank] |= bit(stall->warp->number);
  }
  std::list<ThreadRow> rows;
  for (const auto& [likeness, population] : populations) add_rows(likeness, population, home, rows);
  // The exception tells more than the crowd.
  rows.sort([](auto& a, auto& b) { return a.warps < b.warps; });
  return {rows.begin(), rows.end()};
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
