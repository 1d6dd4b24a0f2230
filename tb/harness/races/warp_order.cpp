#include "tb/harness/races/warp_order.h"

#include <algorithm>

namespace cbar {

WarpOrder::WarpOrder(BlockKey block, std::uint32_t number, std::uint32_t lanes)
    : block_(block), number_(number), live_(lanes) {
  history_.set(lanes, {});
  completed_.set(lanes, {});
}

// A warpgroup's products are one agent: when one warp has waited for a group, all four have read its operands.
Stamp WarpOrder::stamp(Actor actor, std::uint32_t lanes) const {
  if (actor == Actor::kProduct) return {block_, agent_of(actor, number_ / kWarpgroupWarps), lanes, product_groups_ + 1};
  return {block_, agent_of(actor, number_), lanes, time_};
}

std::uint32_t WarpOrder::own_lanes(const Stamp& stamp) const {
  const Actor actor = actor_of(stamp.agent);
  if (stamp.block != block_ || actor > Actor::kBulkWrite || stamp.agent != agent_of(actor, number_)) return 0;
  if (actor == Actor::kThread) return stamp.lanes;
  std::uint32_t over = 0;
  completed_.for_each(stamp.lanes, [&](std::uint32_t lanes, const Progress& progress) {
    if (progress[index(actor)] >= stamp.time) over |= lanes;
  });
  return over;
}

bool WarpOrder::comes_after(const Stamp& stamp, std::uint32_t lanes) const {
  bool seen = (own_lanes(stamp) & lanes) != 0;
  history_.for_each(lanes, [&](std::uint32_t, const History& history) {
    seen = seen || history[Ordering::kExecution].lanes_seen(stamp) != 0;
  });
  return seen;
}

void WarpOrder::add_stamps(Released& to, std::uint32_t lanes, const Progress& progress, Ordering reach) const {
  for (unsigned actor = 0; actor < progress.size(); ++actor) {
    if (progress[actor] == 0) continue;
    to.add({block_, agent_of(static_cast<Actor>(actor), number_), lanes, progress[actor]}, reach);
  }
}

void WarpOrder::release(Released& to, std::uint32_t lanes, Ordering reach) {
  history_.for_each(lanes, [&](std::uint32_t, const History& history) { to.add(history, reach); });
  completed_.for_each(lanes, [&](std::uint32_t some, const Progress& copies) { add_stamps(to, some, copies, reach); });
  to.add(stamp(Actor::kThread, lanes), reach);
  ++time_;
}

void WarpOrder::acquire(const History& from, std::uint32_t lanes, Ordering reach) {
  history_.update(lanes, [&](History& history) { history.join(from, reach); });
}

void WarpOrder::release(Released& to, std::uint32_t lanes, Strength strength, MemoryScope needed) {
  if (strength.releases() && strength.scope >= needed) return release(to, lanes, Ordering::kMemory);
  release(to, lanes, strength.releases() ? Ordering::kAnyScope : Ordering::kExecution);
  const auto add_fenced = [&](MemoryScope scope, Ordering reach) {
    fenced_[index(scope)].for_each(lanes, [&](std::uint32_t some, const Fenced& fenced) {
      to.add(fenced.history, reach);
      add_stamps(to, some, fenced.progress, reach);
    });
  };
  add_fenced(needed, Ordering::kMemory);
  history_.for_each(needed <= MemoryScope::kDevice ? lanes : 0, [&](std::uint32_t, const History& history) {
    History fenced;
    fenced[Ordering::kAnyScope] = fenced[Ordering::kMemory] = history[Ordering::kFenced];
    to.add(fenced, Ordering::kMemory);
  });
  if (needed != MemoryScope::kBlock) add_fenced(MemoryScope::kBlock, Ordering::kAnyScope);
}

void WarpOrder::acquire(const History& from, std::uint32_t lanes, Strength strength, MemoryScope needed) {
  if (strength.acquires() && strength.scope >= needed) return acquire(from, lanes, Ordering::kMemory);
  acquire(from, lanes, strength.acquires() ? Ordering::kAnyScope : Ordering::kExecution);
  observed_[index(needed)].update(lanes, [&](History& observed) { observed.join(from); });
}

void WarpOrder::fence(std::uint32_t lanes, Strength strength) {
  for (unsigned scope = 0; scope < kScopes && strength.acquires(); ++scope) {
    const bool in_scope = scope <= index(strength.scope);
    observed_[scope].for_each(lanes, [&](std::uint32_t some, const History& observed) {
      acquire(observed, some, in_scope ? Ordering::kMemory : Ordering::kAnyScope);
    });
    if (in_scope) observed_[scope].erase(lanes);
  }
  if (!strength.releases()) return;
  history_.for_each(lanes, [&](std::uint32_t alike, const History& history) {
    completed_.for_each(alike, [&](std::uint32_t some, Progress progress) {
      progress[index(Actor::kThread)] = time_;
      for (unsigned scope = 0; scope <= index(strength.scope); ++scope) fenced_[scope].set(some, {history, progress});
    });
  });
  ++time_;
  if (strength.scope >= MemoryScope::kDevice) unshared_fences_ |= lanes;
}

void WarpOrder::share_fences(std::uint32_t lanes) {
  if ((unshared_fences_ & lanes) == 0) return;
  Released before;
  fenced_[index(MemoryScope::kDevice)].for_each(unshared_fences_ & lanes,
                                                [&](std::uint32_t some, const Fenced& fenced) {
                                                  before.add(fenced.history, Ordering::kMemory);
                                                  add_stamps(before, some, fenced.progress, Ordering::kMemory);
                                                });
  unshared_fences_ &= ~lanes;
  const Clock& clock = before.history()[Ordering::kMemory];
  history_.update(lanes,
                  [&](History& history) { history[Ordering::kFenced] = history[Ordering::kFenced].joined(clock); });
}

bool WarpOrder::has_fenced(std::uint32_t lanes) const {
  bool found = false;
  fenced_.front().for_each(lanes, [&found](std::uint32_t, const Fenced&) { found = true; });
  history_.for_each(lanes,
                    [&found](std::uint32_t, const History& each) { found |= each[Ordering::kFenced] != Clock{}; });
  return found;
}

bool WarpOrder::would_acquire(const Stamp& stamp, unsigned lane) const {
  return std::ranges::any_of(observed_, [&](const LaneMap<History>& observed) {
    return observed.at(lane)[Ordering::kMemory].lanes_seen(stamp) != 0;
  });
}

void WarpOrder::draw_ticket(const History& from, std::uint32_t lanes) {
  tickets_.update(lanes, [&](History& tickets) { tickets.join(from); });
}

void WarpOrder::redeem_tickets() {
  tickets_.for_each(live_, [&](std::uint32_t lanes, const History& from) { acquire(from, lanes, Ordering::kMemory); });
  tickets_.erase(live_);
}

// Each lane gets the stamps of all, which does no harm: these orderings count only together with another.
void WarpOrder::mark(std::uint32_t lanes, Ordering ordering) {
  Released before;
  release(before, lanes, Ordering::kMemory);
  const Clock& clock = before.history()[Ordering::kMemory];
  history_.update(lanes, [&](History& history) { history[ordering] = history[ordering].joined(clock); });
}

void WarpOrder::commit_copies(std::uint32_t lanes, bool bulk) {
  commits_[bulk ? 1 : 0].update(lanes, [this](Commits& commits) {
    std::shift_right(commits.begin(), commits.end(), 1);
    commits.front() = time_;
  });
  ++time_;
}

void WarpOrder::wait_for_copies(std::uint32_t lanes, Actor actor, std::uint32_t pending_groups) {
  commits_[actor == Actor::kCopy ? 0 : 1].for_each(lanes, [&](std::uint32_t some, const Commits& commits) {
    const std::uint32_t time = commits[std::min<std::size_t>(pending_groups, commits.size() - 1)];
    completed_.update(some, [&](Progress& done) { done[index(actor)] = std::max(done[index(actor)], time); });
  });
}

void WarpOrder::release_copies(Released& to, std::uint32_t lanes) {
  to.add(stamp(Actor::kCopy, lanes), Ordering::kMemory);
  release(to, lanes, Ordering::kAnyScope);
}

void WarpOrder::wait_for_products(std::uint32_t pending_groups) {
  if (pending_groups >= product_groups_) return;
  Stamp groups = stamp(Actor::kProduct, ~0U);
  groups.time = product_groups_ - pending_groups;
  awaited_products_ = std::max(awaited_products_, groups.time);
  Released done;
  done.add(groups, Ordering::kMemory);
  acquire(done.history(), live_, Ordering::kMemory);
}

// An exit can complete a barrier, but it releases nothing.
void WarpOrder::exit(Released& to, std::uint32_t lanes) {
  release(to, lanes, Ordering::kExecution);
  to.add({block_, agent_of(Actor::kThread, number_), lanes, kExitTime}, Ordering::kExecution);
  live_ &= ~lanes;
  history_.erase(lanes);
}

}  // namespace cbar
