// The warp schedulers of one SM. A warp that waits for a time costs nothing until that time has come.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "tb/harness/gpu/device_state.h"

namespace cbar {

// Warp w belongs to scheduler w % schedulers.
class WarpScheduler {
 public:
  explicit WarpScheduler(DeviceState& state);

  // Makes a warp the youngest.
  void welcome(WarpId warp) { born_[index(warp)] = ++births_; }

  // A warp is ready, or has a timer, or is neither. These two need it to be neither.
  void make_ready(WarpId warp) { ready_ |= bit(warp); }
  void set_timer(WarpId warp, Cycle due) {
    due_[index(warp)] = due;
    timed_ |= bit(warp);
    if (due - state_->now < kWheel) {
      wheel_[due % kWheel] |= bit(warp);
      wheel_used_ |= bit(due % kWheel);
    } else {
      distant_ |= bit(warp);
      distant_due_ = std::min(distant_due_, due);
    }
  }

  void withdraw(WarpId warp) {
    ready_ &= ~bit(warp);
    if ((timed_ & bit(warp)) != 0) cancel_timer(warp);
  }

  // The warps that issue in this cycle, which are then no longer ready. Call it in each cycle that next() names.
  WarpMask choose(bool port_is_behind);

  // The first cycle, from `from` on, in which a warp may be ready.
  Cycle next(Cycle from) const {
    if (ready_ != 0) return from;
    if (wheel_used_ == 0) return distant_due_;
    return std::min(distant_due_, from + lowest_bit(std::rotr(wheel_used_, static_cast<int>(from % kWheel))));
  }

 private:
  static constexpr unsigned kWheel = 64;

  struct Scheduler {
    WarpMask warps = 0;
    WarpMask turn = 0;  // Those that come before the others in round-robin order.
    unsigned issued = 0;
  };

  void cancel_timer(WarpId warp);
  void expire_timers();
  unsigned choose(Scheduler& scheduler, WarpMask candidates);
  unsigned oldest(WarpMask candidates) const;

  DeviceState* state_;
  std::vector<Scheduler> schedulers_;
  WarpMask ready_ = 0;
  WarpMask timed_ = 0;
  std::uint64_t wheel_used_ = 0;
  WarpMask distant_ = 0;  // Too far ahead for the wheel.
  Cycle distant_due_ = kNever;
  std::array<WarpMask, kWheel> wheel_{};
  std::array<Cycle, kMaxWarps> due_{};
  std::array<std::uint64_t, kMaxWarps> born_{};
  std::uint64_t births_ = 0;
};

}  // namespace cbar
