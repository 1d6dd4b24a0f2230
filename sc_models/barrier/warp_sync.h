// Masked warp sync. Lanes that name the same mask and kind wait together until they cover its live lanes.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sc_models/barrier/step_types.h"

namespace cbar {

class WarpSync {
 public:
  WarpMask syncing() const { return syncing_; }

  const std::vector<SyncState>& pending(WarpId warp) const { return parties_[index(warp)]; }

  LaneMask syncing_lanes(WarpId warp) const {
    LaneMask lanes = 0;
    for (const SyncState& party : parties_[index(warp)]) lanes |= party.lanes;
    return lanes;
  }

  // The lanes that wait together with `lane`, which must be syncing.
  SyncState party_of(WarpId warp, unsigned lane) const {
    const Parties& parties = parties_[index(warp)];
    return *std::find_if(parties.begin(), parties.end(),
                         [&](const SyncState& party) { return has_member(party.lanes, lane); });
  }

  // Adds lanes to those that wait under their mask and kind. Returns the lanes to wake: all of these, or none.
  LaneMask join(WarpId warp, SyncState party, LaneMask live) {
    Parties& parties = parties_[index(warp)];
    const auto earlier =
        std::find_if(parties.begin(), parties.end(), [&](const SyncState& other) { return other.meets(party); });
    if (earlier != parties.end()) {
      party.lanes |= earlier->lanes;
      parties.erase(earlier);
    }
    const bool complete = is_subset(party.mask & live, party.lanes);
    if (!complete) parties.push_back(party);
    set_member(syncing_, warp, !parties.empty());
    return complete ? party.lanes : 0;
  }

  void read(WarpId warp, WarpState& state) const {
    if (!has_member(syncing_, warp)) return state.syncs.clear();
    state.syncs = parties_[index(warp)];
    std::sort(state.syncs.begin(), state.syncs.end(),
              [](const SyncState& a, const SyncState& b) { return lowest_bit(a.lanes) < lowest_bit(b.lanes); });
  }

  void write(WarpId warp, const WarpState& state) {
    parties_[index(warp)] = state.syncs;
    set_member(syncing_, warp, !state.syncs.empty());
  }

 private:
  using Parties = std::vector<SyncState>;  // Keeps its capacity, so it soon stops allocating.

  WarpMask syncing_ = 0;
  std::array<Parties, kMaxWarps> parties_;
};

}  // namespace cbar
