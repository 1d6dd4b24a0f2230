// Finds out that warps which still run only poll for something that nothing will change. docs/harness.md has the rules.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sc_models/gpu/dispatcher.h"

namespace cbar {

class HangDetector {
 public:
  HangDetector(DeviceState& state, const Residency& residency, const Dispatcher& dispatcher)
      : state_(&state), residency_(&residency), dispatcher_(&dispatcher) {}

  // Call it after each cycle in which something happened. It looks only as often as costs little.
  bool due() { return state_->instructions + ++cycles_ >= next_look_; }
  std::optional<GpuFault> look();

  // The deadlock of a device on which nothing can happen any more.
  GpuFault standstill() const;

 private:
  // What the live warps were found to do.
  struct Survey {
    std::uint64_t warps = 0;
    std::uint64_t proofs_tried = 0;
    std::uint64_t proved = 0;
    bool stuck = true;          // Every lane is blocked or polls, and no copy is in flight.
    bool side_effects = false;  // The polling loops write or arrive somewhere, or memory changed under them.
    std::uint64_t values = 0;   // A hash of what they read in memory.
    std::vector<std::span<const std::uint8_t>> polled;
    std::vector<const std::uint8_t*> changed;
  };

  template <class Visit>
  void for_each_live_warp(Visit visit) const;
  void examine(WarpRun& warp, Survey& survey) const;
  bool watchdog_bites(bool progressed);
  GpuFault deadlock(bool presumed, std::string detail) const;

  DeviceState* state_;
  const Residency* residency_;
  const Dispatcher* dispatcher_;
  std::uint64_t cycles_ = 0;
  std::uint64_t next_look_ = 0;

  // As of the last look.
  Cycle looked_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t values_ = 0;
  unsigned certain_looks_ = 0;

  // In instructions.
  std::uint64_t stuck_since_ = 0;
  std::uint64_t barren_since_ = 0;
  bool half_way_ = false;
};

}  // namespace cbar
