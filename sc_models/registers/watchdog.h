// Finds a warp that has waited for a whole period, with one timer for all warps.
#pragma once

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
  std::optional<WatchdogBark> watch(Cycle now, std::uint32_t period, const WarpsBySm& waiting) {
    for (unsigned sm = 0; sm < kMaxLinks; ++sm) suspects_[sm] &= waiting[sm];
    if (!has_suspects()) {
      suspects_ = waiting;
      deadline_ = now + period;
      return std::nullopt;
    }
    if (now < deadline_) return std::nullopt;
    unsigned sm = 0;
    while (suspects_[sm] == 0) ++sm;
    const WatchdogBark bark{static_cast<SmId>(sm), static_cast<WarpId>(lowest_bit(suspects_[sm]))};
    forget();
    return bark;
  }

  Cycle alarm() const { return has_suspects() ? deadline_ : kNever; }

 private:
  bool has_suspects() const { return suspects_ != WarpsBySm{}; }

  WarpsBySm suspects_{};
  Cycle deadline_ = 0;
};

}  // namespace cbar
