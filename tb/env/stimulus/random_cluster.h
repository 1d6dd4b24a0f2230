// One cluster of the random stimulus through its life: launched, running its program, perhaps saved and restored
// elsewhere, and at last freed or aborted. It says what each of its blocks would drive next.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "sc_models/ports/context.h"
#include "tb/env/stimulus/floor_plan.h"
#include "tb/env/stimulus/plan.h"
#include "tb/env/stimulus/word_store.h"

namespace cbar {

enum class ClusterFate : std::uint8_t { kRunning, kFinished, kSuspended, kFaulted, kAborted, kHung, kPaused };

class RandomCluster {
 public:
  RandomCluster(ClusterPlan plan, ClusterSeats seats);

  const ClusterSeats& seats() const { return seats_; }
  bool faulty() const { return plan_.faulty; }
  ClusterFate fate() const { return fate_; }
  bool program_issued() const { return issued_ == plan_.operations; }
  bool all_answered() const { return answered_ == blocks_.size(); }
  bool all_freed() const { return freed_ == blocks_.size(); }
  SlotWords& saved_words(unsigned rank) { return blocks_[rank].words; }

  // The warp's next operation, unless it has none or its gate is shut.
  std::optional<Operation> next_operation(unsigned rank, WarpId warp) const;
  void operation_taken(unsigned rank, WarpId warp);

  std::deque<Command>& commands(unsigned rank) { return blocks_[rank].commands; }

  void count_read(unsigned rank) { ++blocks_[rank].reads; }
  void count_mbarrier_step(unsigned rank) { ++blocks_[rank].steps; }
  void note_fault() { frozen_ = true; }
  bool frozen() const { return frozen_; }
  void receive(unsigned rank, const SlotEvent& event);

  // Makes every block leave. A suspended cluster is saved first and a paused one resumes, unless it faults on the way.
  void stop(ClusterFate fate, Rng& rng);

  // Puts a suspended cluster back, perhaps as if it had lived for many more rounds.
  void resume(ClusterSeats seats, Rng& rng);

 private:
  struct Block {
    std::vector<std::size_t> next;  // For each warp, its place in the plan.
    std::uint32_t reads = 0;
    std::uint32_t steps = 0;
    std::deque<Command> commands;
    bool aborts = false;
    std::optional<ContextReader> reader;
    SlotWords words;
  };

  BlockPlace place(unsigned rank) const;
  void send(unsigned rank, CommandKind kind) { commands(rank).push_back({kind, seats_.blocks[rank].slot}); }
  void begin_saving();
  void thaw();
  void go_on_saving(unsigned rank, ContextReader& reader);

  ClusterPlan plan_;
  ClusterSeats seats_;
  std::vector<Block> blocks_;
  ClusterFate fate_ = ClusterFate::kRunning;
  bool frozen_ = false;
  std::size_t issued_ = 0;
  std::size_t answered_ = 0;
  std::size_t freed_ = 0;
};

}  // namespace cbar
