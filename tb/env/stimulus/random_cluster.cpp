#include "tb/env/stimulus/random_cluster.h"

namespace cbar {
namespace {

// Brings the count of rounds close to a carry. Its lowest bit is the phase, and stays.
void age(BlockContext& context, Rng& rng) {
  constexpr unsigned kRoundBits = std::numeric_limits<decltype(BlockState::rounds)>::digits;
  constexpr std::uint64_t kAge = low_bits(kRoundBits) & ~bit(0);
  if (context.empty() || context.front().key.part != ContextPart::kBlock)
    context.insert(context.begin(), {{ContextPart::kBlock}, 0});
  context.front().data = (context.front().data & ~kAge) | (rng.before_carry(kRoundBits, 1) & kAge);
}

}  // namespace

RandomCluster::RandomCluster(ClusterPlan plan, ClusterSeats seats)
    : plan_(std::move(plan)), seats_(std::move(seats)), blocks_(plan_.blocks.size()) {
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) {
    blocks_[rank].next.resize(plan_.blocks[rank].warps.size());
    commands(rank).push_back({.kind = CommandKind::kLaunch,
                              .slot = seats_.blocks[rank].slot,
                              .place = place(rank),
                              .data = plan_.blocks[rank].last_lanes});
  }
}

BlockPlace RandomCluster::place(unsigned rank) const {
  return {seats_.id, static_cast<Rank>(rank), static_cast<std::uint8_t>(blocks_.size()),
          static_cast<std::uint8_t>(plan_.group_size), seats_.blocks[rank].warps};
}

std::optional<Operation> RandomCluster::next_operation(unsigned rank, WarpId warp) const {
  const unsigned number = warp_in_block(seats_.blocks[rank].warps, warp);
  const std::vector<PlannedOperation>& program = plan_.blocks[rank].warps[number];
  if (blocks_[rank].next[number] == program.size()) return std::nullopt;
  auto [operation, gate] = program[blocks_[rank].next[number]];
  const Block& awaited = blocks_[index(gate.rank)];
  // After a fault the gates would never open, and what a frozen cluster drops is worth testing.
  if (!frozen_ && (gate.executed ? awaited.steps : awaited.reads) < gate.accesses) return std::nullopt;
  operation.slot = seats_.blocks[rank].slot;
  operation.warp = warp;
  return operation;
}

void RandomCluster::operation_taken(unsigned rank, WarpId warp) {
  ++blocks_[rank].next[warp_in_block(seats_.blocks[rank].warps, warp)];
  ++issued_;
}

void RandomCluster::stop(ClusterFate fate, Rng& rng) {
  fate_ = fate;
  const bool orderly = is_among<ClusterFate::kFinished, ClusterFate::kSuspended, ClusterFate::kPaused>(fate);
  const unsigned aborts = orderly ? 0 : rng.one_of({100, 100, 50, 0});
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) {
    blocks_[rank].reader.reset();
    blocks_[rank].aborts = rng.percent(aborts);
    send(rank, blocks_[rank].aborts ? CommandKind::kAbort : CommandKind::kQuiesce);
  }
}

void RandomCluster::receive(unsigned rank, const SlotEvent& event) {
  Block& block = blocks_[rank];
  switch (event.kind) {
    case SlotEventKind::kStarted:
      return;
    case SlotEventKind::kQuiet:
      ++answered_;
      if (fate_ != ClusterFate::kSuspended && fate_ != ClusterFate::kPaused) return send(rank, CommandKind::kFree);
      if (all_answered()) fate_ == ClusterFate::kPaused && !frozen_ ? thaw() : begin_saving();
      return;
    case SlotEventKind::kSaved:
      // Without a reader it answers a peek at the running block.
      if (!block.reader || block.reader->done()) return;
      block.reader->receive(event.data);
      return go_on_saving(rank, *block.reader);
    case SlotEventKind::kFreed:
      if (block.aborts) ++answered_;
      ++freed_;
      return;
  }
}

void RandomCluster::thaw() {
  fate_ = ClusterFate::kRunning;
  answered_ = 0;
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) send(rank, CommandKind::kResume);
}

void RandomCluster::begin_saving() {
  if (frozen_) fate_ = ClusterFate::kFaulted;
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) {
    if (frozen_) {
      send(rank, CommandKind::kFree);
    } else {
      go_on_saving(rank, blocks_[rank].reader.emplace(seats_.blocks[rank].slot, seats_.blocks[rank].warps));
    }
  }
}

void RandomCluster::go_on_saving(unsigned rank, ContextReader& reader) {
  while (reader.has_command()) commands(rank).push_back(reader.take_command());
  if (reader.done()) send(rank, CommandKind::kFree);
}

void RandomCluster::resume(ClusterSeats seats, Rng& rng) {
  seats_ = std::move(seats);
  fate_ = ClusterFate::kRunning;
  answered_ = freed_ = 0;
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) {
    BlockContext context = blocks_[rank].reader.value().context();
    if (rng.percent(50)) age(context, rng);
    const auto restore = restore_commands(context, seats_.blocks[rank].slot, place(rank));
    commands(rank).assign(restore.begin(), restore.end());
  }
}

}  // namespace cbar
