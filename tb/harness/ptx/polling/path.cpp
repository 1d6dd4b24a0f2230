#include "tb/harness/ptx/polling/path.h"

#include <algorithm>

namespace cbar {
namespace {

std::uint32_t stack_top(const Path& path, unsigned lane) { return path.threads.rows[kStackPointer.index][lane]; }

// The lanes in which the path holds something in a register that `seen` does not allow for.
std::uint32_t newly_unknown(const Path& seen, const Path& path, std::uint32_t slot) {
  const PtxCode& code = *path.code;
  std::uint32_t differing = 0;
  if (slot >= code.rows) {
    const std::uint32_t word = slot - code.rows;
    const std::uint32_t row = kFixedRegisters + word / kPtxLanes;
    differing = seen.threads.rows[row][word % kPtxLanes] ^ path.threads.rows[row][word % kPtxLanes];
  } else if (slot < kFixedRegisters || slot >= code.first_value_row) {
    differing =
        lanes_where([&](unsigned lane) { return seen.threads.rows[slot][lane] != path.threads.rows[slot][lane]; });
  }
  return (differing | path.doubts[slot].lanes) & path.lanes & ~seen.doubts[slot].lanes;
}

bool widen_stack(Path& seen, Path& path) {
  bool widened = false;
  for_each_lane(path.lanes, [&](unsigned lane) {
    for (std::uint32_t at = 0; at < std::min(stack_top(seen, lane), stack_top(path, lane)); ++at) {
      std::uint8_t& causes = *seen.local_doubts.at(lane, at);
      if (causes == 0 && (*path.local_doubts.at(lane, at) != 0 ||
                          *seen.threads.local.at(lane, at) != *path.threads.local.at(lane, at))) {
        causes = Doubt::kFree;
        widened = true;
      }
      *path.local_doubts.at(lane, at) = causes;
    }
  });
  return widened;
}

}  // namespace

Doubt Path::doubt_in(PtxOperand operand) const {
  Doubt doubt;
  for (unsigned i = 0; operand.is_register && i < operand.slots(); ++i) {
    const Doubt of_slot = doubts[code->slot_of(operand) + i];
    doubt |= {of_slot.lanes & lanes, of_slot.causes};
  }
  return doubt;
}

void Path::set_results(const PtxOp& op, Doubt doubt) {
  for_each_write(
      op, [&](PtxOperand operand) { std::fill_n(doubts.begin() + code->slot_of(operand), operand.slots(), doubt); });
}

void Path::set_frame_results(const PtxOp& op, Doubt doubt) {
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t frame = threads.rows[kFramePointer.index][lane];
    for (const PtxFrameSlot slot : op.results) {
      std::fill_n(local_doubts.at(lane, frame + slot.offset), slot.bytes, doubt.causes_in(lane));
    }
  });
}

void Path::free_all_doubts() {
  for (Doubt& doubt : doubts) doubt |= Doubt::free(doubt.lanes);
  for_each_lane(lanes, [&](unsigned lane) {
    std::uint8_t* const causes = local_doubts.at(lane, 0);
    std::replace_if(
        causes, causes + stack_top(*this, lane), [](std::uint8_t each) { return each != 0; }, Doubt::kFree);
  });
}

bool Path::widen(Path& other) {
  bool widened = widen_stack(*this, other);
  for (std::uint32_t slot = 0; slot < code->slots; ++slot) {
    const std::uint32_t added = newly_unknown(*this, other, slot);
    doubts[slot] |= Doubt::free(added);
    widened |= added != 0;
  }
  other.doubts = doubts;
  return widened;
}

bool Path::covers(const Path& other) const {
  for (std::uint32_t slot = 0; slot < code->slots; ++slot) {
    if (newly_unknown(*this, other, slot) != 0) return false;
  }
  Path wider = *this;
  Path same = other;
  return !widen_stack(wider, same);
}

}  // namespace cbar
