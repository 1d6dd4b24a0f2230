// The PCs of a warp's lanes, and the choice of which lanes run next.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cbar {

// Lanes at one PC.
struct LaneGroup {
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;
  bool blocked = false;     // at a request
  std::uint16_t depth = 0;  // of calls
  std::uint32_t needs = 0;  // if blocked: the lanes of this warp without which it may never be resumed
  std::uint32_t turn = 0;   // grows when the group gives way to the others
};

// Code is laid out so that every instruction precedes its post-dominators. The lanes that are furthest behind run
// first, so lanes meet again at the first place where they can. Lanes that spin give way, so all make progress.
class LaneGroups {
 public:
  void reset(const LaneGroup& only);

  // The group that runs next, unless it is blocked or empty: then none can.
  LaneGroup& current() { return current_; }
  const LaneGroup& current() const { return current_; }
  const std::vector<LaneGroup>& others() const { return others_; }
  bool converged() const { return others_.empty(); }

  // Moves lanes from the current group to one of their own. Call choose() before the next instruction.
  void split(const LaneGroup& part);

  // Unblocks lanes and sends each to `next(pc)`. Call choose() before the next instruction.
  void wake(std::uint32_t lanes, const std::function<std::uint32_t(std::uint32_t)>& next);

  // Lets the others pass these blocked lanes. Call choose() before the next instruction.
  void suspend(std::uint32_t lanes);

  // Notes that the current group has polled in vain, or has gone round a loop, while other lanes wait.
  void note_poll(std::uint32_t weight) { slice_used_ += weight; }
  void note_loop();
  static constexpr std::uint32_t kTimeSlice = 1U << 15;

  // Merges groups that have met, and picks the one to run.
  void choose();

  // Moves the whole current group to `pc`, and chooses again if that could give another answer.
  void advance(std::uint32_t pc);

 private:
  void merge();
  bool held(const LaneGroup& group, std::uint32_t needed) const;

  LaneGroup current_;
  std::vector<LaneGroup> others_;
  std::uint32_t slice_used_ = 0;
  std::uint32_t last_turn_ = 0;
};

}  // namespace cbar
