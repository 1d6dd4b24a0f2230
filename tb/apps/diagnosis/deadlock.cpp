#include "tb/apps/diagnosis/deadlock.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "tb/apps/diagnosis/last_operations.h"
#include "tb/apps/diagnosis/thread_rows.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

using Kind = Obstacle::Kind;

// Together these keep a report to about 40 lines.
constexpr std::size_t kMostLines = 23;  // After which no further paragraph begins.
constexpr std::size_t kMostRows = 3;
constexpr std::size_t kMostCycleSteps = 4;

// For the effects of an operation to show.
constexpr Cycle kCyclesToSettle = 50;

// How likely an obstacle is to be the cause of the others.
enum class Blame : std::uint8_t { kVictim, kUnserved, kPartlyServed, kWrongAmount, kInCycle, kCause };

// By Obstacle::Kind.
constexpr std::array kHelp = {
    "every live lane of a warp has to reach the barrier before the warp counts as arrived",
    "every live lane of the mask has to reach the same instruction, with the same qualifiers and the same mask",
    "every warp that the barrier counts has to reach it; one that exits does not make up a stated count",
    "every live thread of a group has to call cbar_group_sync() equally often",
    "every live thread of the cluster has to arrive; look for a branch or loop that only some of them take",
    "every thread of the grid has to call grid.sync() equally often",
    "registers come only from setmaxnreg.dec in the same block; check the counts against the launch bounds",
    "check the count of mbarrier.init, the bytes of expect_tx, and the parity that the wait asks for",
    "every thread of a tile has to sync equally often",
    "find the thread that should write the flag",
    "find the thread that should write the flag; if its block is not resident, launch fewer, with --cooperative",
    "the loop waits for a status that the cluster barrier will not reach",
    "find the thread whose vote should end the loop",
    "the loop's condition depends on nothing that another thread or the time can change",
    "if the loop is only long, raise --poll-limit",
};
static_assert(kHelp.size() == index(Kind::kSpin) + 1);

constexpr const char* kContendedHelp =
    "find the thread that should release it; if the pollers only keep each other out, --schedule random gets further";

const LaunchRun& launch_behind(const Obstacle& obstacle) { return *obstacle.block->cluster->launch; }

// One obstacle needs a warp that is stalled at the next.
struct WaitStep {
  const Obstacle* obstacle;
  const Stall* needed;
};

// Obstacles of different warps, blocks or clusters that are in the same state.
struct Paragraph {
  const Obstacle* first = nullptr;
  std::string state;
  std::size_t copies = 0;
  std::vector<const Stall*> waiting;
  std::set<const Stall*> missing;
  bool is_root = false;  // It waits for no warp that is stuck elsewhere, or is part of a cycle that the rules force.
  Blame blame{};
};

class DeadlockReport {
 public:
  explicit DeadlockReport(const Gpu& gpu) : gpu_(gpu), graph_(gpu) {
    // A cycle that the rules force is worth more than one through an mbarrier or a flag.
    for (const bool forced : {true, false}) {
      std::set<const Obstacle*> visited;
      for (const Obstacle* obstacle : graph_.obstacles()) {
        if (cycle_.empty()) find_cycle(*obstacle, forced, visited);
      }
    }
    gather_paragraphs();
  }

  const std::list<Paragraph>& paragraphs() const { return paragraphs_; }

  std::vector<std::string> lines() const {
    std::vector<std::string> lines;
    std::size_t shown = 0;
    for (const Paragraph& paragraph : paragraphs_) {
      if (lines.size() >= kMostLines - cycle_lines()) break;
      write(paragraph, lines);
      if (shown++ == 0) write_last_operations(*paragraph.first, lines);
    }
    if (shown < paragraphs_.size()) lines.push_back(fmt::format("... and {} more", paragraphs_.size() - shown));
    if (!cycle_.empty()) write_cycle(lines);
    return lines;
  }

 private:
  // A search in depth with a stack of its own, because a chain of waits may be as long as the device is large.
  void find_cycle(const Obstacle& start, bool forced, std::set<const Obstacle*>& visited) {
    std::vector<WaitStep> path;
    std::vector<std::vector<const Stall*>> untried;
    const auto enter = [&](const Obstacle& obstacle) {
      if ((forced && !obstacle.has_fixed_members()) || !visited.insert(&obstacle).second) return;
      path.push_back({&obstacle, nullptr});
      std::vector<const Stall*> missing = graph_.progress(obstacle).missing;
      std::erase_if(missing, [&](const Stall* stall) { return !may_cause(*stall, obstacle); });
      untried.emplace_back(missing.rbegin(), missing.rend());
    };
    for (enter(start); !path.empty();) {
      if (untried.back().empty()) {
        path.pop_back();
        untried.pop_back();
        continue;
      }
      const Stall* needed = path.back().needed = untried.back().back();
      untried.back().pop_back();
      const auto again =
          std::find_if(path.begin(), path.end(), [&](auto& step) { return step.obstacle == needed->obstacle; });
      if (again != path.end()) return cycle_.assign(again, path.end());
      enter(*needed->obstacle);
    }
  }

  // Two pollers say nothing about each other: either might be waiting for a third.
  static bool may_cause(const Stall& stall, const Obstacle& obstacle) {
    return stall.obstacle != nullptr && stall.obstacle != &obstacle &&
           (obstacle.has_fixed_members() || stall.obstacle->has_fixed_members());
  }

  // An mbarrier that has had nothing in this phase is likely to wait for a warp that is itself stuck.
  static Blame blame_mbarrier(const Obstacle& obstacle) {
    const MbarrierWord word = read_mbarrier(*obstacle.block, obstacle.id).value_or(MbarrierWord{});
    const bool has_had_bytes = obstacle.block->log.mbarrier(obstacle.id).phase.bytes_landed != 0;
    if (word.tx < 0 || (word.tx > 0 && has_had_bytes)) return Blame::kWrongAmount;
    return word.pending != 0 && word.pending < word.expected ? Blame::kPartlyServed : Blame::kUnserved;
  }

  Blame blame(const Obstacle& obstacle, const ObstacleProgress& progress) const {
    const auto is_stalled = [](const Stall* stall) { return stall->obstacle != nullptr; };
    const bool waits_for_others = std::any_of(progress.missing.begin(), progress.missing.end(), is_stalled);
    if (obstacle.kind == Kind::kBarrierLoop) return Blame::kVictim;
    if (obstacle.kind == Kind::kMbarrier) return blame_mbarrier(obstacle);
    if (obstacle.kind == Kind::kRegisterPool) return Blame::kWrongAmount;
    if (!obstacle.has_fixed_members()) return obstacle.kind >= Kind::kLoop ? Blame::kCause : Blame::kUnserved;
    if (!waits_for_others) return Blame::kCause;
    const auto passes_here = [&](const WaitStep& step) { return step.obstacle == &obstacle; };
    const auto is_forced = [](const WaitStep& step) { return step.obstacle->has_fixed_members(); };
    const bool forced = std::all_of(cycle_.begin(), cycle_.end(), is_forced);
    return forced && std::any_of(cycle_.begin(), cycle_.end(), passes_here) ? Blame::kInCycle : Blame::kVictim;
  }

  void gather_paragraphs() {
    std::map<std::tuple<LaunchId, std::string, std::string, std::uint32_t>, Paragraph*> alike;
    for (const Obstacle* obstacle : graph_.obstacles()) {
      const ObstacleProgress progress = graph_.progress(*obstacle);
      Paragraph*& known =
          alike[{launch_behind(*obstacle).id, obstacle->name, progress.state, obstacle->waiters.front()->site}];
      if (known == nullptr) known = &paragraphs_.emplace_back(Paragraph{obstacle, progress.state});
      Paragraph& paragraph = *known;
      ++paragraph.copies;
      paragraph.waiting.insert(paragraph.waiting.end(), obstacle->waiters.begin(), obstacle->waiters.end());
      paragraph.missing.insert(progress.missing.begin(), progress.missing.end());
      paragraph.blame = std::max(paragraph.blame, blame(*obstacle, progress));
    }
    for (Paragraph& paragraph : paragraphs_) {
      const Obstacle& obstacle = *paragraph.first;
      paragraph.is_root =
          obstacle.kind == Kind::kMbarrier ? !graph_.awaits_stuck_warp(obstacle) : paragraph.blame != Blame::kVictim;
    }
    paragraphs_.sort([](const Paragraph& a, const Paragraph& b) {
      return std::tuple(a.is_root, a.blame, b.waiting.size()) > std::tuple(b.is_root, b.blame, a.waiting.size());
    });
  }

  std::vector<ThreadRow> missing_rows(const Paragraph& paragraph) const {
    const Obstacle& obstacle = *paragraph.first;
    const LaunchRun& home = launch_behind(obstacle);
    std::set<const Stall*> missing = paragraph.missing;
    for (const Stall* waiter : paragraph.waiting) missing.erase(waiter);

    std::vector<ThreadRow> rows;
    for (std::uint32_t id = 0; id < gpu_.launch_count(); ++id) {
      const LaunchRun& launch = gpu_.launch(LaunchId{id});
      if (obstacle.kind != Kind::kGlobalFlag && (obstacle.kind != Kind::kGrid || &launch != &home)) continue;
      for (ThreadRow& row : absent_clusters(gpu_, launch, home)) rows.push_back(std::move(row));
    }
    for (ThreadRow& row : fold_stalls({missing.begin(), missing.end()}, home)) rows.push_back(std::move(row));
    return rows;
  }

  static void write_rows(std::string_view label, const std::vector<ThreadRow>& rows, std::size_t width,
                         std::vector<std::string>& lines) {
    const std::size_t shown = rows.size() <= kMostRows + 1 ? rows.size() : kMostRows;
    std::uint64_t others = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i < shown)
        lines.push_back(fmt::format("  {:<8} {:<{}}  {}", i == 0 ? label : "", rows[i].who, width, rows[i].what));
      if (i >= shown) others += rows[i].warps;
    }
    if (shown < rows.size()) lines.push_back(fmt::format("  {:<8} ... and {}", "", counted(others, "more warp")));
  }

  void write(const Paragraph& paragraph, std::vector<std::string>& lines) const {
    const Obstacle& obstacle = *paragraph.first;
    const std::vector<ThreadRow> waiting = fold_stalls(paragraph.waiting, launch_behind(obstacle), true);
    const std::vector<ThreadRow> missing = missing_rows(paragraph);
    std::size_t width = 0;
    for (const auto* rows : {&waiting, &missing}) {
      for (std::size_t i = 0; i < rows->size() && i <= kMostRows; ++i) width = std::max(width, (*rows)[i].who.size());
    }
    const std::string kernel = gpu_.launch_count() == 1 ? "" : " of " + launch_name(launch_behind(obstacle));
    const std::string copies = paragraph.copies == 1 ? "" : fmt::format(" ({} alike)", with_commas(paragraph.copies));
    lines.push_back(fmt::format("{}{}{}: {}", obstacle.name, kernel, copies, paragraph.state));
    write_rows("waiting", waiting, width, lines);
    write_rows(obstacle.has_fixed_members() ? "missing" : "others", missing, width, lines);
  }

  std::size_t cycle_lines() const { return std::min(cycle_.size(), kMostCycleSteps); }

  void write_cycle(std::vector<std::string>& lines) const {
    lines.emplace_back("cycle of waits:");
    for (std::size_t i = 0; i < cycle_lines(); ++i) {
      const auto [obstacle, needed] = cycle_[i];
      lines.push_back(fmt::format(
          "  {} {} {}, which is {} {}", obstacle->name, obstacle->has_fixed_members() ? "needs" : "may need",
          fold_stalls({needed}, launch_behind(*obstacle)).front().who, needed->activity, needed->obstacle->name));
    }
    if (cycle_.size() > cycle_lines()) lines.push_back(fmt::format("  ... and {} more", cycle_.size() - cycle_lines()));
  }

  const Gpu& gpu_;
  StallGraph graph_;
  std::vector<WaitStep> cycle_;
  std::list<Paragraph> paragraphs_;
};

ThreadLocation location_of(const Stall& stall) {
  const BlockRun& block = *stall.warp->block;
  const LaunchRun& launch = *block.cluster->launch;
  return {launch_name(launch),  block.cluster->position,
          block.environment.id, block.environment.rank,
          index(block.sm),      stall.warp->number,
          stall.lanes,          place_from(launch.request.program, stall.pc, stall.site)};
}

}  // namespace

void explain_deadlock(const Gpu& gpu, const GpuFault& fault, Diagnostic& diagnostic) {
  const bool certain = !fault.presumed;
  diagnostic.certain = certain;
  diagnostic.notes.push_back(
      fmt::format("the deadlock is {}: {}", certain ? "certain" : "presumed", diagnostic.message));
  if (const Cycle settled = fault.quiet_since + kCyclesToSettle; fault.quiet_since != 0 && settled < fault.cycle) {
    diagnostic.notes.push_back(
        fmt::format("no thread has exited or come to a barrier since cycle {}; --vcd-to {} ends the waves there",
                    fault.quiet_since, settled));
  }
  const DeadlockReport report(gpu);
  if (report.paragraphs().empty()) return;
  const Paragraph& root = report.paragraphs().front();
  diagnostic.message = fmt::format("{} is stuck: {}", root.first->name, root.state);
  diagnostic.place = location_of(*root.waiting.front());
  diagnostic.help = root.first->contended ? kContendedHelp : kHelp[index(root.first->kind)];
  diagnostic.details = report.lines();
}

}  // namespace cbar
