// What the checker keeps for the clusters, blocks and warps that have begun and not ended.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "tb/harness/gpu/residents.h"
#include "tb/harness/races/semantics.h"
#include "tb/harness/races/shadow.h"

namespace cbar {

struct TrackedBlock;
struct TrackedCluster;

struct TrackedWarp {
  // What blocked lanes have asked for.
  struct Request {
    std::uint32_t site = 0;
    std::uint32_t phase = 0;  // Of an mbarrier.

    bool operator==(const Request&) const = default;
  };

  struct Sync {
    SyncKind kind{};
    std::uint32_t site = 0;
    Cycle cycle = kNever;

    bool operator==(const Sync&) const = default;
  };

  struct Product {
    std::uint32_t group = 0;  // From 1.
    std::uint32_t site = 0;
    Cycle cycle = 0;
  };

  // What the lanes do in the present instruction.
  Access event(AccessUse use, std::uint32_t lanes, Actor actor = Actor::kThread) const;
  void note_sync(SyncKind kind, std::uint32_t lanes);

  TrackedBlock* block;
  WarpOrder order;
  std::uint32_t site = 0;  // With `now`, the present instruction.
  Cycle now = 0;
  LaneMap<Request> requests;
  LaneMap<Sync> last_sync;
  LaneMap<Sync> last_sync_beyond_warp;

  std::vector<Product> products;  // For each register, the wgmma whose result it is.
  std::uint32_t newest_product = 0;

  std::uint32_t syncing = 0;   // Lanes in a warp sync.
  std::uint32_t gathered = 0;  // Lanes at the named barrier of `arrival`.
  Operation arrival;
  std::array<std::uint32_t, 2> odd_round{};  // Lanes, for the cluster barrier and for the group's.
};

struct NamedRound {
  std::vector<Access> arrivals;
  std::uint32_t waiters = 0;  // Warps.
  std::uint32_t warps = 0;    // That complete it, or 0 for all that are live.
};

struct TrackedBarrier {
  Released released;
  NamedRound open;
  NamedRound last;
};

struct MbarrierPhase {
  // An arrival or a transaction.
  struct Step {
    Access event;
    Clock before;            // In execution order.
    std::int64_t bytes = 0;  // Expected, or completed if negative.
    bool arrives = false;
    bool asynchronous = false;  // It takes effect some time after its event.
  };

  struct Wait {
    Access event;
    Stamp next_products;
  };

  Released local;  // By the block's own threads, and by copies.
  Released remote;
  std::vector<Step> steps;
  std::vector<Wait> waits;  // That have seen its end.
};

// Operations count here when they issue, and copies too. Where no phase is overrun, that changes nothing.
struct TrackedMbarrier {
  MbarrierPhase& phase(std::uint32_t time) { return phases[time % phases.size()]; }

  std::uint64_t word = 0;
  std::uint32_t first = 1;  // The times of the first phase since its init, and of the open one.
  std::uint32_t open = 1;
  std::array<MbarrierPhase, 3> phases;
};

struct TrackedBlock {
  static constexpr std::size_t kSharedDepth = 128;

  std::uint32_t rank() const { return run->environment.rank; }
  std::string describe_shared(std::uint32_t offset, const TrackedBlock& viewer) const;

  const BlockRun* run = nullptr;
  TrackedCluster* cluster = nullptr;
  BlockKey key = 0;
  ThreadScopes scopes;
  std::vector<TrackedWarp> warps;
  std::uint32_t live_warps = 0;
  Released exited;
  bool has_exits = false;
  Shadow shared{kSharedDepth};
  bool visited = false;  // A copy or another block has touched its shared memory.
  std::vector<TrackedBarrier> barriers;
  std::map<std::uint32_t, TrackedMbarrier> mbarriers;  // By offset.
};

struct TrackedCluster {
  using Rounds = std::array<Released, 2>;  // Even and odd. A thread is never more than one ahead of another.

  static std::shared_ptr<TrackedCluster> begin(const ClusterRun& run, Instructions& instructions, unsigned devices);

  const LaunchRun* launch = nullptr;
  Instructions* instructions = nullptr;
  std::vector<TrackedBlock> blocks;  // By rank.
  Rounds rounds;
  std::vector<Rounds> group_rounds;
};

}  // namespace cbar
