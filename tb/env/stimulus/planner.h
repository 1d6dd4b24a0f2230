// A cluster's program while it is being written, and the state that the program will have reached at its present end.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sc_models/ports/mbarrier_word.h"
#include "tb/env/stimulus/plan.h"

namespace cbar {

// A warp of the cluster, numbered within its block.
struct PlannedWarp {
  unsigned rank = 0;
  unsigned number = 0;
};

struct PlannedMbarrier {
  std::uint32_t address = 0;
  std::optional<MbarrierWord> word;  // Between two phases.
};

struct PlannedBlock {
  WarpMask live = 0;
  std::vector<LaneMask> lanes;
  std::uint16_t busy_ids = 0;  // A round may still be open on these when a warp gets here.
  std::uint32_t accesses = 0;
  std::array<PlannedMbarrier, 3> mbarriers;
};

inline constexpr unsigned kLastKind = opcode_info(Opcode::kCollective).operand("id").most;

struct Planner {
  const HardwareSizes& sizes;
  const StimulusKnobs& knobs;
  Rng& rng;
  ClusterPlan plan;
  std::vector<PlannedBlock> blocks;
  RankMask live = 0;
  bool owes_wait = false;  // Every live warp has arrived at the cluster barrier, and has yet to wait.

  LaneMask lanes(PlannedWarp warp) const { return blocks[warp.rank].lanes[warp.number]; }
  PlannedWarp any_warp(unsigned rank) { return {rank, rng.member(blocks[rank].live)}; }
  PlannedWarp any_warp() { return any_warp(rng.member(live)); }
  Tag any_tag() { return rng.below(bit(rng.one_of({2U, kTagBits}))); }
  Tag other_tag(Tag tag) { return rng.percent(50) ? any_tag() : tag ^ bit(rng.below(kTagBits)); }

  // A warp sync or a collective of any kind, still without its lanes.
  Operation any_sync(LaneMask mask);

  void add(PlannedWarp warp, const Operation& operation, AccessGate gate = {});
  void exit(PlannedWarp warp, LaneMask lanes);
  void exit_block(unsigned rank);

  // The lanes in one piece or, if they diverge, in several.
  std::vector<LaneMask> split(LaneMask lanes);

  // Brings the whole warp to a named, cluster or group operation. Some lanes may exit instead.
  void gather(PlannedWarp warp, const Operation& operation);

  // An id on which no round can be open.
  BarrierId free_id(unsigned rank);
};

// In plan_mbarriers.cpp.
void plan_mbarrier_phase(Planner& planner);

// In plan_faults.cpp. The fault may not come about, and the cluster may hang instead.
void plan_fault(Planner& planner);

}  // namespace cbar
