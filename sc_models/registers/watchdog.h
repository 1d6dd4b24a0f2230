// Finds a warp that has waited for a whole period, with one timer for all warps.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "sc_models/ports/sizes.h"

namespace cbar {

using WarpsBySm = std::array<WarpMask, kMaxLinks>;

struct WatchdogBark {
  SmId sm{};
  WarpId warp{};
};

class Watchdog {
 public:
  void forget() { suspects_ = {}; }

  // One cycle in which the watchdog is on.
  std::optional<WatchdogBark> watch(std::uint32_t time, std::uint32_t period, const WarpsBySm& waiting) {
    for (unsigned sm = 0; sm < kMaxLinks; ++sm) suspects_[sm] &= waiting[sm];
    if (!has_suspects()) {
      suspects_ = waiting;
      deadline_ = time + period;
      return std::nullopt;
    }
    if (cycles_left(time) > 0) return std::nullopt;
    unsigned sm = 0;
    while (suspects_[sm] == 0) ++sm;
    const WatchdogBark bark{static_cast<SmId>(sm), static_cast<WarpId>(lowest_bit(suspects_[sm]))};
    forget();
    return bark;
  }

  Cycle alarm(Cycle now) const { return has_suspects() ? now + std::max(cycles_left(now), 0) : kNever; }

 private:
  std::int32_t cycles_left(std::uint32_t time) const { return static_cast<std::int32_t>(deadline_ - time); }
  bool has_suspects() const { return suspects_ != WarpsBySm{}; }

  WarpsBySm suspects_{};
  std::uint32_t deadline_ = 0;
};

}  // namespace cbar
