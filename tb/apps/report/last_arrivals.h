// Remembers who arrived last at each barrier, and so for whom a warp that wakes has waited.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tb/harness/gpu/observer.h"

namespace cbar {

// An instruction that brought a barrier closer to opening: an arrival, an exit, or the start of a copy.
struct Arrival {
  Cycle issued = 0;
  Cycle due = 0;  // Later than `issued` only for a copy.
  SmId sm{};
  WarpId warp{};
  std::uint8_t rank = 0;
  std::uint8_t number = 0;  // Of the warp in its block.
  bool by_copy = false;
};

class LastArrivals final : public GpuObserver {
 public:
  void block_placed(const BlockRun& block, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;
  void copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) override;

  // For lanes that are being woken. Nothing if they waited within their warp, or in vain.
  std::optional<Arrival> awaited(const WarpRun& warp, const Operation& operation, std::uint32_t result, Cycle now);

 private:
  // The cluster's barrier and a group's are in their first block.
  struct BlockNotes {
    bool placed = false;
    Arrival exit;
    std::array<Arrival, kNamedBarriers> named{};
    std::array<Arrival, 2> cluster{};  // By the parity of the round.
    Arrival group;
    // By address and then by `due`: the last that has taken effect, and the copies that have yet to.
    std::unordered_map<std::uint32_t, std::vector<Arrival>> mbarriers;
    WarpMask odd_rounds = 0;                          // The warps that have made an odd number of cluster arrivals.
    std::array<std::uint32_t, kMaxWarps> arriving{};  // Lanes that have made the cluster arrival that is under way.
  };

  BlockNotes& notes(const BlockRun& block) { return *slots_[index(block.sm) * kMaxSlots + index(block.slot)]; }
  BlockNotes& peer(const BlockRun& block, unsigned rank) { return (&notes(block) - block.environment.rank)[rank]; }
  BlockNotes& group_leader(const BlockRun& block);
  void note_cluster_arrival(const WarpRun& warp, const Operation& operation, const Arrival& arrival);
  void note_mbarrier(const BlockRun& block, const Operation& operation, const Arrival& arrival);

  std::map<std::pair<LaunchId, std::uint64_t>, std::vector<BlockNotes>> clusters_;
  std::vector<BlockNotes*> slots_;
};

}  // namespace cbar
