#include "tb/harness/ptx/lane_groups.h"

#include <algorithm>
#include <tuple>

namespace cbar {
namespace {

// A group inside a call is behind every group in its callers.
auto position(const LaneGroup& group) { return std::tuple(group.turn, -int{group.depth}, group.pc); }

}  // namespace

void LaneGroups::reset(const LaneGroup& only) {
  current_ = only;
  others_.clear();
  slice_used_ = 0;
  last_turn_ = 0;
}

void LaneGroups::split(const LaneGroup& part) {
  current_.lanes &= ~part.lanes;
  others_.push_back(part);
}

void LaneGroups::wake(std::uint32_t lanes, const std::function<std::uint32_t(std::uint32_t)>& next) {
  others_.push_back(current_);
  current_.lanes = 0;
  const std::size_t groups = others_.size();
  std::uint32_t turn = 0;
  for (std::size_t i = 0; i < groups; ++i) {
    const LaneGroup group = others_[i];
    if ((group.lanes & lanes) == 0) continue;
    others_[i].lanes &= ~lanes;
    others_.push_back({.pc = next(group.pc), .lanes = group.lanes & lanes, .depth = group.depth});
    turn = std::max(turn, group.turn);
  }
  for (std::size_t i = groups; i < others_.size(); ++i) others_[i].turn = turn;
}

void LaneGroups::suspend(std::uint32_t lanes) {
  const auto suspend_group = [lanes](LaneGroup& group) {
    if (group.blocked && (group.lanes & lanes) != 0) group.needs = UINT32_MAX;
  };
  suspend_group(current_);
  std::for_each(others_.begin(), others_.end(), suspend_group);
}

void LaneGroups::note_loop() {
  if (++slice_used_ < kTimeSlice) return;
  slice_used_ = 0;
  current_.turn = ++last_turn_;
  for (LaneGroup& group : others_) {
    if (group.blocked) group.turn = last_turn_;
  }
}

// A group waits for a blocked one that is behind it, unless some request depends on its lanes.
bool LaneGroups::held(const LaneGroup& group, std::uint32_t needed) const {
  return (group.lanes & needed) == 0 && std::any_of(others_.begin(), others_.end(), [&](const LaneGroup& other) {
           return other.blocked && other.turn == group.turn && position(other) < position(group);
         });
}

void LaneGroups::merge() {
  for (auto group = others_.begin(); group != others_.end(); ++group) {
    for (auto other = others_.begin(); other != group && !group->blocked; ++other) {
      if (other->pc != group->pc || other->depth != group->depth || other->blocked || other->lanes == 0) continue;
      other->lanes |= group->lanes;
      other->turn = std::max(other->turn, group->lanes != 0 ? group->turn : 0);
      group->lanes = 0;
    }
  }
  std::erase_if(others_, [](const LaneGroup& group) { return group.lanes == 0; });
}

void LaneGroups::choose() {
  others_.push_back(current_);
  merge();
  if (others_.size() <= 1) {
    LaneGroup only = others_.empty() ? LaneGroup{} : others_.front();
    only.turn = 0;
    return reset(only);
  }
  std::uint32_t needed = 0;
  for (const LaneGroup& group : others_) needed |= group.blocked ? group.needs : 0;
  auto best = others_.end();
  for (auto group = others_.begin(); group != others_.end(); ++group) {
    if (group->blocked || (best != others_.end() && position(*best) < position(*group))) continue;
    if (!held(*group, needed)) best = group;
  }
  if (best == others_.end())
    best = std::find_if(others_.begin(), best, [](const LaneGroup& group) { return group.blocked; });
  current_ = *best;
  others_.erase(best);
}

void LaneGroups::advance(std::uint32_t pc) {
  current_.pc = pc;
  const auto in_the_way = [this](const LaneGroup& group) {
    return (group.pc == current_.pc && !group.blocked) || (!group.blocked && position(group) < position(current_)) ||
           (group.blocked && (group.needs & current_.lanes) == 0);
  };
  if (std::any_of(others_.begin(), others_.end(), in_the_way)) choose();
}

}  // namespace cbar
