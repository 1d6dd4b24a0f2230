// Plays the SMs, their shared memory and the dispatcher around any engine, for directed tests.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "sc_models/ports/context.h"
#include "sc_models/ports/engine.h"
#include "sc_models/ports/mbarrier_word.h"
#include "verif/hardware/rules/op.h"

namespace cbar {

class PortBench;

// What `run` returns for lanes that have not been woken.
inline constexpr std::int64_t kStopped = -1;

// A warp as its scheduler knows it.
struct WarpRecord {
  LaneMask live = 0;
  LaneMask stopped = 0;
  std::uint32_t result = 0;  // Of its last wake.
};

class BenchWarp {
 public:
  BenchWarp(PortBench& bench, SmId sm, SlotId slot, WarpId id) : bench_(&bench), sm_(sm), slot_(slot), id_(id) {}

  // Queued operations of one SM are issued back to back, and those of different SMs at the same time.
  LaneMask queue(const Op& op) const;
  // Issues the operation and lets the hardware settle. Returns the result, or kStopped.
  std::int64_t run(const Op& op) const;

  LaneMask stopped() const { return record().stopped; }
  std::int64_t result() const { return stopped() != 0 ? kStopped : record().result; }
  WarpRecord& record() const;
  WarpId id() const { return id_; }

 private:
  PortBench* bench_;
  SmId sm_;
  SlotId slot_;
  WarpId id_;
};

struct BenchBlock {
  PortBench* bench = nullptr;
  SmId sm{};
  SlotId slot{};
  BlockPlace place;

  BenchWarp operator[](unsigned warp) const { return {*bench, sm, slot, warp_in_sm(place.warps, warp)}; }
  unsigned size() const { return std::popcount(place.warps); }
  void run_all(const Op& op) const;  // In each live warp.
  WarpMask stopped() const;          // Numbered within the block.
  SlotState state() const;
  std::uint64_t& word(std::uint32_t address = 0) const;
  MbarrierWord mbarrier(std::uint32_t address = 0) const { return MbarrierWord::decode(word(address)); }
};

struct BenchCluster {
  std::vector<BenchBlock> blocks;

  const BenchBlock& operator[](unsigned rank) const { return blocks.at(rank); }
  void run_all(const Op& op) const;  // In each live warp of each block at once.
  unsigned stopped() const;          // One bit for each rank that has a stopped lane.
};

struct ClusterShape {
  unsigned blocks = 1;
  unsigned warps = 2;
  unsigned group = 1;
  unsigned first_sm = 0;
  bool one_sm = false;    // Otherwise each block is on the next SM.
  bool from_top = false;  // Takes the highest free slots, warps and cluster id instead of the lowest.
  LaneMask last_warp = ~LaneMask{0};
};

using SharedWords = std::map<std::uint32_t, std::uint64_t>;

struct SavedBlock {
  BlockContext context;
  SharedWords words;
  std::vector<WarpRecord> warps;
};

struct SavedCluster {
  unsigned group = 1;
  std::vector<SavedBlock> blocks;
};

// Actions that are not named `queue` return when the hardware has settled. A wake of a lane that is not stopped, or an
// event that does not come, throws CheckFailure.
class PortBench {
 public:
  explicit PortBench(std::unique_ptr<Engine> engine);

  BenchCluster launch(const ClusterShape& shape);
  BenchBlock launch_block(unsigned warps) { return launch({.warps = warps})[0]; }
  void quiesce(const BenchCluster& cluster) { command_all(cluster, CommandKind::kQuiesce, SlotEventKind::kQuiet); }
  void finish(const BenchCluster& cluster);  // Quiesces and frees.
  void abort(const BenchCluster& cluster);
  SavedCluster preempt(const BenchCluster& cluster);
  BenchCluster restore(const SavedCluster& saved, ClusterShape where);

  void settle();
  void pass(Cycle cycles);
  void reset();

  // The faults and warnings since the last call.
  std::vector<Fault> take_faults() { return std::exchange(faults_, {}); }
  void set_memory_latency(Cycle cycles) { memory_latency_ = cycles; }
  // Its stall inputs are driven in each cycle.
  SmInputs& stalls(SmId sm) { return sms_.at(index(sm)).stalls; }
  Engine& engine() { return *engine_; }

 private:
  friend class BenchWarp;
  friend struct BenchBlock;

  struct Answer {
    Cycle due = 0;
    std::uint64_t word = 0;
  };

  struct BenchSm {
    std::deque<Operation> operations;
    std::deque<Command> commands;
    std::deque<Answer> answers;
    std::deque<SlotEvent> events;
    SmInputs stalls;
    std::array<WarpRecord, kMaxWarps> warps{};
    std::array<BlockPlace, kMaxSlots> places{};  // Without warps if the slot is free.
    std::array<SharedWords, kMaxSlots> words{};
  };

  BenchSm& at(SmId sm) { return sms_.at(index(sm)); }
  BenchCluster allocate(const ClusterShape& shape);
  void release(const BenchCluster& cluster);
  void command_all(const BenchCluster& cluster, CommandKind kind, SlotEventKind answer);
  void await_all(const BenchCluster& cluster, SlotEventKind kind);
  std::uint64_t take_event(const BenchBlock& block, SlotEventKind kind);
  BlockContext read_context(const BenchBlock& block);
  void run_while(const std::function<bool()>& more);
  bool has_inputs() const;
  void drive(SmId id, CycleInputs& inputs);
  void observe(SmId id);

  std::unique_ptr<Engine> engine_;
  std::vector<BenchSm> sms_;
  std::vector<Fault> faults_;
  std::uint64_t cluster_ids_ = 0;
  Cycle memory_latency_ = 1;
  bool needs_reset_ = true;  // Put off until the first action, so that a test can still make another engine.
};

}  // namespace cbar
