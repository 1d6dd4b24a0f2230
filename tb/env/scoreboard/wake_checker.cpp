#include "tb/env/scoreboard/wake_checker.h"

#include <fmt/core.h>

#include <algorithm>

namespace cbar {

WakeChecker::WakeChecker(SmId sm, DeviceRules& rules, QueryBounds& bounds, const CheckClock& clock)
    : sm_(sm), rules_(&rules), bounds_(&bounds), clock_(&clock), warps_(kMaxWarps) {}

void WakeChecker::add(const BlockRules& block, WarpId warp, const Debt& debt) {
  WarpDebts& entry = warps_[index(warp)];
  entry.slot = block.address().slot;
  entry.debts.push_back(debt);
  owed_ |= bit(warp);
}

void WakeChecker::expect(const BlockRules& block, const Wake& wake) {
  const Cause cause = (wake.warps & block.cluster_waiters()) != 0 ? Cause::kClusterRound : Cause::kBarrier;
  const StatusRange exact{{wake.result, wake.result}, block.rounds()};
  for (const WarpId warp : Members<WarpId>(wake.warps)) {
    add(block, warp, {cause, wake.lanes & block.live_lanes(warp), exact, clock_->timer.mark()});
  }
}

void WakeChecker::expect_answer(const BlockRules& block, const Operation& query) {
  const bool is_test = query.opcode == Opcode::kClusterTest;
  const StatusRange range =
      is_test ? StatusRange{bounds_->test(block, query.warp), block.rounds()} : bounds_->status(block, query.warp);
  add(block, query.warp, {is_test ? Cause::kTest : Cause::kStatus, query.lanes, range, clock_->timer.mark()});
}

void WakeChecker::fix_answers(const BlockRules& block) {
  for (const unsigned warp : Members(owed_ & block.place().warps)) {
    for (Debt& debt : warps_[warp].debts) {
      if (debt.cause != Cause::kStatus) continue;
      debt.range.widen(rules_->cluster_of(block));
      debt.cause = Cause::kFixedStatus;
    }
  }
}

void WakeChecker::forget(WarpMask warps) {
  for (const unsigned warp : Members(warps)) {
    warps_[warp].debts.clear();
    warps_[warp].park_due.reset();
  }
  owed_ &= ~warps;
}

void WakeChecker::check(const Wake& wake) {
  if (wake.warps == 0) fail_check(*clock_, {sm_}, "a wake names no warp", "no wake", spell_out(wake));
  for (const WarpId warp : Members<WarpId>(wake.warps)) check_warp(warp, wake);
}

void WakeChecker::check_warp(WarpId warp, const Wake& wake) {
  WarpDebts& entry = warps_[index(warp)];
  const BlockRules* block = entry.debts.empty() ? rules_->owner(sm_, warp) : &rules_->block({sm_, entry.slot});
  if (block == nullptr || block->stage() < SlotStage::kRunning || block->stage() == SlotStage::kQuiet) {
    fail_check(*clock_, {sm_, {}, warp}, "a warp is woken that is in no running block", "no wake", spell_out(wake));
  }
  const CheckLocation location{sm_, block->address().slot, warp};
  LaneMask unexplained = wake.lanes & block->live_lanes(warp);
  if (unexplained == 0) fail_check(*clock_, location, "a wake names no live lane", "no wake", spell_out(wake));

  for (auto debt = entry.debts.begin(); debt != entry.debts.end();) {
    if ((debt->lanes & unexplained) == 0) {
      ++debt;
      continue;
    }
    if (!is_subset(debt->lanes, unexplained)) {
      fail_check(*clock_, location, "a wake leaves out some lanes", spell_debt(*debt), spell_out(wake));
    }
    check_result(*block, warp, *debt, wake);
    unexplained &= ~debt->lanes;
    debt = entry.debts.erase(debt);
  }
  if (entry.debts.empty()) owed_ &= ~bit(warp);
  if (unexplained == 0) return;

  if (unexplained != block->parked_wait(warp).lanes) {
    const bool running = is_subset(unexplained, block->running_lanes(warp));
    fail_check(*clock_, location, running ? "lanes are woken that do not wait" : "lanes are woken early",
               fmt::format("no wake of lanes {:#x}", unexplained), spell_out(wake));
  }
  check_parked(*block, warp, wake);
  rules_->block(block->address()).unpark(warp);
  entry.park_due.reset();
}

void WakeChecker::check_result(const BlockRules& block, WarpId warp, Debt& debt, const Wake& wake) {
  if (debt.cause == Cause::kStatus) debt.range.widen(rules_->cluster_of(block));
  const bool is_status = debt.cause >= Cause::kStatus;
  if (!(is_status ? debt.range.contains(wake.result) : debt.range.ResultRange::contains(wake.result))) {
    fail_check(*clock_, {sm_, block.address().slot, warp},
               debt.cause >= Cause::kTest ? "a query has an impossible answer" : "a wake has the wrong result",
               spell_debt(debt), spell_out(wake));
  }
  if (debt.cause == Cause::kClusterRound || (debt.cause == Cause::kTest && wake.result == 1)) {
    bounds_->note_rounds(block, debt.range.round);
  }
}

void WakeChecker::check_parked(const BlockRules& block, WarpId warp, const Wake& wake) const {
  const ParkedWait& park = block.parked_wait(warp);
  const bool timed_out = park.deadline <= std::min(clock_->executed(), park.passed_at) + kTimerSlack;
  if ((wake.result == 1 && park.passed()) || (wake.result == 0 && timed_out)) return;
  fail_check(*clock_, {sm_, block.address().slot, warp}, "a parked wait ends wrongly",
             park.passed() ? "result 1, since the phase has ended"
                           : fmt::format("result 0 in cycle {}, since the phase is open", park.deadline + 1),
             spell_out(wake));
}

void WakeChecker::check_none_owed(WarpMask warps, const SlotEvent& event) const {
  for (const WarpId warp : Members<WarpId>(owed_ & warps)) {
    fail_check(*clock_, {sm_, event.slot, warp}, "a block is drained before its wake",
               spell_debt(warps_[index(warp)].debts.front()), spell_out(event));
  }
}

void WakeChecker::audit(WarpMask warps) {
  const ResponseTimer& timer = clock_->timer;
  for (const WarpId warp : Members<WarpId>(owed_ & warps)) {
    const WarpDebts& entry = warps_[index(warp)];
    if (timer.expired(entry.debts.front().since)) {
      fail_overdue(*clock_, {sm_, entry.slot, warp}, "a wake", spell_debt(entry.debts.front()));
    }
  }
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) {
    const BlockRules& block = rules_->block({sm_, slot});
    for (const WarpId warp : Members<WarpId>(block.held() ? 0 : block.parked() & warps)) {
      const ParkedWait& park = block.parked_wait(warp);
      if (park.due() > clock_->now) continue;
      std::optional<ResponseTimer::Mark>& due = warps_[index(warp)].park_due;
      if (!due) due = timer.mark();
      if (!timer.expired(*due)) continue;
      fail_overdue(*clock_, {sm_, slot, warp}, "the end of a parked wait",
                   fmt::format("a wake of lanes {:#x} since cycle {}", park.lanes, park.due()));
    }
  }
}

Cycle WakeChecker::next_due(WarpMask warps) const {
  if ((owed_ & warps) != 0) return clock_->now;
  Cycle due = kNever;
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) {
    const BlockRules& block = rules_->block({sm_, slot});
    if ((block.place().warps & warps) != 0) due = std::min(due, block.next_due());
  }
  return due;
}

std::string WakeChecker::spell_debt(const Debt& debt) {
  const StatusRange& range = debt.range;
  if (range.least == range.most) return fmt::format("a wake of lanes {:#x} with result {}", debt.lanes, range.most);
  return fmt::format("a wake of lanes {:#x} with a consistent result that has bits {:#x} and none outside {:#x}",
                     debt.lanes, range.least, range.most);
}

}  // namespace cbar
