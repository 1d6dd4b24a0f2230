// The rules for the threads of one block, without time: an operation goes in, and its wakes or its fault come out.
// Sets of warps are numbered as in the SM.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sc_models/ports/block_state.h"
#include "sc_models/ports/probes.h"
#include "sc_models/reference/rule_effects.h"

namespace cbar {

// Where a slot is in the life of its block.
enum class SlotStage : std::uint8_t { kFree, kLoaded, kJoined, kRunning, kLeaving, kAborting, kQuiet };

// A suspended try_wait.
struct ParkedWait {
  LaneMask lanes = 0;
  std::uint32_t address = 0;
  Cycle deadline = 0;
  Cycle passed_at = kNever;  // When the phase ended.

  bool passed() const { return passed_at != kNever; }
  Cycle due() const { return std::min(deadline, passed_at); }
};

class BlockRules {
 public:
  BlockRules(const HardwareSizes& sizes, SlotAddress address, RuleEffects& effects);

  // The slot.
  void load(const BlockPlace& place);
  void make_live(LaneMask last_warp);
  void clear();
  void enter(SlotStage stage) { stage_ = stage; }
  void freeze() { frozen_ = true; }
  void export_state(Cycle now, BlockState& state) const;
  void import_state(Cycle now, const BlockState& state);

  // Operations that the block decides alone.
  void gather(const Operation& operation);
  void warp_sync(const Operation& operation);
  void exit(const Operation& operation);
  std::optional<std::uint64_t> serve(const MbarrierRequest& request, std::uint64_t word, Cycle now);

  // What its cluster does to it.
  void end_cluster_round();
  void end_group_round();

  void wake_lanes(const Operation& operation, std::uint32_t result);
  void report(FaultKind kind, const Operation& operation) { report(kind, operation, place_.rank); }
  void unpark(WarpId id);

  SlotAddress address() const { return address_; }
  const BlockPlace& place() const { return place_; }
  SlotStage stage() const { return stage_; }
  bool frozen() const { return frozen_; }
  bool held() const { return frozen_ || (stage_ != SlotStage::kRunning && stage_ != SlotStage::kLeaving); }
  std::uint16_t rounds() const { return rounds_; }

  bool exited() const { return sets_.live == 0; }
  bool some_arrived() const { return sets_.arrived != 0; }
  bool all_arrived() const { return is_subset(sets_.live, sets_.arrived); }
  bool all_at_group_barrier() const { return sets_.live == sets_.group_wait; }
  bool round_ended_for(WarpId id) const { return (sets_.owes_wait & ~sets_.arrived & bit(id)) != 0; }

  LaneMask live_lanes(WarpId id) const { return warp(id).live; }
  LaneMask running_lanes(WarpId id) const;
  WarpMask waiting() const { return held() ? 0 : whole_waits() | sets_.gathering | sets_.syncing; }
  WarpMask cluster_waiters() const { return sets_.cluster_wait; }
  WarpMask parked() const { return sets_.parked; }
  const ParkedWait& parked_wait(WarpId id) const { return warp(id).park; }
  Cycle next_due() const;  // When a parked wait is next to be woken.

  BlockReply block_reply() const;
  NamedReply named_reply(BarrierId id) const;

 private:
  struct WarpLanes {
    LaneMask live = 0;
    GatherState gather;
    ParkedWait park;
    std::vector<SyncState> syncs;
  };

  struct WarpSets {
    WarpMask live = 0;
    WarpMask gathering = 0;
    WarpMask syncing = 0;
    WarpMask named_wait = 0;
    WarpMask arrived = 0;
    WarpMask owes_wait = 0;
    WarpMask cluster_wait = 0;
    WarpMask group_wait = 0;
    WarpMask parked = 0;
  };

  struct NamedRound {
    NamedState state;
    WarpMask waiters = 0;
  };

  WarpLanes& warp(WarpId id) { return warps_[numbers_[index(id)]]; }
  const WarpLanes& warp(WarpId id) const { return warps_[numbers_[index(id)]]; }
  WarpMask whole_waits() const { return sets_.named_wait | sets_.cluster_wait | sets_.group_wait; }
  std::uint16_t open_barriers() const;

  std::optional<FaultKind> check_operands(const Operation& operation) const;
  void arrive(const GatherState& gathered, const Operation& last);
  void arrive_at_named(const GatherState& gathered, const Operation& last);
  void end_named_round(NamedRound& round);
  void end_complete_syncs(WarpId id);
  void exit_warp(const Operation& operation);
  void pass_parked_waits(std::uint32_t address, Cycle now);
  void wake_warps(WarpMask warps, std::uint32_t result = 0);
  void report(FaultKind kind, const Operation& operation, Rank origin);

  HardwareSizes sizes_;
  SlotAddress address_;
  RuleEffects* effects_;
  SlotStage stage_ = SlotStage::kFree;
  bool frozen_ = false;
  std::uint16_t rounds_ = 0;
  BlockPlace place_;
  WarpSets sets_;
  std::vector<WarpLanes> warps_;
  std::array<std::uint8_t, kMaxWarps> numbers_{};  // Of each warp within the block.
  std::array<NamedRound, kNamedBarriers> named_{};
};

}  // namespace cbar
