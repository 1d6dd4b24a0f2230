// The wakes that one unit owes, and the check of those that it shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/env/scoreboard/findings.h"
#include "tb/env/scoreboard/query_bounds.h"

namespace cbar {

// A commit may show a few cycles after its step, so times that count from a step are known only this closely.
inline constexpr Cycle kTimerSlack = 4;

class WakeChecker {
 public:
  WakeChecker(SmId sm, DeviceRules& rules, QueryBounds& bounds, const CheckClock& clock);

  void expect(const BlockRules& block, const Wake& wake);
  void expect_answer(const BlockRules& block, const Operation& query);
  // The cluster is about to be dissolved, so its status can change no more.
  void fix_answers(const BlockRules& block);
  void forget(WarpMask warps);

  void check(const Wake& wake);

  // Of these warps, which are not excused by a fault or an abort.
  void check_none_owed(WarpMask warps, const SlotEvent& event) const;
  void audit(WarpMask warps);
  Cycle next_due(WarpMask warps) const;
  WarpMask owed() const { return owed_; }

 private:
  enum class Cause : std::uint8_t { kBarrier, kClusterRound, kTest, kStatus, kFixedStatus };

  struct Debt {
    Cause cause{};
    LaneMask lanes = 0;
    StatusRange range;
    ResponseTimer::Mark since{};
  };

  struct WarpDebts {
    SlotId slot{};
    std::vector<Debt> debts;
    std::optional<ResponseTimer::Mark> park_due;
  };

  void add(const BlockRules& block, WarpId warp, const Debt& debt);
  void check_warp(WarpId warp, const Wake& wake);
  void check_result(const BlockRules& block, WarpId warp, Debt& debt, const Wake& wake);
  void check_parked(const BlockRules& block, WarpId warp, const Wake& wake) const;
  static std::string spell_debt(const Debt& debt);

  SmId sm_;
  DeviceRules* rules_;
  QueryBounds* bounds_;
  const CheckClock* clock_;
  std::vector<WarpDebts> warps_;
  WarpMask owed_ = 0;
};

}  // namespace cbar
