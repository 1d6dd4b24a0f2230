#include "tb/harness/gpu/copy_engine.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cbar {
namespace {

bool same_mbarrier(const AsyncCopy& a, const AsyncCopy& b) {
  return a.mbarrier_rank == b.mbarrier_rank && a.mbarrier_offset == b.mbarrier_offset;
}

// Sends one complete_tx for each object that the copies of an instruction name.
void complete_transactions(const WarpStep& step, WarpRun& warp, BarrierPort& port, const DeviceState& state, Cycle now,
                           Cycle due) {
  const auto begin = step.copies.begin();
  for (auto first = begin; first != step.copies.end(); ++first) {
    if (std::any_of(begin, first, [&](const AsyncCopy& copy) { return same_mbarrier(copy, *first); })) continue;
    std::uint64_t bytes = 0;
    for (const AsyncCopy& copy : step.copies) bytes += same_mbarrier(copy, *first) ? copy.bytes : 0;
    const Operation& signal = warp.last_unawaited.emplace(Operation{.opcode = Opcode::kMbarCompleteTx,
                                                                    .slot = warp.block->slot,
                                                                    .warp = warp.id,
                                                                    .rank = static_cast<Rank>(first->mbarrier_rank),
                                                                    .tag = step.pc,
                                                                    .value = saturate(bytes, kCountBits),
                                                                    .address = first->mbarrier_offset});
    port.send(due, signal);
    for (GpuObserver* observer : state.observers) observer->copy_started(warp, signal, now, due);
  }
}

}  // namespace

Cycle CopyEngine::start(const WarpStep& step, WarpRun& warp, SmTiming& timing, BarrierPort& port, Cycle now) {
  if (step.copies.empty()) return now + 1;
  const AsyncCopy& first = step.copies.front();
  const CopyTimes times = timing.copy(step.copies, *warp.block, now);
  Cycle& landed = warp.copies.last[index(first.completion)];
  landed = std::max(landed, times.landed);
  if (!first.from && first.completion == AsyncCopy::Completion::kMbarrier) warp.copies.last_store = landed;

  BlockRun& block = *warp.block;
  for (const AsyncCopy& copy : step.copies) block.copies.push(landed, {warp.number, copy});
  block.cluster->unfinished += step.copies.size();
  include(block);
  // In a cycle, copies land before the port is driven.
  if (first.completion == AsyncCopy::Completion::kMbarrier) {
    complete_transactions(step, warp, port, *state_, now, landed);
  }
  return times.next;
}

void CopyEngine::include(const BlockRun& block) {
  if (block.copies.empty()) return;
  next_ = std::min(next(), block.copies.next());
  slots_ |= bit(block.slot);
}

[[gnu::noinline]] void CopyEngine::land(const BarrierPort& port) {
  for (const SlotId slot : Members<SlotId>(std::exchange(slots_, 0))) {
    BlockRun& block = *port.block(slot);
    for (; block.copies.next() <= state_->now; block.copies.pop()) {
      const auto& [warp, copy] = block.copies.front();
      const KernelProgram& program = block.cluster->launch->request.program;
      if (const auto fault = program.land(copy, block.environment)) state_->report(*fault, block.warps[warp], copy.pc);
      state_->count_down(*block.cluster);
    }
    include(block);
  }
}

void commit_copies(const WarpStep& step, WarpRun& warp, Cycle now) {
  // A group that has landed can be forgotten, as all older ones of its kind have too.
  std::erase_if(warp.copies.groups, [&](const CopyGroup& group) { return group.landed <= now; });
  const Cycle landed =
      last_landing(warp, step.bulk ? AsyncCopy::Completion::kBulkGroup : AsyncCopy::Completion::kGroup);
  warp.copies.groups.push_back({step.lanes, step.bulk, landed});
}

Cycle end_of_copy_wait(const WarpStep& step, const WarpRun& warp) {
  std::array<std::uint32_t, kWarpLanes> newer{};
  for (std::size_t i = warp.copies.groups.size(); i-- > 0;) {
    const CopyGroup& group = warp.copies.groups[i];
    if (group.bulk != step.bulk) continue;
    for (const unsigned lane : Members(group.lanes & step.lanes)) {
      if (newer[lane]++ >= step.count.value_or(0)) return group.landed;
    }
  }
  return 0;
}

}  // namespace cbar
