// Vector clocks: which events of which agents come before some point of a run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "tb/harness/races/race.h"

namespace cbar {

// An agent acts in order, in each of 32 lanes. Within its block it is a warp's threads, one kind of their copies, the
// matrix products of a warpgroup, or an mbarrier, whose time counts phases and which stands for the copies that
// complete on it.
constexpr std::uint32_t agent_of(Actor actor, std::uint32_t number) { return index(actor) << 24 | number; }
constexpr Actor actor_of(std::uint32_t agent) { return static_cast<Actor>(agent >> 24); }

// All that some lanes of an agent did up to a time. Times begin at 1.
struct Stamp {
  BlockKey block = 0;
  std::uint32_t agent = 0;
  std::uint32_t lanes = 0;
  std::uint32_t time = 0;
};

// A set of stamps that never changes. It is a trie over blocks, whose copies and unions share what they have in common,
// so a barrier leaves all its threads with one pointer, and a counter that N blocks add to costs log N for each.
class Clock {
 public:
  Clock() = default;
  explicit Clock(std::vector<Stamp> stamps);

  // Those of the stamp's lanes that the clock has seen as far.
  std::uint32_t lanes_seen(const Stamp& stamp) const;
  bool has_seen_block(BlockKey block) const { return leaf(block) != nullptr; }

  Clock joined(const Clock& other) const;

  // Whether they are one object. Clocks with the same stamps may differ.
  bool operator==(const Clock&) const = default;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  const Node* leaf(BlockKey block) const;
  static Tree join(const Tree& a, const Tree& b);
  static Tree join_nodes(const Tree& a, const Tree& b);
  static Tree join_leaves(const Tree& a, const Tree& b);

  Tree root_;
};

// The ways in which an event can come before another. Synchronization that passes one on passes on all before it.
enum class Ordering : std::uint8_t {
  kMbarrierInit,  // It comes before a fence.mbarrier_init, which does in execution order.
  kExecution,     // In time, in every schedule: by relaxed operations, warp collectives and exits too.
  kAnyScope,      // It would in memory order, were every release and acquire wide enough.
  kMemory,        // The causality order of the PTX memory model.
  kProxyShared,   // It comes before a proxy fence for shared memory, which does in memory order.
  kProxyGlobal,
  kFenced,  // It comes before a fence of the device's scope or more, which does in memory order.
};

// What comes before a thread's next instruction, in each ordering.
class History {
 public:
  const Clock& operator[](Ordering ordering) const { return clocks_[index(ordering)]; }
  Clock& operator[](Ordering ordering) { return clocks_[index(ordering)]; }

  // Takes over the orderings up to `reach`. kMemory includes all after it.
  void join(const History& other, Ordering reach = Ordering::kMemory);

  bool operator==(const History&) const = default;

 private:
  std::array<Clock, index(Ordering::kFenced) + 1> clocks_;
};

// Collects what threads pass on through a round of a barrier, a phase or a flag.
class Released {
 public:
  void add(const History& history, Ordering reach) { history_.join(history, reach); }
  void add(const Stamp& stamp, Ordering reach);

  void clear();

  const History& history() {
    if (!news_.empty()) fold();
    return history_;
  }

 private:
  struct News {
    Stamp stamp;
    Ordering reach;
  };

  void fold();

  History history_;
  std::vector<News> news_;  // Arrivals cost no clock of their own.
};

}  // namespace cbar
