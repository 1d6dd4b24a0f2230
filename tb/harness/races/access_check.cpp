#include "tb/harness/races/access_check.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace cbar {
namespace {

std::uint16_t mbarrier_words(ByteMask bytes) {
  std::uint16_t words = 0;
  for (unsigned word = 0; word < kLineBytes / kMbarrierBytes; ++word) {
    if ((bytes & byte_range(word * kMbarrierBytes, kMbarrierBytes)) != 0) words |= bit(word);
  }
  return words;
}

bool are_of_one_step(const Access& a, const Access& b) {
  return a.block == b.block && a.agent == b.agent && a.rank == b.rank && a.warp == b.warp && a.cycle == b.cycle;
}

// Calls visit(lanes, their bytes) for each lane, or once if they all touch the same.
template <class Visit>
void for_each_location(const Access& access, Visit visit) {
  if (access.stride == 0) return visit(access.lanes, access.bytes);
  for_each_lane(access.lanes, [&](unsigned lane) { visit(1U << lane, access.bytes_of(lane)); });
}

}  // namespace

StoredValues::Value StoredValues::of(unsigned lane) const {
  Value value{};
  const unsigned size = op.type->bytes();
  for (unsigned i = 0; i < op.source_count; ++i) {
    for (unsigned row = 0; row < op.type->rows(); ++row) {
      std::memcpy(&value[i * size + row * 4], &context.rows(op.sources[i])[row][lane], std::min(size, 4U));
    }
  }
  return value;
}

bool StoredValues::is_in_memory(unsigned lane) const {
  return std::memcmp(of(lane).data(), batch.host + batch.offsets[lane], op.bytes) == 0;
}

void AccessCheck::begin_piece(std::uint64_t address, unsigned size) {
  finish();
  piece_ = model_;
  piece_.lanes = 0;
  piece_.size = size;
  piece_.origin = address % kLineBytes;
  line_address_ = address - piece_.origin;
}

void AccessCheck::add_lanes(std::uint32_t lanes, std::uint64_t base, const RegisterRow& offsets) {
  while (lanes != 0) {
    const unsigned lane = first_lane(lanes);
    add_lane(lane, base + offsets[lane]);
    lanes &= lanes - 1;
    if (std::has_single_bit(piece_.lanes) || (piece_.stride == 0 && piece_.writes())) continue;
    // The pattern is set, and most often it holds to the end of the line.
    const std::uint32_t line = line_address_ - base;
    std::uint32_t rest = lanes;
    for (; rest != 0; rest &= rest - 1) {
      const int next = first_lane(rest);
      const std::uint32_t offset = piece_.origin + next * piece_.stride;
      if (offsets[next] != line + offset || offset >= kLineBytes) break;
    }
    piece_.lanes |= lanes & ~rest;
    lanes = rest;
  }
}

void AccessCheck::add_range(std::uint32_t lanes, std::uint64_t address, std::uint64_t bytes) {
  for (const std::uint64_t end = address + bytes; address < end; address = line_address_ + kLineBytes) {
    if (piece_.lanes != lanes || piece_.size != 0 || address - line_address_ >= kLineBytes) begin_piece(address, 0);
    piece_.lanes = lanes;
    piece_.bytes |= byte_range(address - line_address_, std::min(end, line_address_ + kLineBytes) - address);
  }
}

void AccessCheck::lay_out_lanes() {
  const ByteMask pattern = options_.used_bytes & low_bits(piece_.size);
  const int first = first_lane(piece_.lanes);
  const std::uint32_t run = piece_.lanes >> first;
  if (piece_.stride == 0) {
    piece_.bytes = pattern << piece_.origin;
  } else if (piece_.stride == int{piece_.size} && (run & (run + 1)) == 0 && pattern == low_bits(piece_.size)) {
    piece_.bytes = byte_range(piece_.origin + first * piece_.stride, std::bit_width(run) * piece_.size);
  } else {
    for_each_lane(piece_.lanes, [&](int lane) { piece_.bytes |= pattern << (piece_.origin + lane * piece_.stride); });
  }
}

void AccessCheck::finish() {
  if (piece_.lanes == 0) return;
  if (piece_.size != 0) lay_out_lanes();
  ShadowLine& line = (owner_ != nullptr ? owner_->shared : state_.global).line(line_address_);
  if (owner_ != nullptr) check_shared(line);

  const ThreadScopes& scopes = warp_.block->scopes;
  const MemoryScope outer = owner_ != nullptr ? MemoryScope::kCluster : MemoryScope::kSystem;
  const MemoryScope widest = scopes.adds_threads(outer) ? outer : static_cast<MemoryScope>(index(outer) - 1);
  check_races(line, piece_.strong && piece_.scope >= widest);
  if (options_.releases || (line.rare && !line.rare->flags.empty())) note_flags(line, widest);
  piece_.lanes = 0;
}

void AccessCheck::check_shared(ShadowLine& line) {
  const bool remote = owner_ != warp_.block;
  owner_->visited |= remote || actor_of(piece_.agent) != Actor::kThread;
  // An operation on an mbarrier has to follow its init, which says more.
  if (remote && piece_.use != AccessUse::kMbarrier && !history_[Ordering::kExecution].has_seen_block(owner_->key)) {
    report(RaceKind::kUnstartedBlockAccess, piece_.lanes, piece_.bytes, nullptr);
  } else if (const ByteMask unwritten = piece_.bytes & ~line.written; options_.reads && unwritten != 0) {
    report(RaceKind::kUninitializedRead, piece_.lanes_at(unwritten), unwritten, nullptr);
  }
  if (!piece_.writes()) return;
  line.written |= piece_.bytes;
  if (line.mbarriers == 0 || piece_.use == AccessUse::kMbarrierSetUp) return;
  const std::uint16_t hit = line.mbarriers & mbarrier_words(piece_.bytes);
  if (hit == 0) return;
  const ByteMask word = byte_range(lowest_bit(hit) * kMbarrierBytes, kMbarrierBytes);
  const auto init = std::ranges::find_if(line.plain.writes, [&](const Access& old) { return (old.bytes & word) != 0; });
  report(RaceKind::kMbarrierOverwritten, piece_.lanes_at(piece_.bytes & word), word,
         init != line.plain.writes.end() ? &*init : nullptr);
  line.mbarriers &= ~hit;
}

void AccessCheck::check_races(ShadowLine& line, bool wide) {
  AccessLists* const strong = !wide && line.rare ? &line.rare->wide : nullptr;
  repeated_ = 0;
  compare(line, line.plain.writes, piece_.bytes);
  if (strong != nullptr) compare(line, strong->writes, piece_.bytes);
  if (piece_.writes()) {
    // What has read a byte since another thread stored the same value reads that value in any order.
    compare(line, line.plain.reads, piece_.bytes & ~repeated_);
    if (strong != nullptr) compare(line, strong->reads, piece_.bytes & ~repeated_);
    ++line.version;
  }
  piece_.version = line.version;
  AccessLists& lists = wide ? line.rare_parts().wide : line.plain;
  (owner_ != nullptr ? owner_->shared : state_.global)
      .remember(line, piece_.writes() ? lists.writes : lists.reads, piece_);
}

// A write takes the place of what it follows, unless it is the stronger: an atomic may race with a plain store, but
// not with the atomic after that.
void AccessCheck::compare(ShadowLine& line, std::vector<Access>& list, ByteMask bytes) {
  bool emptied = false;
  for (Access& old : list) {
    const ByteMask common = old.bytes & bytes;
    if (common == 0 || !settle(line, old, common) || !piece_.writes()) continue;
    if (piece_.strong && !(old.strong && old.scope >= piece_.scope)) continue;
    old.bytes &= ~common;
    emptied |= old.bytes == 0;
  }
  if (emptied) std::erase_if(list, [](const Access& old) { return old.bytes == 0; });
}

// Memory order, with two allowances for overwriting that NVIDIA's libraries rely on. A bulk copy may refill a buffer
// after arrivals of any scope, and a lane may overwrite what another has read after a shuffle or a vote.
Ordering AccessCheck::ordering_after(const Access& old) const {
  if (old.use == AccessUse::kMbarrier) return Ordering::kExecution;
  if (!piece_.writes()) return Ordering::kMemory;
  if (piece_.async_proxy && (old.async_proxy || !old.writes())) return Ordering::kAnyScope;
  const bool in_warp = old.block == piece_.block && old.agent == piece_.agent && actor_of(old.agent) == Actor::kThread;
  return in_warp && !old.writes() && is_subset(old.lanes, warp_.order.live()) ? Ordering::kExecution
                                                                              : Ordering::kMemory;
}

AccessCheck::Ordered AccessCheck::ordered_lanes(const Access& old) const {
  using enum Ordering;
  const Stamp stamp = old.stamp();
  Ordered ordered = {history_[ordering_after(old)].lanes_seen(stamp), warp_.order.own_lanes(stamp)};
  if (old.use == AccessUse::kMbarrierSetUp && ordered.all != old.lanes) {
    ordered.all |= history_[kMbarrierInit].lanes_seen(stamp) & history_[kExecution].lanes_seen(stamp);
  }
  // Triton and CUTLASS give wgmma what cp.async has written with no proxy fence.
  const bool feeds_product = actor_of(old.agent) == Actor::kCopy && actor_of(piece_.agent) == Actor::kProduct;
  const bool wrote = old.use == AccessUse::kWrite || old.use == AccessUse::kAtomic;
  if (piece_.async_proxy && !old.async_proxy && wrote && !feeds_product) {
    const std::uint32_t fenced = history_[owner_ != nullptr ? kProxyShared : kProxyGlobal].lanes_seen(stamp);
    ordered = {ordered.all & fenced, ordered.own & fenced};
  }
  if (old.joint && (ordered.all | (ordered.own & piece_.lanes)) != 0) ordered.all = old.lanes;
  return ordered;
}

bool AccessCheck::are_morally_strong(const Access& a, const Access& b) const {
  return a.strong && b.strong && std::min(a.scope, b.scope) >= state_.findings.scope_between(a, b);
}

// Returns whether the piece follows the old access, or has been reported for not doing so.
bool AccessCheck::settle(ShadowLine& line, Access& old, ByteMask common) {
  const LaunchId launch = launch_of(piece_.block);
  if (launch_of(old.block) != launch && state_.findings.precedes(launch_of(old.block), launch)) return true;
  const Ordered ordered = ordered_lanes(old);
  if (ordered.all == old.lanes) return true;
  const bool lane_by_lane =
      old.stride != 0 && old.stride == piece_.stride && old.origin == piece_.origin && old.size == piece_.size;
  if (lane_by_lane && is_subset(old.lanes & piece_.lanes, ordered.own)) return true;
  if (are_morally_strong(old, piece_) || (options_.repeats_init && old.use == AccessUse::kMbarrierSetUp)) return false;
  if (options_.lanes_alike && are_of_one_step(old, piece_)) return false;
  return settle_lanes(line, old, common, ordered);
}

bool AccessCheck::settle_lanes(ShadowLine& line, Access& old, ByteMask common, Ordered ordered) {
  bool settled = true;
  for_each_location(piece_, [&](std::uint32_t lanes, ByteMask bytes) {
    if ((bytes &= common) == 0) return;
    std::uint32_t rivals = old.lanes_at(bytes) & ~ordered.all;
    if (std::has_single_bit(lanes)) rivals &= ~(ordered.own & lanes);
    if (old.stride != 0) {
      for_each_lane(rivals, [&](unsigned lane) { rivals &= (old.bytes_of(lane) & bytes) != 0 ? ~0U : ~(1U << lane); });
    }
    if (rivals == 0) return;

    if (stores_the_same(old, rivals, first_lane(lanes))) {
      old.same_value = piece_.same_value = true;
      repeated_ |= bytes;
      settled = false;
      return;
    }
    // Of several stores of one value, a read need follow only one.
    if (old.same_value && piece_.use == AccessUse::kRead) {
      if (line.lost_same_value) return;
      lanes &= ~lanes_after_one(line, bytes, [](const Access& other) { return other.same_value; });
    }
    // A strong write comes before all that follows a strong read which has seen it, or an atomic after it.
    if (old.strong && old.writes()) {
      lanes &= ~lanes_after_one(line, bytes, [&](const Access& other) {
        return other.observes && other.version >= old.version && are_morally_strong(old, other);
      });
    }
    if (std::has_single_bit(lanes)) rivals &= ~(ordered.own & lanes);
    if (lanes != 0 && rivals != 0) report_race(old, rivals, lanes, bytes);
  });
  return settled;
}

bool AccessCheck::stores_the_same(const Access& old, std::uint32_t rivals, unsigned lane) const {
  const StoredValues* values = options_.values;
  if (values == nullptr || old.use != AccessUse::kWrite || actor_of(old.agent) != Actor::kThread) return false;
  return are_of_one_step(old, piece_) ? values->of(first_lane(rivals)) == values->of(lane) : values->is_in_memory(lane);
}

// The piece's lanes that follow an access to all of `bytes` which passes the test.
template <class Test>
std::uint32_t AccessCheck::lanes_after_one(const ShadowLine& line, ByteMask bytes, Test test) const {
  std::uint32_t lanes = 0;
  line.for_each_access([&](const Access& other) {
    if (lanes == kEveryLane || (bytes & ~other.bytes) != 0 || !test(other)) return;
    // Of lanes that take turns at an atomic, only the last has seen them all.
    const std::uint32_t touching = other.lanes_at(bytes);
    const std::uint32_t witnesses = other.use == AccessUse::kAtomic ? std::bit_floor(touching) : touching;
    const Ordered ordered = ordered_lanes(other);
    lanes |= (ordered.all & witnesses) != 0 ? kEveryLane : ordered.own & witnesses;
  });
  return lanes;
}

Race* AccessCheck::report(RaceKind kind, std::uint32_t lanes, ByteMask bytes, const Access* earlier) {
  Access later = piece_;
  later.lanes = lanes;
  Race* race = state_.findings.add(kind, later, earlier);
  if (race == nullptr) return nullptr;
  const std::uint64_t address = line_address_ + lowest_byte(bytes);
  race->object = owner_ != nullptr ? owner_->describe_shared(address, *warp_.block)
                                   : state_.findings.gpu().memory().describe(address);
  return race;
}

void AccessCheck::report_race(Access old, std::uint32_t rivals, std::uint32_t lanes, ByteMask bytes) {
  const bool same_warp = old.warp == piece_.warp && state_.findings.scope_between(old, piece_) == MemoryScope::kBlock;
  const std::uint32_t others = same_warp && (rivals & ~lanes) != 0 ? rivals & ~lanes : rivals;
  old.lanes = old.joint ? rivals : 1U << first_lane(others);
  if (same_warp && (lanes & ~old.lanes) != 0) lanes &= ~old.lanes;
  const unsigned lane = first_lane(lanes);
  const bool exited =
      history_[Ordering::kExecution].lanes_seen({old.block, old.agent, old.lanes, WarpOrder::kExitTime});
  const RaceCause cause = cause_of_race(old, lane);
  const bool skipped = exited && cause != RaceCause::kNoProxyFence && cause != RaceCause::kNarrowScope;
  Race* race =
      report(skipped ? RaceKind::kSkippedBarrier : RaceKind::kDataRace, piece_.joint ? lanes : 1U << lane, bytes, &old);
  if (race == nullptr) return;
  race->cause = skipped ? RaceCause::kNone : cause;
  race->last_sync = last_sync(old, same_warp, lane);
}

// The later thread's, unless the earlier thread passed a later one on the way to its access.
std::optional<RaceSync> AccessCheck::last_sync(const Access& old, bool same_warp, unsigned lane) const {
  const TrackedCluster& cluster = *warp_.block->cluster;
  const auto sync_of = [same_warp](const TrackedWarp& warp, unsigned which) {
    return (same_warp ? warp.last_sync : warp.last_sync_beyond_warp).at(which);
  };
  TrackedWarp::Sync sync = sync_of(warp_, lane);
  bool of_earlier = false;
  if (state_.findings.scope_between(old, piece_) <= MemoryScope::kCluster) {
    const TrackedWarp::Sync other = sync_of(cluster.blocks[old.rank].warps[old.warp], first_lane(old.lanes));
    of_earlier =
        other.cycle <= old.cycle && (sync.cycle == kNever || (other.cycle > sync.cycle && other.site != sync.site));
    if (of_earlier) sync = other;
  }
  if (sync.cycle == kNever) return std::nullopt;
  return RaceSync{sync.kind, cluster.instructions->site(sync.site), sync.cycle, of_earlier};
}

RaceCause AccessCheck::cause_of_race(const Access& old, unsigned lane) const {
  using enum RaceCause;
  const Stamp stamp = old.stamp();
  const auto has_seen = [&](Ordering ordering) { return history_[ordering].lanes_seen(stamp) != 0; };
  const bool asynchronous = actor_of(old.agent) != Actor::kThread;
  if (has_seen(Ordering::kMemory) || has_lane(warp_.order.own_lanes(stamp), lane)) return kNoProxyFence;
  if (old.strong && piece_.strong) return kAccessScope;
  if (has_seen(Ordering::kAnyScope)) {
    return state_.findings.scope_between(old, piece_) == MemoryScope::kBlock ? kThroughCopy : kNarrowScope;
  }
  if (warp_.order.would_acquire(stamp, lane)) return kNoAcquire;
  if (history_[Ordering::kMemory].lanes_seen({old.block, old.agent, kEveryLane, old.time}) != 0) return kOtherLane;
  if (has_seen(Ordering::kExecution)) return kRelaxed;
  if (launch_of(old.block) != launch_of(piece_.block)) return kOtherLaunch;
  return asynchronous && warp_.order.own_lanes(stamp) == 0 ? kCopyIncomplete : kNone;
}

// A store ends what a flag has released, and an atomic adds to it.
void AccessCheck::note_flags(ShadowLine& line, MemoryScope widest) {
  if (piece_.writes() && piece_.use != AccessUse::kAtomic) {
    std::erase_if(line.rare_parts().flags, [this](const Flag& flag) {
      return (piece_.bytes >> flag.offset() & 1) != 0 && !(piece_.strong && flag.released_by(piece_.stamp()));
    });
  }
  if (!options_.synchronizes) return;
  for_each_location(piece_, [&](std::uint32_t lanes, ByteMask bytes) {
    state_.flag_accesses.push_back({&line, lowest_byte(bytes), lanes, widest});
  });
}

}  // namespace cbar
