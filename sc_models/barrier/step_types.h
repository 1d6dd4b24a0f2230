// The small vocabulary that the parts of a unit share.
#pragma once

#include <optional>

#include "sc_models/ports/block_state.h"

namespace cbar {

// The block that a step is about.
struct BlockView {
  SlotId slot{};
  WarpMask warps = 0;
  WarpMask live = 0;  // Its warps that have a live lane.
};

// The fault or warning that a step found, if any.
using Finding = std::optional<FaultKind>;

constexpr bool is_fault(const Finding& finding) { return finding && !is_warning(*finding); }

// Puts one member into a set, or takes it out.
template <class Mask, class Id>
constexpr void set_member(Mask& set, Id member, bool present) {
  set = static_cast<Mask>(present ? set | bit(member) : set & ~bit(member));
}

template <class Id>
constexpr bool has_member(std::uint64_t set, Id member) {
  return (set & bit(member)) != 0;
}

}  // namespace cbar
