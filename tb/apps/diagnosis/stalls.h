// The wait-for graph of a device that has stopped: every group of lanes, and the barrier, flag or loop that holds it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "sc_models/ports/mbarrier_word.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

struct Obstacle;

// Lanes of one warp that are in one state at one instruction.
struct Stall {
  static constexpr std::string_view kExited = "exited";

  const WarpRun* warp = nullptr;
  std::uint32_t lanes = 0;  // None if the whole warp has exited.
  std::uint32_t pc = 0;
  std::uint32_t site = 0;  // The PC, or the call in the user's own code that led to it.
  Obstacle* obstacle = nullptr;
  std::string_view activity;  // "blocked at", "polling", "exited"; the obstacle's name follows it.

  bool has_exited() const { return activity == kExited; }
};

// What lanes wait for.
struct Obstacle {
  enum class Kind : std::uint8_t {
    kGather,  // A warp's lanes, on their way to a named, cluster or group barrier.
    kWarpSync,
    kNamed,
    kGroup,
    kCluster,
    kGrid,
    kRegisterPool,
    kMbarrier,
    kTile,
    kSharedFlag,
    kGlobalFlag,
    kStatus,
    kBarrierLoop,  // Polls the result of a reduction barrier.
    kLoop,         // A loop that is proved to be endless.
    kSpin,         // A loop that has reached the poll limit.
  };

  Kind kind{};
  const BlockRun* block = nullptr;  // Its owner or, if it spans blocks, the first that waits.
  std::uint64_t id = 0;             // A barrier's id, a group's number, a mask or an address.
  std::string name;
  std::vector<const Stall*> waiters;
  bool contended = false;  // A flag that polling loops change.

  // Whether the rules say who has to arrive. Any thread that can reach an mbarrier or a flag might release it.
  bool has_fixed_members() const { return kind <= Kind::kGrid; }
};

// How far an obstacle is from releasing its waiters, and the lanes that could advance it.
struct ObstacleProgress {
  std::string state;
  std::vector<const Stall*> missing;
};

// Valid until the simulation advances.
class StallGraph {
 public:
  explicit StallGraph(const Gpu& gpu);

  // In the order of their first waiters.
  const std::vector<const Obstacle*>& obstacles() const { return order_; }
  ObstacleProgress progress(const Obstacle& obstacle) const;

  // Whether an mbarrier's missing arrivals or bytes are due from a warp that is blocked elsewhere.
  bool awaits_stuck_warp(const Obstacle& mbarrier) const;

 private:
  struct BlockStalls {
    BlockState state;
    std::vector<Stall> stalls;
  };
  using Key = std::tuple<Obstacle::Kind, const void*, std::uint64_t>;

  static Key flag_key(const WarpRun& warp, const PolledObject& object);
  void list_flags();
  void add_warp(const WarpRun& warp, BlockStalls& block);
  Obstacle& obstacle_at(const Key& key, const BlockRun& block, std::uint64_t id, std::string name);
  Obstacle* blocking(const WarpRun& warp, const Operation& operation, const WarpState& state);
  Obstacle& flag(const WarpRun& warp, const PolledObject& object);
  Obstacle& polled(const WarpRun& warp, const PolledObject& object);

  ObstacleProgress progress_of_lanes(const Obstacle& obstacle) const;
  ObstacleProgress progress_of_warps(const Obstacle& obstacle) const;
  ObstacleProgress progress_of_grid(const Obstacle& obstacle) const;
  ObstacleProgress progress_of_registers(const Obstacle& obstacle) const;
  ObstacleProgress progress_of_polls(const Obstacle& obstacle) const;

  const Gpu& gpu_;
  std::vector<const ClusterRun*> clusters_;
  std::map<const BlockRun*, BlockStalls> blocks_;
  std::map<Key, std::set<std::uint64_t>> flags_;  // The addresses that each instruction polls.
  std::map<Key, Obstacle> obstacles_;
  std::vector<const Obstacle*> order_;
  mutable std::map<const WarpRun*, std::vector<MbarrierStep>> signals_ahead_;  // Filled as it is needed.
};

std::string launch_name(const LaunchRun& launch);
std::string barrier_name(Opcode opcode, BarrierId id);
std::string mbarrier_name(const BlockRun& block, std::uint32_t address);
std::optional<MbarrierWord> read_mbarrier(const BlockRun& block, std::uint32_t address);

// "is in phase 0, with 1 of 2 arrivals pending and 64 bytes owed"
std::string mbarrier_state(const MbarrierWord& word);

}  // namespace cbar
