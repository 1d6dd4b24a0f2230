#include "tb/harness/races/clock.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace cbar {

struct Tick {
  std::uint32_t agent;
  std::uint32_t lanes;
  std::uint32_t time;
};
using Ticks = std::vector<Tick>;  // By agent, the latest first. An agent has a lane once.

namespace {

bool goes_first(const Tick& a, const Tick& b) { return a.agent != b.agent ? a.agent < b.agent : a.time > b.time; }

void drop_outdated(Ticks& ticks) {
  std::size_t kept = 0;
  std::uint32_t later = 0;
  for (Tick tick : ticks) {
    const bool same_agent = kept > 0 && ticks[kept - 1].agent == tick.agent;
    if (!same_agent) later = 0;
    tick.lanes &= ~later;
    later |= tick.lanes;
    if (same_agent && ticks[kept - 1].time == tick.time) {
      ticks[kept - 1].lanes |= tick.lanes;
    } else if (tick.lanes != 0) {
      ticks[kept++] = tick;
    }
  }
  ticks.resize(kept);
}

std::uint32_t lanes_from(Ticks::const_iterator tick, Ticks::const_iterator end, std::uint32_t agent,
                         std::uint32_t time) {
  std::uint32_t lanes = 0;
  for (; tick != end && tick->agent == agent && tick->time >= time; ++tick) lanes |= tick->lanes;
  return lanes;
}

bool covers(const Ticks& whole, const Ticks& part) {
  auto from = whole.begin();
  for (const Tick& tick : part) {
    while (from != whole.end() && from->agent < tick.agent) ++from;
    if (!is_subset(tick.lanes, lanes_from(from, whole.end(), tick.agent, tick.time))) return false;
  }
  return true;
}

}  // namespace

// A big-endian Patricia trie. The keys below a branch agree with its own above `bit`.
struct Clock::Node {
  BlockKey key = 0;
  BlockKey bit = 0;  // None in a leaf.
  std::array<Tree, 2> children;
  Ticks ticks;
  mutable std::weak_ptr<const Node> covered;  // The last that it was seen to cover.

  bool has_covered(const Tree& other) const { return !covered.owner_before(other) && !other.owner_before(covered); }
  unsigned side_of(BlockKey other) const { return (other & bit) != 0 ? 1 : 0; }
};

Clock::Clock(std::vector<Stamp> stamps) {
  std::sort(stamps.begin(), stamps.end(), [](const Stamp& a, const Stamp& b) {
    return std::tie(a.block, a.agent, b.time) < std::tie(b.block, b.agent, a.time);
  });
  for (auto stamp = stamps.begin(); stamp != stamps.end();) {
    Node node{.key = stamp->block};
    node.ticks.reserve(stamps.end() - stamp);
    for (; stamp != stamps.end() && stamp->block == node.key; ++stamp) {
      node.ticks.push_back({stamp->agent, stamp->lanes, stamp->time});
    }
    drop_outdated(node.ticks);
    root_ = join(root_, std::make_shared<Node>(std::move(node)));
  }
}

const Clock::Node* Clock::leaf(BlockKey block) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->side_of(block)].get();
  return node != nullptr && node->key == block ? node : nullptr;
}

std::uint32_t Clock::lanes_seen(const Stamp& stamp) const {
  const Node* node = leaf(stamp.block);
  if (node == nullptr) return 0;
  const auto first = std::ranges::lower_bound(node->ticks, stamp.agent, {}, &Tick::agent);
  return stamp.lanes & lanes_from(first, node->ticks.end(), stamp.agent, stamp.time);
}

Clock Clock::joined(const Clock& other) const {
  Clock clock;
  clock.root_ = join(root_, other.root_);
  return clock;
}

// Where it can, the result is one of the two, and rather `b`, which others are about to join too.
Clock::Tree Clock::join(const Tree& a, const Tree& b) {
  if (a == b || !a) return b;
  if (!b || a->has_covered(b)) return a;
  if (b->has_covered(a)) return b;
  // At a grid barrier, every block brings the same clock of the round before.
  Tree joined = join_nodes(a, b);
  joined->covered = joined == b ? a : b;
  return joined;
}

Clock::Tree Clock::join_nodes(const Tree& a, const Tree& b) {
  const BlockKey difference = std::bit_floor(a->key ^ b->key);
  Node node = {.key = a->bit > b->bit ? a->key : b->key, .bit = std::max({difference, a->bit, b->bit})};
  if (node.bit == 0) return join_leaves(a, b);

  const auto half = [&node](const Tree& tree, unsigned side) -> const Tree& {
    static const Tree kNone;
    return tree->bit == node.bit ? tree->children[side] : node.side_of(tree->key) == side ? tree : kNone;
  };
  node.children = {join(half(a, 0), half(b, 0)), join(half(a, 1), half(b, 1))};
  if (node.children == b->children) return b;
  return node.children == a->children ? a : std::make_shared<Node>(std::move(node));
}

Clock::Tree Clock::join_leaves(const Tree& a, const Tree& b) {
  if (covers(b->ticks, a->ticks)) return b;
  if (covers(a->ticks, b->ticks)) return a;
  Node node{.key = a->key};
  node.ticks.resize(a->ticks.size() + b->ticks.size());
  std::ranges::merge(a->ticks, b->ticks, node.ticks.begin(), goes_first);
  drop_outdated(node.ticks);
  return std::make_shared<Node>(std::move(node));
}

// In most kernels neighbouring orderings are one clock, and then they stay so.
void History::join(const History& other, Ordering reach) {
  const std::size_t end = reach == Ordering::kMemory ? clocks_.size() : index(reach) + 1;
  for (std::size_t first = 0, next = 1; first < end; first = next++) {
    if (clocks_[first] == other.clocks_[first]) continue;
    while (next < end && clocks_[next] == clocks_[first] && other.clocks_[next] == other.clocks_[first]) ++next;
    std::fill(&clocks_[first], &clocks_[next - 1] + 1, clocks_[first].joined(other.clocks_[first]));
  }
}

void Released::add(const Stamp& stamp, Ordering reach) {
  constexpr std::size_t kMostNews = 1024;  // Nobody may ever acquire them.
  if (news_.size() == kMostNews) fold();
  news_.push_back({stamp, reach});
}

void Released::clear() {
  history_ = {};
  news_.clear();
}

void Released::fold() {
  History added;
  Clock clock;
  std::size_t count = 0;
  for (const Ordering ordering : {Ordering::kExecution, Ordering::kAnyScope, Ordering::kMemory}) {
    const auto reaches = [ordering](const News& news) { return news.reach >= ordering; };
    if (const std::size_t reaching = std::ranges::count_if(news_, reaches); reaching != count) {
      std::vector<Stamp> stamps;
      stamps.reserve(count = reaching);
      for (const News& news : news_) {
        if (reaches(news)) stamps.push_back(news.stamp);
      }
      clock = Clock(std::move(stamps));
    }
    added[ordering] = clock;
  }
  history_.join(added);
  news_.clear();
}

}  // namespace cbar
