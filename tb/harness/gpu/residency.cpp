#include "tb/harness/gpu/residency.h"

#include <algorithm>
#include <utility>

#include "tb/harness/gpu/assembly.h"
#include "tb/harness/gpu/register_pool.h"
#include "tb/harness/ptx/link/code.h"

namespace cbar {
namespace {

bool is_changing(ClusterState state) { return state != ClusterState::kRunning && state < ClusterState::kSaved; }

bool is_doomed(const LaunchRun& launch) {
  return launch.state == LaunchState::kFaulted || launch.state == LaunchState::kKilling;
}

bool is_to_be_saved(const ClusterRun& cluster) {
  return cluster.evict && cluster.unfinished > 0 && !is_doomed(*cluster.launch);
}

// The event for which a cluster waits, by ClusterState.
constexpr std::array<std::optional<SlotEventKind>, index(ClusterState::kSaved)> kAwaited = {
    SlotEventKind::kStarted, std::nullopt, SlotEventKind::kQuiet, SlotEventKind::kSaved, SlotEventKind::kFreed};

void begin_warp(WarpRun& warp, BlockRun& block, std::uint32_t number) {
  const KernelProgram& program = block.cluster->launch->request.program;
  warp.threads.start(program, block.environment, number);
  warp.block = &block;
  warp.number = number;
  warp.requests.clear();
  warp.last_unawaited.reset();
  warp.polling.reset();
  warp.not_before = warp.settled = 0;
  warp.timer = kNever;
  warp.sleep = {};
  const MachineCode& machine = block.cluster->launch->machine;
  warp.scoreboard.assign(machine.ops.empty() ? program.register_slots() : kScoreboardMarks, 0);
  warp.order = {.code = &machine};
  warp.classes_run = 0;
  warp.copies.last = {};
  warp.copies.last_store = 0;
  warp.copies.groups.clear();
  warp.products = {};
}

// Time stands still for a block that does not run.
void postpone(BlockRun& block, Cycle pause) {
  block.environment.clock_offset += pause;
  block.copies.postpone(pause);
  block.held.postpone(pause);
  for (WarpRun& warp : block.warps) {
    for (Cycle* due : {&warp.not_before, &warp.order.offered, &warp.order.offered_remote}) *due += pause;
    for (Cycle* due : {&warp.timer, &warp.sleep.until}) *due += *due == kNever ? 0 : pause;
    warp.copies.last_store += pause;
    for (Cycle& landed : warp.copies.last) landed += pause;
    for (CopyGroup& group : warp.copies.groups) group.landed += pause;
    warp.products.started.done += pause;
    if (warp.products.awaited) warp.products.awaited->done += pause;
    for (ProductQueue::Group& group : warp.products.groups) group.done += pause;
  }
}

}  // namespace

Residency::Residency(DeviceState& state, const HardwareSizes& sizes) : state_(&state) {
  std::vector<ClusterId> ids;
  for (unsigned id = sizes.clusters(); id-- > 0;) ids.push_back(static_cast<ClusterId>(id));
  free_ids_.assign(sizes.interconnects(), ids);
  memory_links_.resize(sizes.interconnects());
  state.data_links.resize(sizes.sms);
  sms_.reserve(sizes.sms);
  for (unsigned id = 0; id < sizes.sms; ++id) {
    sms_.emplace_back(static_cast<SmId>(id), state, memory_links_[id / sizes.links]);
  }
}

void Residency::begin(ClusterRun& cluster, LaunchRun& launch) {
  if (state_->config.detailed != 0 && launch.machine.ops.empty()) {
    launch.machine = assemble(launch.request.program, state_->config);
  }
  const Dim3 grid = launch.request.grid;
  const Dim3 shape = launch.plan.cluster;
  const std::uint32_t shared_bytes = launch.request.program.shared_bytes(launch.request.dynamic_shared_bytes);
  const std::uint32_t warps = launch.plan.block.warps;
  cluster = {.launch = &launch,
             .unfinished = std::uint64_t{launch.plan.cluster_blocks} * warps,
             .number = launch.clusters_begun++,
             .state = ClusterState::kSaved,
             .blocks = std::move(cluster.blocks),
             .shared = std::move(cluster.shared)};
  cluster.position = position_in({grid.x / shape.x, grid.y / shape.y, grid.z / shape.z}, cluster.number);
  cluster.blocks.resize(launch.plan.cluster_blocks);
  cluster.shared.resize(launch.plan.cluster_blocks);
  for (std::uint32_t rank = 0; rank < launch.plan.cluster_blocks; ++rank) {
    BlockRun& block = cluster.blocks[rank];
    const Dim3 within = position_in(shape, rank);
    block.cluster = &cluster;
    block.environment = {.device = &state_->environment,
                         .launch = &launch.environment,
                         .cluster = cluster.shared,
                         .id = {cluster.position.x * shape.x + within.x, cluster.position.y * shape.y + within.y,
                                cluster.position.z * shape.z + within.z},
                         .rank = rank};
    block.shared.assign(shared_bytes, 0);
    block.log.clear();
    cluster.shared[rank] = {block.shared};
    block.live_warps = warps;
    block.warps.resize(warps);
    open_register_pool(block, state_->config);
  }
}

std::vector<ClusterId>& Residency::free_ids(const ClusterRun& cluster) {
  return free_ids_[index(cluster.blocks.front().sm) / state_->config.sms_per_interconnect];
}

void Residency::admit(ClusterRun& cluster, const ClusterSms& sms) {
  for (BlockRun& block : cluster.blocks) {
    const SmId id = sms[block.environment.rank];
    Sm& home = sm(id);
    if (home.empty()) occupied_.insert(std::lower_bound(occupied_.begin(), occupied_.end(), &home), &home);
    home.place(block);
    block.environment.sm = index(id) - first_sm(state_->config, cluster.launch->request.device);
    if (cluster.restored) continue;
    for (std::uint32_t number = 0; number < block.warps.size(); ++number)
      begin_warp(block.warps[number], block, number);
  }
  cluster.id = free_ids(cluster).back();
  free_ids(cluster).pop_back();
  cluster.held = cluster.hold;
  if (cluster.restored && !cluster.held) ++moving_;
  enter(cluster, ClusterState::kStarting);
  for (BlockRun& block : cluster.blocks) {
    if (!cluster.held) send_arrival(block);
    for (GpuObserver* observer : state_->observers) observer->block_placed(block, state_->now);
  }
}

void Residency::send_arrival(BlockRun& block) {
  const ClusterRun& cluster = *block.cluster;
  const BlockPlace place{.cluster = cluster.id,
                         .rank = static_cast<Rank>(block.environment.rank),
                         .cluster_size = static_cast<std::uint8_t>(cluster.blocks.size()),
                         .group_size = static_cast<std::uint8_t>(cluster.launch->request.group),
                         .warps = block.sm_warps};
  if (cluster.restored) {
    const Cycle due = move_context(block);
    for (const Command& command : restore_commands(block.context, block.slot, place)) sm(block.sm).send(due, command);
  } else {
    sm(block.sm).send(state_->now, {.kind = CommandKind::kLaunch,
                                    .slot = block.slot,
                                    .place = place,
                                    .data = block.warps.back().threads.live_lanes()});
  }
}

Cycle Residency::move_context(const BlockRun& block) {
  const LaunchRun& launch = *block.cluster->launch;
  const std::uint32_t stated = launch.request.registers;
  const std::uint64_t registers = stated != 0 ? stated : launch.request.program.register_slots();
  return sm(block.sm).move_context(registers * sizeof(std::uint32_t) * kWarpLanes * block.live_warps +
                                   launch.plan.block.shared_bytes);
}

void Residency::enter(ClusterRun& cluster, ClusterState state) {
  if (is_changing(cluster.state)) --changing_;
  if (is_changing(state)) ++changing_;
  cluster.state = state;
  cluster.unanswered = cluster.blocks.size();
}

void Residency::send_all(ClusterRun& cluster, CommandKind kind, ClusterState state) {
  const bool saved = cluster.state == ClusterState::kSaving;
  enter(cluster, state);
  for (const BlockRun& block : cluster.blocks) {
    sm(block.sm).send(saved ? move_context(block) : state_->now, {.kind = kind, .slot = block.slot});
  }
}

void Residency::evict(ClusterRun& cluster) {
  if (!cluster.resident() || cluster.evict || cluster.hold) return;
  cluster.evict = true;
  ++moving_;
  review(cluster);
}

// A cluster that the caller has saved keeps `hold`, because only the caller can restore it.
void Residency::release(ClusterRun& cluster, bool freed) {
  cluster.held = false;
  cluster.hold = cluster.evict = freed;
  if (freed || cluster.restored) ++moving_;
  freed ? leave(cluster) : start(cluster);
}

void Residency::review(ClusterRun& cluster) {
  if (cluster.state != ClusterState::kRunning) return;
  const LaunchRun& launch = *cluster.launch;
  if (cluster.unfinished > 0 && !cluster.evict && !cluster.hold && !is_doomed(launch)) return;
  for (BlockRun& block : cluster.blocks) sm(block.sm).stop(block);
  cluster.stopped = state_->now;
  if (cluster.hold) {
    cluster.held = true;
    enter(cluster, ClusterState::kDraining);
  } else if (launch.state == LaunchState::kKilling) {
    send_all(cluster, CommandKind::kAbort, ClusterState::kFreeing);
  } else if (launch.state != LaunchState::kFaulted) {
    send_all(cluster, CommandKind::kQuiesce, ClusterState::kDraining);
  }
}

ClusterRun* Residency::handle(SmId id, const SlotEvent& event) {
  BlockRun* const block = sm(id).port().block(event.slot);
  if (block != nullptr && block->cluster->held) return nullptr;
  if (block == nullptr || kAwaited[index(block->cluster->state)] != event.kind) {
    throw CheckFailure("the engine reported an event that answers no command");
  }
  ClusterRun& cluster = *block->cluster;
  if (event.kind == SlotEventKind::kSaved && !receive_context(*block, event.data)) return nullptr;
  if (--cluster.unanswered > 0) return nullptr;
  switch (event.kind) {
    case SlotEventKind::kStarted:
      start(cluster);
      return nullptr;
    case SlotEventKind::kQuiet:
      drained(cluster);
      return nullptr;
    case SlotEventKind::kSaved:
      send_all(cluster, CommandKind::kFree, ClusterState::kFreeing);
      return nullptr;
    case SlotEventKind::kFreed:
      leave(cluster);
  }
  return &cluster;
}

void Residency::start(ClusterRun& cluster) {
  LaunchRun& launch = *cluster.launch;
  launch.statistics.started = std::min(launch.statistics.started, state_->now);
  if (launch.state == LaunchState::kWaiting) launch.state = LaunchState::kRunning;
  if (cluster.restored) --moving_;
  cluster.progressed = false;
  enter(cluster, ClusterState::kRunning);
  for (BlockRun& block : cluster.blocks) {
    postpone(block, state_->now - cluster.stopped);
    sm(block.sm).start(block);
  }
  review(cluster);
}

void Residency::drained(ClusterRun& cluster) {
  if (!is_to_be_saved(cluster)) return send_all(cluster, CommandKind::kFree, ClusterState::kFreeing);
  enter(cluster, ClusterState::kSaving);
  for (BlockRun& block : cluster.blocks) ask_context(block, block.reader.emplace(block.slot, block.sm_warps));
}

void Residency::ask_context(const BlockRun& block, ContextReader& reader) {
  while (reader.has_command()) sm(block.sm).send(state_->now, reader.take_command());
}

// Returns whether that was the block's last word.
bool Residency::receive_context(BlockRun& block, std::uint64_t word) {
  if (!block.reader) throw CheckFailure("the engine saved a word that nobody asked for");
  ContextReader& reader = *block.reader;
  reader.receive(word);
  ask_context(block, reader);
  if (!reader.done()) return false;
  block.context = reader.context();
  block.reader.reset();
  return true;
}

void Residency::leave(ClusterRun& cluster) {
  const bool saved = is_to_be_saved(cluster);
  for (const BlockRun& block : cluster.blocks) {
    Sm& home = sm(block.sm);
    home.remove(block);
    if (home.empty()) std::erase(occupied_, &home);
    for (GpuObserver* observer : state_->observers) observer->block_left(block, saved, state_->now);
  }
  free_ids(cluster).push_back(cluster.id);
  if (std::exchange(cluster.evict, false)) --moving_;
  enter(cluster, saved ? ClusterState::kSaved : ClusterState::kEnded);
  if (!saved) return;
  cluster.restored = true;
  LaunchStatistics& statistics = cluster.launch->statistics;
  ++statistics.preemptions;
  statistics.preemption_cycles += state_->now - cluster.stopped;
  statistics.longest_preemption = std::max(statistics.longest_preemption, state_->now - cluster.stopped);
}

}  // namespace cbar
