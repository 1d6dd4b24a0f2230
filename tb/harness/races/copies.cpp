#include "tb/harness/races/copies.h"

#include <algorithm>

#include "tb/harness/races/mbarriers.h"

namespace cbar {
namespace {

using Completion = AsyncCopy::Completion;

constexpr std::uint32_t kChunkBytes = 16;

bool complete_together(const AsyncCopy& a, const AsyncCopy& b) {
  return a.completion != Completion::kMbarrier ||
         (a.mbarrier_rank == b.mbarrier_rank && a.mbarrier_offset == b.mbarrier_offset);
}

// Whether all lanes make the first's copies, as a whole warp does in CUTLASS's epilogue.
bool are_alike(const std::vector<AsyncCopy>& copies) {
  const auto same = [](const CopyAddress& a, const CopyAddress& b) {
    return a.shared == b.shared && a.rank == b.rank && a.address == b.address;
  };
  const std::size_t each = std::ranges::count(copies, copies.front().lane, &AsyncCopy::lane);
  for (std::size_t i = each; i < copies.size(); ++i) {
    const AsyncCopy& copy = copies[i];
    const AsyncCopy& first = copies[i % each];
    if (copy.lane != copies[i - i % each].lane || copy.bytes != first.bytes || !same(copy.to, first.to) || !copy.from ||
        !first.from || !same(*copy.from, *first.from) || !complete_together(copy, first)) {
      return false;
    }
  }
  return copies.size() % each == 0;
}

// The copies of one instruction that complete as `first` does.
class CopyCheck {
 public:
  CopyCheck(CheckerState& state, TrackedWarp& warp, const WarpStep& step, const Semantics& semantics,
            const AsyncCopy& first)
      : state_(state),
        warp_(warp),
        step_(step),
        semantics_(semantics),
        first_(first),
        alike_(semantics.async_proxy && are_alike(step.copies)) {
    for_each_copy(kEveryLane, [this](const AsyncCopy& copy) {
      lanes_ |= 1U << copy.lane;
      bytes_ += copy.bytes;
    });
  }

  void run() {
    const AccessUse use = semantics_.strong ? AccessUse::kAtomic : AccessUse::kWrite;
    if (first_.completion != Completion::kMbarrier) {
      const bool bulk = first_.completion == Completion::kBulkGroup;
      return check(warp_.event(AccessUse::kRead, lanes_, bulk ? Actor::kBulkRead : Actor::kCopy),
                   warp_.event(use, lanes_, bulk ? Actor::kBulkWrite : Actor::kCopy));
    }
    if (!MbarrierCheck::can_name(warp_, first_.mbarrier_rank, first_.mbarrier_offset)) return;
    MbarrierCheck mbarrier(state_, warp_, first_.mbarrier_rank, first_.mbarrier_offset);
    check(mbarrier.copy_event(AccessUse::kRead, lanes_), mbarrier.copy_event(use, lanes_));
    mbarrier.complete_copy(lanes_, bytes_, !semantics_.async_proxy);
  }

 private:
  template <class Visit>
  void for_each_copy(std::uint32_t lanes, Visit visit) const {
    for (const AsyncCopy& copy : step_.copies) {
      if (has_lane(lanes, copy.lane) && complete_together(copy, first_)) visit(copy);
    }
  }

  void add(AccessCheck& check, std::uint32_t lanes, const AsyncCopy& copy, const CopyAddress& end,
           std::uint32_t bytes) const {
    check.select(end.shared ? &warp_.block->cluster->blocks[end.rank] : nullptr);
    if (alike_) return check.add_range(lanes, end.address, bytes);
    if (semantics_.async_proxy || bytes != first_.bytes) return check.add_range(1U << copy.lane, end.address, bytes);
    check.add_lane(copy.lane, end.address);
  }

  void check(Access read, Access write) {
    read.async_proxy = write.async_proxy = semantics_.async_proxy;
    read.size = write.size = semantics_.async_proxy ? 0 : first_.bytes;
    write.strong = semantics_.strong;
    write.scope = semantics_.async_proxy ? MemoryScope::kDevice : MemoryScope::kCluster;
    warp_.order.history().for_each(lanes_, [&](std::uint32_t lanes, const History& history) {
      const std::uint32_t listed = alike_ ? 1U << first_.lane : lanes;
      AccessCheck sources(state_, warp_, history, read, {.reads = true});
      for_each_copy(listed, [&](const AsyncCopy& copy) {
        if (copy.from) add(sources, lanes, copy, *copy.from, copy.source_bytes);
      });
      sources.finish();
      AccessCheck destinations(state_, warp_, history, write, {.reads = semantics_.strong, .lanes_alike = alike_});
      for_each_copy(listed, [&](const AsyncCopy& copy) { add(destinations, lanes, copy, copy.to, copy.bytes); });
      destinations.finish();
    });
  }

  CheckerState& state_;
  TrackedWarp& warp_;
  const WarpStep& step_;
  const Semantics& semantics_;
  const AsyncCopy& first_;
  bool alike_;
  std::uint32_t lanes_ = 0;
  std::uint32_t bytes_ = 0;
};

void start_copies(CheckerState& state, TrackedWarp& warp, const WarpStep& step, const Semantics& semantics) {
  std::vector<const AsyncCopy*> firsts;
  for (const AsyncCopy& copy : step.copies) {
    if (std::ranges::any_of(firsts, [&](const AsyncCopy* first) { return complete_together(copy, *first); })) continue;
    firsts.push_back(&copy);
    CopyCheck(state, warp, step, semantics, copy).run();
  }
}

void start_product(CheckerState& state, TrackedWarp& warp, const WarpStep& step) {
  Access model = warp.event(AccessUse::kRead, step.lanes, Actor::kProduct);
  model.async_proxy = model.joint = true;
  warp.order.history().for_each(step.lanes, [&](std::uint32_t lanes, const History& history) {
    AccessCheck check(state, warp, history, model, {.reads = true});
    check.select(warp.block);
    for (const std::uint32_t offset : step.chunks) check.add_range(lanes, offset, kChunkBytes);
    check.finish();
  });
}

void wait_for_copies(TrackedWarp& warp, const WarpStep& step, const Semantics& semantics) {
  const std::uint32_t pending = step.count.value_or(0);
  warp.order.wait_for_copies(step.lanes, step.bulk ? Actor::kBulkRead : Actor::kCopy, pending);
  if (step.bulk && !semantics.source_only) warp.order.wait_for_copies(step.lanes, Actor::kBulkWrite, pending);
  warp.note_sync(SyncKind::kCopyWait, step.lanes);
}

}  // namespace

void follow_asynchronous_step(CheckerState& state, TrackedWarp& warp, const WarpStep& step,
                              const Semantics& semantics) {
  const MbarrierStep& mbarrier = step.mbarrier;
  switch (step.kind) {
    case StepKind::kCopy:
      return start_copies(state, warp, step, semantics);
    case StepKind::kCopyCommit:
      return warp.order.commit_copies(step.lanes, step.bulk);
    case StepKind::kCopyWait:
      return wait_for_copies(warp, step, semantics);
    case StepKind::kCopyArrive:
      if (!MbarrierCheck::can_name(warp, mbarrier.rank, mbarrier.offset)) return;
      return MbarrierCheck(state, warp, mbarrier.rank, mbarrier.offset)
          .arrive_after_copies(step.lanes, mbarrier.no_increment);
    case StepKind::kProduct:
      return start_product(state, warp, step);
    case StepKind::kProductCommit:
      return warp.order.commit_products();
    case StepKind::kProductWait:
      return warp.order.wait_for_products(step.count.value_or(0));
    default:
      return;
  }
}

}  // namespace cbar
