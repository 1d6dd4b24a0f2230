// What comes before each lane of a warp, and how releases, acquires, fences and waits for copies change that.
#pragma once

#include <array>
#include <cstdint>

#include "tb/harness/races/clock.h"
#include "tb/harness/races/lane_map.h"

namespace cbar {

// How an operation synchronizes.
struct Strength {
  MemoryOrder order = MemoryOrder::kRelaxed;
  MemoryScope scope = MemoryScope::kBlock;

  bool releases() const { return order >= MemoryOrder::kRelease; }
  bool acquires() const { return order != MemoryOrder::kRelaxed && order != MemoryOrder::kRelease; }
};

class WarpOrder {
 public:
  static constexpr std::uint32_t kExitTime = UINT32_MAX;
  static constexpr std::uint32_t kWarpgroupWarps = 4;

  WarpOrder(BlockKey block, std::uint32_t number, std::uint32_t lanes);

  std::uint32_t number() const { return number_; }
  std::uint32_t live() const { return live_; }
  const LaneMap<History>& history() const { return history_; }

  // What the lanes do now, or a copy or a product that they issue now.
  Stamp stamp(Actor actor, std::uint32_t lanes) const;

  // The stamp's lanes that are of this warp, and for whose own thread it is over.
  std::uint32_t own_lanes(const Stamp& stamp) const;

  // Whether it is over, in execution order, for one of `lanes`. Lanes that run one instruction together count as one.
  bool comes_after(const Stamp& stamp, std::uint32_t lanes) const;

  // Barriers, which need no scope.
  void release(Released& to, std::uint32_t lanes, Ordering reach);
  void acquire(const History& from, std::uint32_t lanes, Ordering reach);

  // An operation on a flag or an mbarrier, towards threads within the scope `needed`. With a fence before or after
  // it, a relaxed one is part of a release or an acquire pattern.
  void release(Released& to, std::uint32_t lanes, Strength strength, MemoryScope needed);
  void acquire(const History& from, std::uint32_t lanes, Strength strength, MemoryScope needed);
  void fence(std::uint32_t lanes, Strength strength);
  bool has_fenced(std::uint32_t lanes) const;
  bool would_acquire(const Stamp& stamp, unsigned lane) const;  // By a fence.

  // Much code lets each thread fence, and one of them signal after a barrier, with no fence of its own. So a barrier
  // passes on what its lanes have fenced for the whole device.
  void share_fences(std::uint32_t lanes);

  // The last block of a reduction draws a ticket with a plain atomic, and has a block barrier but no fence after it.
  void draw_ticket(const History& from, std::uint32_t lanes);
  void redeem_tickets();

  // Proxy fences, and fence.mbarrier_init.
  void mark(std::uint32_t lanes, Ordering ordering);

  void commit_copies(std::uint32_t lanes, bool bulk);
  void wait_for_copies(std::uint32_t lanes, Actor actor, std::uint32_t pending_groups);
  void release_copies(Released& to, std::uint32_t lanes);  // The lanes' cp.async so far.
  void commit_products() { ++product_groups_; }
  void wait_for_products(std::uint32_t pending_groups);
  std::uint32_t awaited_products() const { return awaited_products_; }  // In groups.

  void exit(Released& to, std::uint32_t lanes);

 private:
  using Progress = std::array<std::uint32_t, index(Actor::kBulkWrite) + 1>;  // A time for each of a thread's actors.
  using Commits = std::array<std::uint32_t, 16>;                             // Their times, the latest first.

  struct Fenced {
    History history;
    Progress progress{};

    bool operator==(const Fenced&) const = default;
  };

  static constexpr unsigned kScopes = index(MemoryScope::kSystem) + 1;

  void add_stamps(Released& to, std::uint32_t lanes, const Progress& progress, Ordering reach) const;

  BlockKey block_;
  std::uint32_t number_;
  std::uint32_t live_;
  std::uint32_t time_ = 1;             // It moves on whenever some lanes hand it out.
  std::uint32_t unshared_fences_ = 0;  // Lanes.
  std::uint32_t product_groups_ = 0;
  std::uint32_t awaited_products_ = 0;
  LaneMap<History> history_;
  LaneMap<Progress> completed_;                     // Of each lane's own copies, which the other lanes have not seen.
  std::array<LaneMap<Commits>, 2> commits_;         // Of cp.async, and of bulk copies.
  std::array<LaneMap<Fenced>, kScopes> fenced_;     // As of the last release fence with at least this scope.
  std::array<LaneMap<History>, kScopes> observed_;  // What an acquire fence with at least this scope will add.
  LaneMap<History> tickets_;
};

}  // namespace cbar
