// Finds out that warps which still run only poll for something that nothing will change. docs/harness.md has the rules.
#pragma once

#include <optional>
#include <vector>

#include "tb/harness/gpu/dispatcher.h"
#include "tb/harness/gpu/polled_words.h"

namespace cbar {

class HangDetector {
 public:
  HangDetector(DeviceState& state, const Residency& residency, const Dispatcher& dispatcher)
      : state_(&state), residency_(&residency), dispatcher_(&dispatcher) {}

  // Call it after each cycle in which something happened. It looks only as often as costs little.
  bool due() { return state_->instructions + ++cycles_ >= next_look_; }
  std::optional<GpuFault> look();

  // Call it when nothing at all happens until a try_wait times out. A hang is then found as it begins.
  std::optional<GpuFault> look_at_rest(Cycle time_out);

  // The deadlock of a device on which nothing can happen any more.
  GpuFault standstill() const;

 private:
  // What the live warps were found to do.
  struct Survey {
    std::uint64_t warps = 0;
    std::uint64_t proofs_tried = 0;
    std::uint64_t proved = 0;
    bool stuck = true;       // Every lane is blocked or polls, and no copy is in flight.
    bool unsure = false;     // The loops write or arrive somewhere, memory changed under them, or a proof assumes.
    bool brief = true;       // The loops do next to nothing but poll.
    bool contended = false;  // One loop waits for what another changes.
    Cycle repeated_since = kNever;  // The earliest of the proofs'.
    Cycle rewritten_since = kNever;
    std::vector<const PolledObject*> polled;  // In memory.
    ChangedBytes changed;
  };

  template <class Visit>
  void for_each_live_warp(Visit visit) const;
  void examine(WarpRun& warp, Survey& survey) const;
  void remember(Survey& survey);
  void start_waiting();
  bool has_waited_enough(const Survey& survey);
  bool has_drawn_enough(const Survey& survey);
  bool reaches_poll_limit(bool progressed);
  GpuFault deadlock(bool presumed, std::string detail) const;

  DeviceState* state_;
  const Residency* residency_;
  const Dispatcher* dispatcher_;
  std::uint64_t cycles_ = 0;
  std::uint64_t next_look_ = 0;

  // As of the last look.
  Cycle looked_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t changes_at_rest_ = 0;
  unsigned certain_looks_ = 0;
  std::size_t changed_bytes_ = 0;
  Cycle stuck_since_cycle_ = 0;
  unsigned stuck_looks_ = 0;

  // Since a warp was last found to do more than poll: what the loops change, and the values of each polled word.
  ChangedBytes changed_;
  PolledWords words_;

  // In instructions.
  std::uint64_t stuck_since_ = 0;
  std::uint64_t polling_since_ = 0;  // Whatever the polled words have done.
  Cycle polling_since_cycle_ = 0;
  std::uint64_t barren_since_ = 0;
  bool half_way_ = false;
};

}  // namespace cbar
