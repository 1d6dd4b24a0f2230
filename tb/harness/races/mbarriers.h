// One warp's use of one mbarrier: what it releases and acquires, and whether its phase is the same in every schedule.
#pragma once

#include "tb/harness/races/access_check.h"

namespace cbar {

class MbarrierCheck {
 public:
  // Whether there can be an object. The hardware refuses the others.
  static bool can_name(const TrackedWarp& warp, std::uint32_t rank, std::uint32_t offset);

  MbarrierCheck(CheckerState& state, TrackedWarp& warp, std::uint32_t rank, std::uint32_t offset);

  void issued(const Operation& operation, Strength strength);
  void passed(std::uint32_t lanes, const TrackedWarp::Request& wait, Strength strength);

  // A copy that completes on it acts as the open phase.
  Access copy_event(AccessUse use, std::uint32_t lanes) const;
  void complete_copy(std::uint32_t lanes, std::uint32_t bytes, bool releases);

  // cp.async.mbarrier.arrive
  void arrive_after_copies(std::uint32_t lanes, bool counts);

 private:
  using Step = MbarrierPhase::Step;

  void touch(const Access& event, bool repeats_init = false);
  void set_up(const Operation& operation);
  void begin_wait(std::uint32_t lanes, bool parity);
  template <class Release>
  void advance(const std::optional<Operation>& operation, Step step, Release release);
  void end_phase();
  void check_extension(const MbarrierPhase& phase, std::size_t step);
  const Step* step_not_before(std::uint32_t time, std::uint32_t lanes);
  Stamp end_of(std::uint32_t time) const;
  void report(RaceCause cause, const Access& later, const Access* earlier);

  CheckerState& state_;
  TrackedWarp& warp_;
  TrackedBlock& owner_;
  std::uint32_t offset_;
  TrackedMbarrier& object_;
};

}  // namespace cbar
