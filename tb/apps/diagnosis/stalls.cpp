#include "tb/apps/diagnosis/stalls.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

using Kind = Obstacle::Kind;

const LaunchRun& launch_of(const BlockRun& block) { return *block.cluster->launch; }
std::uint32_t group_of(const BlockRun& block) { return block.environment.rank / launch_of(block).request.group; }

// Without the function that declares the variable.
std::string shared_name(const BlockRun& block, std::uint32_t address) {
  const std::string name = launch_of(block).request.program.describe_shared(address);
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::uint32_t exited_lanes(const WarpRun& warp) {
  const std::uint64_t threads = launch_of(*warp.block).request.block.volume() - warp.number * kWarpLanes;
  return static_cast<std::uint32_t>(low_bits(threads)) & ~warp.threads.live_lanes();
}

std::string have_arrived(std::uint64_t arrived, std::uint64_t wanted, std::string_view noun) {
  return fmt::format("{} of {} {} arrived", with_commas(arrived), counted(wanted, noun), arrived == 1 ? "has" : "have");
}

bool takes_part(const BlockRun& block, const Obstacle& obstacle) {
  if (obstacle.kind == Kind::kNamed) return &block == obstacle.block;
  return obstacle.kind == Kind::kCluster || group_of(block) == obstacle.id;
}

bool has_arrived(const BlockState& state, std::uint32_t warp, const Obstacle& obstacle) {
  if (obstacle.kind == Kind::kNamed) return (state.named[obstacle.id].seen & bit(warp)) != 0;
  return obstacle.kind == Kind::kCluster ? state.warps[warp].arrived : state.warps[warp].group_wait;
}

}  // namespace

StallGraph::StallGraph(const Gpu& gpu) : gpu_(gpu), clusters_(gpu.clusters()) {
  list_flags();
  for (const ClusterRun* cluster : clusters_) {
    for (const BlockRun& block : cluster->blocks) {
      BlockStalls& entry = blocks_[&block];
      entry.state = gpu.barrier_state(block);
      entry.state.warps.resize(block.warps.size());
      for (const WarpRun& warp : block.warps) add_warp(warp, entry);
      for (const Stall& stall : entry.stalls) {
        if (stall.obstacle != nullptr) stall.obstacle->waiters.push_back(&stall);
      }
    }
  }
  std::erase_if(order_, [](const Obstacle* obstacle) { return obstacle->waiters.empty(); });
}

StallGraph::Key StallGraph::flag_key(const WarpRun& warp, const PolledObject& object) {
  if (object.kind == PolledObject::Kind::kGlobal) return {Kind::kGlobalFlag, &launch_of(*warp.block), object.pc};
  return {Kind::kSharedFlag, &warp.block->cluster->blocks[object.rank], object.pc};
}

void StallGraph::list_flags() {
  for (const ClusterRun* cluster : clusters_) {
    for (const BlockRun& block : cluster->blocks) {
      for (const WarpRun& warp : block.warps) {
        if (!warp.polling) continue;
        for (const PolledObject& object : warp.polling->polled) flags_[flag_key(warp, object)].insert(object.address);
      }
    }
  }
}

void StallGraph::add_warp(const WarpRun& warp, BlockStalls& block) {
  if (warp.threads.finished()) {
    block.stalls.push_back({.warp = &warp, .activity = Stall::kExited});
    return;
  }
  if (exited_lanes(warp) != 0)
    block.stalls.push_back({.warp = &warp, .lanes = exited_lanes(warp), .activity = Stall::kExited});
  std::uint32_t rest = warp.threads.live_lanes();
  const KernelProgram& program = launch_of(*warp.block).request.program;
  const auto add_in = [&](const std::vector<std::uint32_t>& callers, std::uint32_t lanes, std::uint32_t pc,
                          Obstacle* obstacle, std::string_view activity) {
    lanes &= std::exchange(rest, rest & ~lanes);
    if (lanes == 0) return;
    const Stall stall{&warp, lanes, pc, own_site(program, pc, callers), obstacle, activity};
    const auto same = std::find_if(block.stalls.begin(), block.stalls.end(), [&](const Stall& other) {
      return std::tie(other.warp, other.pc, other.site, other.obstacle, other.activity) ==
             std::tie(stall.warp, stall.pc, stall.site, stall.obstacle, stall.activity);
    });
    if (same == block.stalls.end()) return block.stalls.push_back(stall);
    same->lanes |= lanes;
  };
  const auto add = [&](std::uint32_t lanes, std::uint32_t pc, Obstacle* obstacle, std::string_view activity) {
    add_in(warp.threads.callers(lanes, pc), lanes, pc, obstacle, activity);
  };
  const bool resident = warp.block->cluster->resident();
  if (warp.polling && resident) {
    // Lanes that also poll global memory are likely to be passing it on through shared memory.
    std::vector<PolledObject> objects = warp.polling->polled;
    std::stable_partition(objects.begin(), objects.end(),
                          [](const PolledObject& object) { return object.kind != PolledObject::Kind::kShared; });
    for (const PolledObject& object : objects) {
      if ((object.lanes & rest) == 0) continue;
      Obstacle& obstacle = polled(warp, object);
      obstacle.contended |= object.contended;
      add_in(object.callers, object.lanes, object.pc, &obstacle, "polling");
    }
  }
  if (warp.registers.lanes != 0 && resident) {
    Obstacle& pool = obstacle_at({Kind::kRegisterPool, warp.block, 0}, *warp.block, 0, "setmaxnreg.inc");
    add(warp.registers.lanes, warp.registers.pc, &pool, "blocked at");
  }
  const bool loops = warp.polling && warp.polling->polled.empty();
  for (const BarrierRequest& request : warp.requests) {
    const Operation& operation = request.operation;
    if (!resident || (loops && warp.polling->synchronizes)) break;
    const bool polls = is_mbarrier(operation.opcode) || is_query(operation.opcode);
    add(operation.lanes, operation.tag, blocking(warp, operation, block.state.warps[warp.number]),
        polls ? "polling" : "blocked at");
  }
  for (const LaneGroup& group : warp.threads.lane_groups()) {
    if (!resident) {
      add(group.lanes, group.pc, nullptr, "preempted, and not resident");
    } else if (loops || ((warp.threads.runnable() || warp.sleep.lanes != 0) && !warp.polling)) {
      const Key key = {!loops                       ? Kind::kSpin
                       : warp.polling->synchronizes ? Kind::kBarrierLoop
                                                    : Kind::kLoop,
                       warp.block, 0};
      add(group.lanes, group.pc, &obstacle_at(key, *warp.block, 0, "a loop"), "going round");
    } else {
      add(group.lanes, group.pc, nullptr,
          warp.products.awaited ? "waiting for its warpgroup at" : "waiting to reconverge");
    }
  }
}

Obstacle& StallGraph::obstacle_at(const Key& key, const BlockRun& block, std::uint64_t id, std::string name) {
  const auto [entry, added] = obstacles_.try_emplace(key, Obstacle{std::get<Kind>(key), &block, id, std::move(name)});
  if (added) order_.push_back(&entry->second);
  return entry->second;
}

Obstacle* StallGraph::blocking(const WarpRun& warp, const Operation& operation, const WarpState& state) {
  const BlockRun& block = *warp.block;
  const Opcode opcode = operation.opcode;
  const auto at = [&](Kind kind, const void* owner, std::uint64_t id, std::string name) {
    return &obstacle_at({kind, owner, id}, block, id, std::move(name));
  };
  const std::string barrier = barrier_name(opcode, operation.id);
  if (gathers_lanes(opcode) && (state.gather.lanes & operation.lanes) != 0) {
    return at(Kind::kGather, &warp, low_bits(kWarpLanes), "the lane gather for " + barrier);
  }
  if (is_warp_sync(opcode)) {
    const std::uint64_t kind_and_mask = std::uint64_t{index(operation.id)} << kWarpLanes | operation.mask;
    const std::string_view what = opcode == Opcode::kCollective ? "collective" : "sync";
    return at(Kind::kWarpSync, &warp, kind_and_mask,
              fmt::format("the warp {} with mask {:#010x}", what, operation.mask));
  }
  if (is_named(opcode)) return at(Kind::kNamed, &block, index(operation.id) % kNamedBarriers, barrier);
  if (opcode == Opcode::kGroupSync) return at(Kind::kGroup, block.cluster, group_of(block), barrier);
  if (opcode == Opcode::kClusterWait) return at(Kind::kCluster, block.cluster, 0, barrier);
  if (is_query(opcode)) return &polled(warp, {.kind = PolledObject::Kind::kClusterStatus});
  if (!is_poll(opcode)) return nullptr;
  return &polled(warp, {PolledObject::Kind::kMbarrier, block.environment.rank, operation.address});
}

// A few flags that one instruction polls are an obstacle each, and more are one together.
Obstacle& StallGraph::flag(const WarpRun& warp, const PolledObject& object) {
  constexpr std::size_t kMostApart = 4;
  const bool global = object.kind == PolledObject::Kind::kGlobal;
  const BlockRun& holder = global ? *warp.block : warp.block->cluster->blocks[object.rank];
  const auto name = [&](std::uint64_t address) {
    return global ? gpu_.memory().describe(address) : shared_name(holder, address);
  };
  const std::string_view noun = global ? "flag" : "shared flag";
  Key key = flag_key(warp, object);
  const std::set<std::uint64_t>& all = flags_.at(key);
  if (all.size() > kMostApart) {
    return obstacle_at(key, holder, *all.begin(),
                       fmt::format("a {} among {} to {}", noun, name(*all.begin()), name(*all.rbegin())));
  }
  std::get<std::uint64_t>(key) = ~object.address;  // No PC is that high.
  return obstacle_at(key, holder, object.address, fmt::format("the {} {}", noun, name(object.address)));
}

Obstacle& StallGraph::polled(const WarpRun& warp, const PolledObject& object) {
  const BlockRun& own = *warp.block;
  const LaunchRun& launch = launch_of(own);
  const std::uint64_t address = object.address;
  if (object.kind == PolledObject::Kind::kClusterStatus) {
    return obstacle_at({Kind::kStatus, own.cluster, 0}, own, 0, "the cluster barrier's status");
  }
  if (object.kind == PolledObject::Kind::kGlobal) {
    const std::uint64_t workspace = launch.environment.grid_workspace;
    if (workspace != 0 && address - workspace < KernelLaunch::kGridWorkspaceBytes) {
      return obstacle_at({Kind::kGrid, &launch, 0}, own, 0, "the grid barrier");
    }
    return flag(warp, object);
  }
  const BlockRun& holder = own.cluster->blocks[object.rank];
  if (object.kind == PolledObject::Kind::kMbarrier) {
    return obstacle_at({Kind::kMbarrier, &holder, address}, holder, address, mbarrier_name(holder, address));
  }
  if (address < KernelProgram::kReservedSharedBytes) {
    return obstacle_at({Kind::kTile, &holder, object.pc}, holder, address, "the barrier of a large tile");
  }
  return flag(warp, object);
}

ObstacleProgress StallGraph::progress(const Obstacle& obstacle) const {
  if (obstacle.kind <= Kind::kWarpSync) return progress_of_lanes(obstacle);
  if (obstacle.kind <= Kind::kCluster) return progress_of_warps(obstacle);
  if (obstacle.kind == Kind::kGrid) return progress_of_grid(obstacle);
  if (obstacle.kind == Kind::kRegisterPool) return progress_of_registers(obstacle);
  if (obstacle.kind == Kind::kBarrierLoop) return {"it keeps passing a barrier, whose result does not change"};
  if (obstacle.kind == Kind::kLoop) return {"nothing that it reads can end it"};
  if (obstacle.kind == Kind::kSpin) return {"it changes nothing, and shows no sign of ending"};
  return progress_of_polls(obstacle);
}

ObstacleProgress StallGraph::progress_of_lanes(const Obstacle& obstacle) const {
  const WarpRun* warp = obstacle.waiters.front()->warp;
  const std::uint32_t wanted = warp->threads.live_lanes() & obstacle.id;
  std::uint32_t arrived = 0;
  ObstacleProgress progress;
  for (const Stall& stall : blocks_.at(obstacle.block).stalls) {
    if (stall.obstacle == &obstacle) {
      arrived |= stall.lanes;
    } else if (stall.warp == warp && (stall.lanes & wanted) != 0) {
      progress.missing.push_back(&stall);
    }
  }
  progress.state = have_arrived(std::popcount(arrived), std::popcount(wanted), "lane");
  return progress;
}

ObstacleProgress StallGraph::progress_of_warps(const Obstacle& obstacle) const {
  const NamedState round =
      obstacle.kind == Kind::kNamed ? blocks_.at(obstacle.block).state.named[obstacle.id] : NamedState{};
  ObstacleProgress progress;
  unsigned live = 0;
  unsigned arrived = 0;
  for (const BlockRun& block : obstacle.block->cluster->blocks) {
    if (!takes_part(block, obstacle)) continue;
    const BlockStalls& entry = blocks_.at(&block);
    live += block.live_warps;
    for (const WarpRun& warp : block.warps)
      arrived += !warp.threads.finished() && has_arrived(entry.state, warp.number, obstacle);
    for (const Stall& stall : entry.stalls) {
      // Exits matter only to a barrier with a count, and only those of whole warps.
      const bool excused = stall.has_exited() && (stall.lanes != 0 || round.target == 0);
      if (!excused && !has_arrived(entry.state, stall.warp->number, obstacle)) progress.missing.push_back(&stall);
    }
  }
  if (round.target == 0) return {have_arrived(arrived, live, "warp"), progress.missing};
  progress.state = have_arrived(round.arrivals * kWarpLanes, round.target * kWarpLanes, "thread");
  if (const std::size_t warps = obstacle.block->warps.size(); round.target > warps) {
    progress.state += fmt::format(", and the block has only {}", warps * kWarpLanes);
  }
  return progress;
}

// One thread of each block that has arrived polls.
ObstacleProgress StallGraph::progress_of_grid(const Obstacle& obstacle) const {
  const LaunchRun& launch = launch_of(*obstacle.block);
  std::set<const BlockRun*> arrived;
  for (const Stall* waiter : obstacle.waiters) arrived.insert(waiter->warp->block);
  ObstacleProgress progress{have_arrived(arrived.size(), launch.request.grid.volume(), "block")};
  for (const ClusterRun* cluster : clusters_) {
    for (const BlockRun& block : cluster->blocks) {
      if (cluster->launch != &launch || arrived.contains(&block)) continue;
      for (const Stall& stall : blocks_.at(&block).stalls) progress.missing.push_back(&stall);
    }
  }
  return progress;
}

ObstacleProgress StallGraph::progress_of_registers(const Obstacle& obstacle) const {
  const WarpRegisters& first = obstacle.waiters.front()->warp->registers;
  ObstacleProgress progress{
      fmt::format("a warp needs {} more registers a thread to have {}, and the block's pool has {}",
                  first.wanted - first.held, first.wanted, obstacle.block->free_registers)};
  for (const Stall& stall : blocks_.at(obstacle.block).stalls) {
    if (stall.obstacle != &obstacle) progress.missing.push_back(&stall);
  }
  return progress;
}

// A warp that has already done its part in this phase would signal the next.
bool StallGraph::awaits_stuck_warp(const Obstacle& mbarrier) const {
  const MbarrierWord word = read_mbarrier(*mbarrier.block, mbarrier.id).value_or(MbarrierWord{});
  const PhaseLog phase = mbarrier.block->log.mbarrier(mbarrier.id).phase;
  return std::ranges::any_of(progress_of_polls(mbarrier).missing, [&](const Stall* stall) {
    if (stall->obstacle == nullptr) return false;
    const WarpRun& warp = *stall->warp;
    const auto [ahead, is_new] = signals_ahead_.try_emplace(&warp);
    if (is_new) ahead->second = warp.threads.signals_ahead(warp.block->environment);
    const std::uint32_t rank = warp.block->environment.rank;
    return std::ranges::any_of(ahead->second, [&](const MbarrierStep& signal) {
      if (signal.rank != mbarrier.block->environment.rank || signal.offset != mbarrier.id) return false;
      if (signal.action == MbarrierAction::kCompleteTx) {
        return word.tx > 0 && (phase.sent_bytes[rank] & bit(warp.number)) == 0;
      }
      const bool arrives = signal.action == MbarrierAction::kArrive || signal.action == MbarrierAction::kArriveDrop;
      return arrives && word.pending > 0 && (phase.arrived[rank] & bit(warp.number)) == 0;
    });
  });
}

ObstacleProgress StallGraph::progress_of_polls(const Obstacle& obstacle) const {
  ObstacleProgress progress;
  const BlockRun& holder = *obstacle.block;
  if (obstacle.kind == Kind::kMbarrier) {
    const std::optional<MbarrierWord> word = read_mbarrier(holder, obstacle.id);
    progress.state = "it " + (word ? mbarrier_state(*word) : "is not set up");
    if (const std::uint32_t landed = holder.log.mbarrier(obstacle.id).phase.bytes_landed; landed != 0) {
      progress.state += fmt::format(", after {} came", counted(landed, "byte"));
    }
  } else if (obstacle.kind == Kind::kStatus) {
    progress.state = progress_of_warps({Kind::kCluster, &holder}).state;
  } else {
    progress.state = obstacle.contended ? "only those who poll it change it" : "its value does not change";
  }
  for (const ClusterRun* cluster : clusters_) {
    if (cluster != holder.cluster && obstacle.kind != Kind::kGlobalFlag) continue;
    for (const BlockRun& block : cluster->blocks) {
      for (const Stall& stall : blocks_.at(&block).stalls) {
        if (stall.obstacle != &obstacle) progress.missing.push_back(&stall);
      }
    }
  }
  return progress;
}

std::string launch_name(const LaunchRun& launch) {
  return launch.request.name.empty() ? launch.request.program.kernel().plain_name : launch.request.name;
}

std::string barrier_name(Opcode opcode, BarrierId id) {
  if (is_named(opcode)) return fmt::format("barrier {}", index(id));
  return opcode == Opcode::kGroupSync ? "the group barrier" : "the cluster barrier";
}

std::string mbarrier_name(const BlockRun& block, std::uint32_t address) {
  return "mbarrier " + shared_name(block, address);
}

std::optional<MbarrierWord> read_mbarrier(const BlockRun& block, std::uint32_t address) {
  std::uint64_t word = 0;
  if (address + sizeof word <= block.shared.size()) std::memcpy(&word, &block.shared[address], sizeof word);
  return MbarrierWord::is_set_up(word) ? std::optional(MbarrierWord::decode(word)) : std::nullopt;
}

std::string mbarrier_state(const MbarrierWord& word) {
  return fmt::format("is in phase {}, with {} of {} pending and {} {}", int{word.phase}, word.pending,
                     counted(word.expected, "arrival"), counted(std::abs(word.tx), "byte"),
                     word.tx >= 0 ? "owed" : "more than expected");
}

}  // namespace cbar
