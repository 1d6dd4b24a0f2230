#include "tb/harness/gpu/warp_scheduler.h"

#include <utility>

namespace cbar {
namespace {

// Oldest-first gives one issue in this many to the next warp in turn, so that an old warp that spins starves nobody.
constexpr unsigned kFairShare = 16;

// Loosely timed, an SM starts one warp a cycle, none while its barrier port is behind, and the turn passes only this
// often. A few blocks then do many rounds while they are in the host's cache.
constexpr Cycle kTimeSlice = 64;

}  // namespace

WarpScheduler::WarpScheduler(DeviceState& state) : state_(&state), schedulers_(state.config.schedulers) {
  for (unsigned warp = 0; warp < kMaxWarps; ++warp) schedulers_[warp % schedulers_.size()].warps |= bit(warp);
}

void WarpScheduler::cancel_timer(WarpId warp) {
  const unsigned place = due_[index(warp)] % kWheel;
  timed_ &= ~bit(warp);
  distant_ &= ~bit(warp);
  wheel_[place] &= ~bit(warp);
  if (wheel_[place] == 0) wheel_used_ &= ~bit(place);
  if (distant_ == 0) distant_due_ = kNever;
}

void WarpScheduler::expire_timers() {
  const Cycle now = state_->now;
  WarpMask expired = std::exchange(wheel_[now % kWheel], 0);
  wheel_used_ &= ~bit(now % kWheel);
  if (now >= distant_due_) {
    distant_due_ = kNever;
    for (const unsigned warp : Members(distant_)) {
      if (due_[warp] <= now) {
        expired |= bit(warp);
      } else {
        distant_due_ = std::min(distant_due_, due_[warp]);
      }
    }
    distant_ &= ~expired;
  }
  timed_ &= ~expired;
  ready_ |= expired;
}

WarpMask WarpScheduler::choose(bool port_is_behind) {
  expire_timers();
  if (ready_ == 0) return 0;
  WarpMask chosen = 0;
  if (state_->options.loosely_timed && state_->options.schedule == WarpSchedule::kRoundRobin) {
    if (port_is_behind) return 0;
    const unsigned first = state_->now / kTimeSlice % kMaxWarps;
    chosen = bit((first + lowest_bit(std::rotr(ready_, static_cast<int>(first)))) % kMaxWarps);
  } else {
    for (Scheduler& scheduler : schedulers_) {
      const WarpMask candidates = ready_ & scheduler.warps;
      if (candidates != 0) chosen |= bit(choose(scheduler, candidates));
    }
  }
  ready_ &= ~chosen;
  return chosen;
}

inline unsigned WarpScheduler::choose(Scheduler& scheduler, WarpMask candidates) {
  const WarpSchedule schedule = state_->options.schedule;
  if (schedule == WarpSchedule::kRandom) {
    for (auto skip = state_->random_below(std::popcount(candidates)); skip > 0; --skip) candidates &= candidates - 1;
    return lowest_bit(candidates);
  }
  if (schedule == WarpSchedule::kOldest && ++scheduler.issued % kFairShare != 0) return oldest(candidates);
  const WarpMask first = candidates & scheduler.turn;
  const unsigned warp = lowest_bit(first != 0 ? first : candidates);
  scheduler.turn = ~WarpMask{1} << warp;
  return warp;
}

unsigned WarpScheduler::oldest(WarpMask candidates) const {
  unsigned best = lowest_bit(candidates);
  for (const unsigned warp : Members(candidates)) {
    if (born_[warp] < born_[best]) best = warp;
  }
  return best;
}

}  // namespace cbar
