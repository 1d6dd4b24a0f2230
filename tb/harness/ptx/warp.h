// One warp's threads: their registers, stacks and PCs. It runs instructions and holds no barrier logic: lanes that
// make a request stay blocked until the harness resumes them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tb/harness/ptx/lane_groups.h"
#include "tb/harness/ptx/polling/history.h"
#include "tb/harness/ptx/polling/proof.h"
#include "tb/harness/ptx/program.h"
#include "tb/harness/ptx/step.h"
#include "tb/harness/ptx/thread_state.h"

namespace cbar {

struct PtxContext;
struct PtxOp;

// Plain state: it can be moved or copied, to another SM too. The program has to outlive it.
class Warp {
 public:
  // Becomes warp `index` of a block, at the kernel's first instruction. Reuses the storage of its last use.
  void start(const KernelProgram& program, const BlockEnvironment& block, std::uint32_t index);

  std::uint32_t live_lanes() const { return live_; }
  bool finished() const { return live_ == 0; }

  // Can change only in step() and resume(). It may be false although some lanes are not blocked: they wait to
  // reconverge with lanes whose request does not depend on them.
  bool runnable() const { return groups_.current().lanes != 0 && !groups_.current().blocked; }

  // The instruction that step() would run, if the warp is runnable.
  std::uint32_t pc() const { return groups_.current().pc; }
  const IssueInfo& next() const { return issue_[pc()]; }

  const ThreadState& state() const { return threads_; }

  // Runs one instruction for one group of lanes. `now` is the device's cycle.
  void step(const BlockEnvironment& block, std::uint64_t now, WarpStep& out);

  // Takes steps, a cycle apart, until one is not ordinary, the warp is not runnable, or there have been `most`.
  struct Burst {
    std::uint32_t steps = 0;
    std::uint32_t classes = 0;  // a bit for each InstructionClass among them
  };
  Burst run(const BlockEnvironment& block, std::uint64_t now, std::uint32_t most, WarpStep& out);

  // Lets blocked lanes go on, and gives each the result of its own request. Lanes that are not blocked are ignored.
  // The lanes of one warp sync have to be resumed in one call.
  void resume(std::uint32_t lanes, std::uint64_t result = 0);

  // The other lanes no longer wait to reconverge with these, which may be blocked for long.
  void suspend(std::uint32_t lanes);

  // Lets the warp's first `count` wgmma read shared memory and write their accumulators, unless they have.
  void finish_products(const BlockEnvironment& block, std::uint64_t count);

  // Where the live lanes are, for reports.
  std::vector<LaneGroup> lane_groups() const;

  // The calls that the first of `lanes` is in, the outermost first. None unless it is at `pc`.
  std::vector<std::uint32_t> callers(std::uint32_t lanes, std::uint32_t pc) const;
  bool may_be_in_call() const { return !groups_.converged() || groups_.current().depth != 0; }

  // Tries to prove that `lanes` only poll; blocked ones are taken as about to be resumed. It takes microseconds, and
  // changes nothing that the kernel can see. A loop that makes requests is proved only after it has gone round once
  // since an earlier call, with no change to memory in between, so ask again from time to time. That is not needed for
  // the waits that are known to be `failing`.
  std::optional<PollingProof> prove_polling(const BlockEnvironment& block, std::uint32_t lanes,
                                            const ChangedBytes& changed_by_others = {},
                                            std::span<const MbarrierStep> failing = {});

  // What it would soon do to mbarriers if all its waits succeeded. A guess, since it runs ahead without writing memory.
  std::vector<MbarrierStep> signals_ahead(const BlockEnvironment& block) const;

  // Whether it has run an instruction that can wait for another thread, such as a volatile load, since the last call.
  bool take_polled() { return std::exchange(polled_, false); }

  // Stops the watch on single instructions that a proof may have begun, which slows the warp down.
  void forget_profiles() { history_.forget_profiles(); }

  // Asks the host to fetch the registers that the next instruction most likely uses.
  void prefetch() const {
    for (const unsigned slot : {next().reads[0], next().reads[1], next().writes[0]}) {
      const RegisterRow& row = threads_.rows[slot < rows_ ? slot : predicate_row_];
      __builtin_prefetch(&row.front());
      __builtin_prefetch(&row.back());
    }
  }

 private:
  bool is_plain(const BlockEnvironment& block) const;
  bool step_plainly(const PtxOp& op, PtxContext& context);
  void step(const PtxOp& op, PtxContext& context);
  void move_together(const PtxContext& context);
  void move_on(const PtxOp& op, const PtxContext& context, std::uint32_t guarded_lanes);
  void finish_requests(std::uint32_t lanes, std::uint64_t result);

  const PtxCode* code_ = nullptr;
  const IssueInfo* issue_ = nullptr;
  std::uint32_t live_ = 0;
  std::uint32_t blocked_ = 0;
  std::uint16_t rows_ = 0;  // The slots beyond them are predicates.
  std::uint16_t predicate_row_ = 0;
  bool polled_ = false;
  bool suspected_ = false;  // A proof has been tried, so history_ keeps its answers and perhaps profiles.
  LaneGroups groups_;
  ThreadState threads_;
  WarpHistory history_;
};

}  // namespace cbar
