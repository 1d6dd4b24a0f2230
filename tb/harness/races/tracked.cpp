#include "tb/harness/races/tracked.h"

namespace cbar {

Access TrackedWarp::event(AccessUse use, std::uint32_t lanes, Actor actor) const {
  const Stamp stamp = order.stamp(actor, lanes);
  return {.block = stamp.block,
          .agent = stamp.agent,
          .lanes = lanes,
          .time = stamp.time,
          .site = site,
          .cycle = now,
          .sm = static_cast<std::uint16_t>(block->run->sm),
          .rank = static_cast<std::uint8_t>(block->rank()),
          .warp = static_cast<std::uint8_t>(order.number()),
          .use = use};
}

void TrackedWarp::note_sync(SyncKind kind, std::uint32_t lanes) {
  last_sync.set(lanes, {kind, site, now});
  if (kind != SyncKind::kWarp && kind != SyncKind::kCopyWait) last_sync_beyond_warp.set(lanes, {kind, site, now});
}

std::string TrackedBlock::describe_shared(std::uint32_t offset, const TrackedBlock& viewer) const {
  const std::string name = cluster->launch->request.program.describe_shared(offset);
  return &viewer == this ? name : name + " of rank " + std::to_string(rank());
}

std::shared_ptr<TrackedCluster> TrackedCluster::begin(const ClusterRun& run, Instructions& instructions,
                                                      unsigned devices) {
  using enum MemoryScope;
  const std::size_t size = run.blocks.size();
  const BlockKey first = BlockKey{index(run.launch->id)} << 32 | static_cast<std::uint32_t>(run.number * size);
  auto cluster = std::make_shared<TrackedCluster>();
  cluster->launch = run.launch;
  cluster->instructions = &instructions;
  cluster->blocks.resize(size);
  cluster->group_rounds.resize(size / run.launch->request.group);
  for (std::size_t rank = 0; rank < size; ++rank) {
    TrackedBlock& block = cluster->blocks[rank];
    block.run = &run.blocks[rank];
    block.cluster = cluster.get();
    block.key = first + rank;
    block.scopes = {.names = {block.key, first, run.launch->request.device}, .cluster = cluster};
    block.scopes.distinct =
        bit(kBlock) | (size > 1 ? bit(kCluster) : 0) | bit(kDevice) | (devices > 1 ? bit(kSystem) : 0);
    block.live_warps = block.run->warps.size();
    block.warps.reserve(block.live_warps);
    for (const WarpRun& warp : block.run->warps) {
      block.warps.push_back({&block, WarpOrder(block.key, warp.number, warp.threads.live_lanes())});
    }
  }
  return cluster;
}

}  // namespace cbar
