// The try_waits that are suspended, one for each warp at most. A single timer holds the earliest deadline. When it
// expires, or a phase ends, the warps concerned are scanned one by one.
#pragma once

#include <array>
#include <optional>

#include "sc_models/barrier/step_types.h"
#include "sc_models/ports/messages.h"

namespace cbar {

// Zero once `deadline` has been reached. Time wraps, so only differences count.
constexpr std::uint32_t cycles_until(std::uint32_t deadline, std::uint32_t time) {
  return static_cast<std::int32_t>(time - deadline) >= 0 ? 0 : deadline - time;
}

class ParkedWaits {
 public:
  WarpMask parked() const { return parked_; }
  WarpMask to_scan() const { return scan_; }
  const std::optional<std::uint32_t>& timer() const { return timer_; }

  // Returns false if the wait has to fail at once.
  bool park(const Errand& wait, std::uint32_t time) {
    if (wait.value == 0 || has_member(parked_, wait.warp)) return false;
    const std::uint32_t deadline = time + wait.value;
    waits_[index(wait.warp)] = {wait.lanes, wait.address, deadline};
    parked_ |= bit(wait.warp);
    arm(deadline);
    return true;
  }

  void end_phase(WarpMask block, std::uint32_t address) {
    for (const unsigned warp : Members(parked_ & block)) {
      if (waits_[warp].address != address) continue;
      passed_ |= bit(warp);
      scan_ |= bit(warp);
    }
  }

  void rescan(WarpMask warps) { scan_ |= parked_ & warps; }
  void cancel_scan(WarpMask warps) { scan_ &= ~warps; }

  void before_step(std::uint32_t time) {
    if (!timer_ || cycles_until(*timer_, time) > 0) return;
    timer_.reset();
    scan_ |= parked_;
  }

  void after_step() {
    if (parked_ == 0) timer_.reset();
  }

  std::optional<Wake> scan(WarpId warp, WarpMask held, std::uint32_t time) {
    cancel_scan(bit(warp));
    if (!has_member(parked_ & ~held, warp)) return std::nullopt;
    const Wait& wait = waits_[index(warp)];
    const bool passed = has_member(passed_, warp);
    if (!passed && cycles_until(wait.deadline, time) > 0) {
      arm(wait.deadline);
      return std::nullopt;
    }
    parked_ &= ~bit(warp);
    passed_ &= ~bit(warp);
    return Wake{bit(warp), wait.lanes, passed ? 1U : 0U};
  }

  ParkState read(WarpId warp, std::uint32_t time) const {
    if (!has_member(parked_, warp)) return {};
    const Wait& wait = waits_[index(warp)];
    return {.lanes = wait.lanes,
            .address = wait.address,
            .remaining = cycles_until(wait.deadline, time),
            .passed = has_member(passed_, warp)};
  }

  void write(WarpId warp, const ParkState& state, std::uint32_t time) {
    waits_[index(warp)] = {state.lanes, state.address, time + state.remaining};
    set_member(parked_, warp, state.lanes != 0);
    set_member(passed_, warp, state.passed);
  }

 private:
  struct Wait {
    LaneMask lanes = 0;
    std::uint32_t address = 0;
    std::uint32_t deadline = 0;
  };

  void arm(std::uint32_t deadline) {
    if (!timer_ || cycles_until(*timer_, deadline) > 0) timer_ = deadline;
  }

  WarpMask parked_ = 0;
  WarpMask passed_ = 0;
  WarpMask scan_ = 0;
  std::optional<std::uint32_t> timer_;
  std::array<Wait, kMaxWarps> waits_{};
};

}  // namespace cbar
