#include "tb/apps/report/fault_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sc_models/ports/names.h"
#include "tb/apps/diagnosis/thread_rows.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

using Kind = Obstacle::Kind;

// Together these keep the view to one screen.
constexpr std::size_t kMostTexts = 2;
constexpr std::size_t kMostWarps = 3;

// Further apart than this, the last arrival and the report of the deadlock would make single cycles too narrow to see.
constexpr Cycle kWidestView = 150;

std::string slot_path(SmId sm, SlotId slot) { return fmt::format("sm{}.slot{}.", index(sm), index(slot)); }

void pin_warp(Waves& waves, const std::string& group, const std::string& label, const std::string& slot,
              unsigned warp) {
  const std::string name = "warp" + std::to_string(warp);
  waves.pin(group, label, slot + name);
  waves.pin(group, "line", slot + "lines." + name);
}

class DeadlockView {
 public:
  DeadlockView(Waves& waves, const Gpu& gpu) : waves_(waves), gpu_(gpu), graph_(gpu) {}

  // The report has chosen the obstacle, and names the first lanes that wait for it.
  void show(const ThreadLocation& first, Cycle reported) {
    const auto is_root = [&](const Obstacle* obstacle) {
      const Stall& stall = *obstacle->waiters.front();
      const BlockRun& block = *stall.warp->block;
      return std::tuple(index(block.sm), position(block.environment.id), stall.warp->number, stall.lanes) ==
                 std::tuple(first.sm, position(first.block), first.warp, first.lanes) &&
             launch_name(*block.cluster->launch) == first.kernel;
    };
    const auto found = std::find_if(graph_.obstacles().begin(), graph_.obstacles().end(), is_root);
    if (found == graph_.obstacles().end()) return;
    const Obstacle& root = **found;
    const std::vector<const Stall*> missing = graph_.progress(root).missing;
    pin_obstacle("stuck: ", root);
    pin_stalls("waiting", root.waiters, root);
    pin_stalls(root.has_fixed_members() ? "missing" : "others", missing, root);
    const auto is_stalled = [&](const Stall* stall) { return stall->obstacle != nullptr && stall->obstacle != &root; };
    if (const auto next = std::find_if(missing.begin(), missing.end(), is_stalled); next != missing.end()) {
      pin_obstacle("also: ", *(*next)->obstacle);
    }

    const Cycle arrival = last_arrival(root);
    if (arrival == 0) return;
    waves_.add_marker(arrival, "last arrival");
    waves_.open_on(arrival, reported - arrival <= kWidestView ? reported : arrival + kWidestView / 3);
  }

 private:
  void pin_obstacle(const std::string& title, const Obstacle& obstacle) {
    const std::string group = title + obstacle.name;
    const BlockRun& block = *obstacle.block;
    const std::string slot = slot_path(block.sm, block.slot);
    const auto pin_all = [&](const std::string& scope, std::initializer_list<const char*> names) {
      for (const char* name : names) waves_.pin(group, name, scope + name);
    };
    if (obstacle.kind == Kind::kNamed) {
      pin_all(fmt::format("{}named_barriers.id{}.", slot, obstacle.id), {"arrivals", "target", "waiters"});
    } else if (obstacle.kind == Kind::kMbarrier) {
      pin_all(fmt::format("{}mbarriers.at{}.", slot, obstacle.id),
              {"phase", "pending", "expected", "bytes_owed", "bytes_early"});
    } else if (obstacle.kind == Kind::kGather || obstacle.kind == Kind::kWarpSync) {
      pin_all(fmt::format("sm{}.issue.", index(block.sm)), {"opcode", "warp", "lanes", "mask"});
    } else if (obstacle.kind == Kind::kCluster || obstacle.kind == Kind::kGroup || obstacle.kind == Kind::kStatus) {
      const unsigned interconnect = index(block.sm) / hardware_sizes(gpu_.config()).links;
      const std::string entry = fmt::format("interconnect{}.cluster{}.", interconnect, index(block.cluster->id));
      if (obstacle.kind == Kind::kGroup) return pin_all(entry, {"group_arrived", "group_size", "exited"});
      waves_.pin(group, "arrived ranks", entry + "arrived");
      waves_.pin(group, "missing ranks", entry + "missing");
      pin_all(entry, {"groups", "phase"});
    }
  }

  // The report's own rows, and then some of the warps: first one for each instruction.
  void pin_stalls(const std::string& group, std::vector<const Stall*> stalls, const Obstacle& root) {
    const LaunchRun& home = *root.block->cluster->launch;
    std::vector<ThreadRow> rows = fold_stalls(stalls, home);
    if (stalls != root.waiters && (root.kind == Kind::kGrid || root.kind == Kind::kGlobalFlag)) {
      const std::vector<ThreadRow> absent = absent_clusters(gpu_, home, home);
      rows.insert(rows.begin(), absent.begin(), absent.end());
    }
    for (std::size_t row = 0; row < std::min(rows.size(), kMostTexts); ++row) {
      const std::string more = row + 1 == kMostTexts && rows.size() > kMostTexts ? "; and more" : "";
      waves_.pin_text(group, "in the end", rows[row].who + ": " + rows[row].what + more);
    }

    std::erase_if(stalls, [](const Stall* stall) { return !stall->warp->block->cluster->resident(); });
    std::set<std::pair<std::uint32_t, std::uint32_t>> sites;
    std::vector<const Stall*> chosen;
    std::copy_if(stalls.begin(), stalls.end(), std::back_inserter(chosen), [&](const Stall* stall) {
      return sites.insert({stall->pc, stall->site}).second;
    });
    chosen.insert(chosen.end(), stalls.begin(), stalls.end());
    std::set<const WarpRun*> shown;
    for (const Stall* stall : chosen) {
      if (shown.size() < kMostWarps && shown.insert(stall->warp).second) pin_stall(group, *stall);
    }
  }

  // A warp that polls memory is at no barrier operation, so only now is its line known.
  void pin_stall(const std::string& group, const Stall& stall) {
    const BlockRun& block = *stall.warp->block;
    const unsigned warp = stall.warp->number;
    if (!stall.has_exited() && stall.warp->requests.empty()) {
      const SourceLocation source = place_from(block.cluster->launch->request.program, stall.pc, stall.site);
      waves_.label_warp(block.sm, block.slot, warp, source.ptx_line, cuda_line(source).line);
    }
    const std::string label = fmt::format("block {} warp {}", position(block.environment.id), warp);
    pin_warp(waves_, group, label, slot_path(block.sm, block.slot), warp);
  }

  // Zero if there has been none.
  Cycle last_arrival(const Obstacle& obstacle) const {
    Cycle last = 0;
    for (const Stall* waiter : obstacle.waiters) {
      for (const BarrierRequest& request : waiter->warp->requests) {
        if (!is_poll(request.operation.opcode)) last = std::max(last, request.since);
      }
    }
    return last;
  }

  Waves& waves_;
  const Gpu& gpu_;
  StallGraph graph_;
};

void open_on_fault(Waves& waves, const Gpu& gpu, const Diagnostic& fault) {
  const std::string where = fault.place ? ", at " + full_location(fault.place->source) : "";
  waves.mark(fault.cycle, fault.kind, fault.message + where);
  if (!fault.place || gpu.faults().empty()) return;
  if (fault.kind == name(FaultKind::kDeadlock)) return DeadlockView(waves, gpu).show(*fault.place, fault.cycle);
  const GpuFault& first = gpu.faults().front();
  const std::string label = fmt::format("block {} warp {}", position(first.block), first.warp);
  pin_warp(waves, fault.kind, label, slot_path(first.sm, first.slot), first.warp);
}

}  // namespace

void mark_faults(Waves& waves, const Gpu& gpu, const std::vector<Diagnostic>& faults) {
  for (const Diagnostic& fault : faults) {
    if (&fault == &faults.front()) open_on_fault(waves, gpu, fault);
    if (fault.earlier) waves.add_marker(fault.earlier->cycle, fault.kind + ": earlier, " + fault.earlier->what);
    if (&fault != &faults.front()) waves.add_marker(fault.cycle, fault.kind);
  }
}

}  // namespace cbar
