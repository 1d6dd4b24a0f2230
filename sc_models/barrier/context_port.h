// Knows which block is in each slot and how far it is through its life, and moves its state in and out word by word.
#pragma once

#include <array>

#include "sc_models/barrier/barrier_tables.h"
#include "sc_models/ports/context.h"

namespace cbar {

class ContextPort {
 public:
  const BlockPlace& placement(SlotId slot) const { return placements_[index(slot)]; }
  bool occupied(SlotId slot) const { return placement(slot).warps != 0; }
  bool frozen(SlotId slot) const { return has_member(frozen_, slot); }
  bool aborting(SlotId slot) const { return has_member(aborting_, slot); }
  WarpMask held() const { return held_; }      // Warps whose block is not running.
  SlotMask unsent() const { return unsent_; }  // Slots whose fault the interconnect has yet to hear of.

  void load(SlotId slot, const BlockPlace& place) {
    placements_[index(slot)] = place;
    hold(slot);
  }

  void rejoin(SlotId slot) { set_member(leaving_, slot, false); }
  void start(SlotId slot) { held_ &= ~placement(slot).warps; }
  void hold(SlotId slot) { held_ |= placement(slot).warps; }

  void freeze(SlotId slot) {
    frozen_ |= bit(slot);
    hold(slot);
  }

  void latch_fault(SlotId slot) {
    freeze(slot);
    if (!has_member(leaving_, slot)) unsent_ |= bit(slot);
  }

  // Returns whether the fault still had to be sent.
  bool take_unsent_fault(SlotId slot) {
    const bool due = has_member(unsent_, slot);
    unsent_ &= ~bit(slot);
    return due;
  }

  void quiesce(SlotId slot) {
    leaving_ |= bit(slot);
    unsent_ &= ~bit(slot);
  }

  void abort(SlotId slot) {
    quiesce(slot);
    freeze(slot);
    aborting_ |= bit(slot);
  }

  void free(SlotId slot, BarrierTables& tables) {
    const WarpMask warps = placement(slot).warps;
    for (const auto warp : Members<WarpId>(warps)) tables.write(slot, warp, {}, 0);
    tables.write(slot, {});
    tables.parked_waits.cancel_scan(warps);
    held_ &= ~warps;
    for (SlotMask* slots : {&frozen_, &leaving_, &aborting_, &unsent_}) set_member(*slots, slot, false);
    placements_[index(slot)] = {};
  }

  std::uint64_t save(const Command& command, const BarrierTables& tables, std::uint32_t time) {
    return read_context_word(window_, open_window(command, tables, time));
  }

  void restore(const Command& command, BarrierTables& tables, std::uint32_t time) {
    write_context_word(window_, {open_window(command, tables, time), command.data});
    if (is_of_warp(command.part)) {
      tables.write(command.slot, command.warp, window_.warps.front(), time);
    } else {
      tables.write(command.slot, window_);
    }
  }

  void inspect(SlotId slot, const BarrierTables& tables, std::uint32_t time, SlotState& state) const {
    state.occupied = occupied(slot);
    state.frozen = frozen(slot);
    state.place = placement(slot);
    tables.read(slot, state.block);
    state.block.warps.resize(std::popcount(state.place.warps));
    auto next = state.block.warps.begin();
    for (const auto warp : Members<WarpId>(state.place.warps)) tables.read(warp, *next++, time);
  }

 private:
  // Copies the state around the word that a command names into the window, and returns the word's key there.
  ContextKey open_window(const Command& command, const BarrierTables& tables, std::uint32_t time) {
    if (is_of_warp(command.part)) {
      tables.read(command.warp, window_.warps.front(), time);
    } else {
      tables.read(command.slot, window_);
    }
    return {.part = command.part, .item = command.item};
  }

  WarpMask held_ = 0;
  SlotMask frozen_ = 0;
  SlotMask leaving_ = 0;
  SlotMask aborting_ = 0;
  SlotMask unsent_ = 0;
  std::array<BlockPlace, kMaxSlots> placements_{};
  BlockState window_{.warps = std::vector<WarpState>(1)};
};

}  // namespace cbar
