// The 16 named barriers of each block. The first arrival of a round sets its terms, and the last ends it.
#pragma once

#include <array>
#include <bit>

#include "sc_models/barrier/step_types.h"
#include "sc_models/ports/context.h"
#include "sc_models/ports/probes.h"

namespace cbar {

class NamedBarriers {
 public:
  struct Outcome {
    Finding finding;
    WarpMask woken = 0;
    std::uint32_t result = 0;
  };

  static Finding check_operands(const Operation& op, const HardwareSizes& sizes) {
    if (index(op.id) >= kNamedBarriers) return FaultKind::kBadBarrierId;
    const std::uint32_t count = op.has_count ? op.count : 0;
    if (count == 0 && op.opcode == Opcode::kArrive) return FaultKind::kBadCount;
    if (count % sizes.lanes != 0 || count > sizes.block_warps * sizes.lanes) return FaultKind::kBadCount;
    return {};
  }

  WarpMask waiting() const { return waiting_; }

  std::uint16_t open_ids(SlotId slot) const {
    std::uint16_t open = 0;
    for (unsigned id = 0; id < kNamedBarriers; ++id)
      set_member(open, id, barriers_[index(slot)][id].round.arrivals != 0);
    return open;
  }

  // A warp whose live lanes have all gathered.
  Outcome arrive(const BlockView& block, WarpId warp, const GatherState& arrival) {
    Barrier& barrier = at(block.slot, arrival.id);
    NamedState& round = barrier.round;
    const WarpMask seen = bit(warp_in_block(block.warps, warp));
    const Reduction reduction = reduction_of(arrival.opcode);

    Finding finding;
    if (round.arrivals == 0) {
      round = {.target = arrival.target, .reduction = reduction, .aligned = arrival.aligned, .tag = arrival.tag};
    } else {
      finding = check_terms(round, arrival, seen);
      if (is_fault(finding)) return {finding};
    }

    ++round.arrivals;
    round.seen |= seen;
    if (reduction != Reduction::kNone) {
      round.sum += std::popcount(reduction == Reduction::kAnd ? arrival.lanes & ~arrival.votes : arrival.votes);
    }

    const WarpMask present = barrier.waiters | bit(warp);
    if (round.target != 0 ? round.arrivals == round.target : is_subset(block.live, present)) {
      return {finding, present, close(barrier)};
    }
    if (arrival.opcode == Opcode::kArrive) return {finding, bit(warp)};
    add_waiter(barrier, warp, arrival.id);
    return {finding};
  }

  // An exit has left only warps with a named wait. If they are at one barrier without a count, nobody is missing.
  Outcome complete_after_exit(const BlockView& block) {
    Barrier& barrier = at(block.slot, wait_ids_[lowest_bit(block.live)]);
    if (barrier.round.target != 0 || !is_subset(block.live, barrier.waiters)) return {};
    return {.woken = barrier.waiters, .result = close(barrier)};
  }

  NamedReply reply(SlotId slot, BarrierId id) const {
    const Barrier& barrier = barriers_[index(slot)][index(id)];
    return {.id = id, .arrivals = barrier.round.arrivals, .target = barrier.round.target, .waiters = barrier.waiters};
  }

  void read(SlotId slot, BlockState& state) const {
    for (unsigned id = 0; id < kNamedBarriers; ++id) state.named[id] = barriers_[index(slot)][id].round;
  }

  void write(SlotId slot, const BlockState& state) {
    for (unsigned id = 0; id < kNamedBarriers; ++id) barriers_[index(slot)][id].round = state.named[id];
  }

  void read(WarpId warp, WarpState& state) const {
    state.named_wait = has_member(waiting_, warp);
    state.wait_id = state.named_wait ? wait_ids_[index(warp)] : BarrierId{};
  }

  void write(SlotId slot, WarpId warp, const WarpState& state) {
    set_member(at(slot, wait_ids_[index(warp)]).waiters, warp, false);
    set_member(waiting_, warp, false);
    if (state.named_wait) add_waiter(at(slot, state.wait_id), warp, state.wait_id);
  }

 private:
  struct Barrier {
    NamedState round;
    WarpMask waiters = 0;
  };

  static Reduction reduction_of(Opcode opcode) {
    constexpr std::array kReductions = {Reduction::kPopc, Reduction::kAnd, Reduction::kOr};
    return is_reduction(opcode) ? kReductions[index(opcode) - index(Opcode::kRedPopc)] : Reduction::kNone;
  }

  static Finding check_terms(const NamedState& round, const GatherState& arrival, WarpMask seen) {
    if (arrival.target != round.target) return FaultKind::kCountMismatch;
    if (reduction_of(arrival.opcode) != round.reduction) return FaultKind::kMixedReduction;
    if ((round.seen & seen) != 0) return FaultKind::kArrivedTwice;
    if (round.target == 0 && round.aligned && arrival.aligned && round.tag != arrival.tag) {
      return FaultKind::kDifferentSites;
    }
    return {};
  }

  static std::uint32_t result_of(const NamedState& round) {
    if (round.reduction == Reduction::kAnd) return round.sum == 0 ? 1 : 0;
    if (round.reduction == Reduction::kOr) return round.sum != 0 ? 1 : 0;
    return round.sum;
  }

  Barrier& at(SlotId slot, BarrierId id) { return barriers_[index(slot)][index(id)]; }

  void add_waiter(Barrier& barrier, WarpId warp, BarrierId id) {
    barrier.waiters |= bit(warp);
    waiting_ |= bit(warp);
    wait_ids_[index(warp)] = id;
  }

  // Ends the round and returns its result.
  std::uint32_t close(Barrier& barrier) {
    const std::uint32_t result = result_of(barrier.round);
    waiting_ &= ~barrier.waiters;
    barrier = {};
    return result;
  }

  WarpMask waiting_ = 0;
  std::array<BarrierId, kMaxWarps> wait_ids_{};
  std::array<std::array<Barrier, kNamedBarriers>, kMaxSlots> barriers_{};
};

}  // namespace cbar
