// A random program for one cluster: for each warp, the operations that it issues in order.
//
// A program is a list of sequences, such as one round of a barrier, and every warp takes its parts in that order.
// So it runs to its end under any timing, unless a fault has been planted in it.
#pragma once

#include <cstdint>
#include <vector>

#include "sc_models/ports/transactions.h"
#include "tb/env/stimulus/knobs.h"
#include "tb/env/stimulus/rng.h"

namespace cbar {

// Holds an operation back until a block's mbarriers have seen enough accesses. It stands for the synchronization with
// which a real program keeps the phases of an mbarrier apart.
struct AccessGate {
  Rank rank{};
  bool executed = false;  // The accesses must have taken effect, and not only have been put in order.
  std::uint32_t accesses = 0;
};

struct PlannedOperation {
  Operation operation;  // Without its slot and warp, which change when the cluster moves.
  AccessGate gate;
};

struct BlockPlan {
  LaneMask last_lanes = 0;
  std::vector<std::vector<PlannedOperation>> warps;
};

struct ClusterPlan {
  unsigned group_size = 1;
  bool faulty = false;  // It may fault or hang.
  std::size_t operations = 0;
  std::vector<BlockPlan> blocks;
};

// `warps` has the number of warps of each block.
ClusterPlan plan_cluster(const std::vector<unsigned>& warps, const HardwareSizes& sizes, const StimulusKnobs& knobs,
                         Rng& rng);

}  // namespace cbar
