// Proves that lanes never leave their loops, by running a copy of them ahead with memory held still. A value that
// differs between two rounds of a loop, or that depends on the time, becomes unknown, and a branch on an unknown value
// goes both ways. If no path reaches the end of the thread, or anything new, the lanes only poll.
#pragma once

#include <optional>
#include <vector>

#include "tb/harness/ptx/isa/context.h"
#include "tb/harness/ptx/lane_groups.h"
#include "tb/harness/ptx/polling/history.h"
#include "tb/harness/ptx/polling/proof.h"

namespace cbar {

// Lanes that may only be polling.
struct Suspect {
  const PtxCode& code;
  const BlockEnvironment& block;
  const ThreadState& threads;
  std::vector<LaneGroup> groups;
  WarpHistory& history;
  const ChangedBytes& changed_by_others;
  std::span<const MbarrierStep> failing;
};

std::optional<PollingProof> prove_endless(const Suspect& suspect);

}  // namespace cbar
