#include "tb/harness/gpu/barrier_port.h"

#include <algorithm>
#include <cstring>

#include "sc_models/ports/mbarrier_word.h"
#include "tb/harness/gpu/operations.h"

namespace cbar {
namespace {

void note_landing(BlockRun& block, std::uint32_t address, const MbarrierWord& before, const MbarrierWord& after) {
  if (after.phase != before.phase || after.expected == 0 || before.expected == 0) {
    block.log.mbarriers[address].phase = {};
  } else if (after.tx < before.tx) {
    block.log.mbarriers[address].phase.bytes_landed += before.tx - after.tx;
  }
}

void log_signal(BlockRun& block, unsigned warp, const Operation& operation, Cycle now) {
  const Opcode opcode = operation.opcode;
  const auto rank = static_cast<std::uint8_t>(block.environment.rank);
  const LoggedOperation entry{now, operation.tag, 1U << warp, operation.count, operation.value, opcode, rank};
  if (is_named(opcode)) return block.log.named[index(operation.id) % kNamedBarriers].add(entry);
  if (is_cluster(opcode)) return (opcode == Opcode::kGroupSync ? block.log.group : block.log.cluster).add(entry);
  if (!is_mbarrier(opcode) || index(operation.rank) >= block.cluster->blocks.size()) return;
  MbarrierLog& log = block.cluster->blocks[index(operation.rank)].log.mbarriers[operation.address];
  log.operations.add(entry);
  if (is_arrival(opcode)) log.phase.arrived[rank] |= entry.warps;
  if (opcode == Opcode::kMbarCompleteTx) log.phase.sent_bytes[rank] |= entry.warps;
}

}  // namespace

void BarrierPort::attach(BlockRun& block) {
  blocks_[index(block.slot)] = &block;
  clusters_[index(block.slot)] = block.cluster;
  std::uint8_t number = 0;  // The warps have yet to be given theirs.
  for (WarpRun& warp : block.warps) {
    warps_[index(warp.id)] = &warp;
    numbers_[index(warp.id)] = number++;
  }
}

void BarrierPort::detach(const BlockRun& block) { blocks_[index(block.slot)] = nullptr; }

void BarrierPort::hold(BlockRun& block) {
  operations_.remove_if([&](const TimedQueue<Operation>::Entry& entry) {
    if (entry.item.slot != block.slot) return false;
    Operation operation = entry.item;
    operation.warp = static_cast<WarpId>(warp(operation.warp).number);
    block.held.push(entry.due, operation);
    return true;
  });
}

void BarrierPort::release(BlockRun& block) {
  for (auto [due, operation] : block.held.entries()) {
    operation.slot = block.slot;
    operation.warp = block.warps[index(operation.warp)].id;
    operations_.push(due, operation);
  }
  block.held.clear();
}

void BarrierPort::drive(std::vector<SmInputs>& inputs) {
  const Cycle now = state_->now;
  const bool issue = issue_ready_ && operations_.next() <= now;
  const bool command = command_ready_ && commands_.next() <= now;
  const bool word = words_.next() <= now;
  if (!issue && !command && !word) return;

  // A copy is several times faster than the string instruction that clears.
  SmInputs& driven = inputs.emplace_back(kUndriven);
  driven.sm = sm_;
  if (issue) {
    driven.issue = operations_.front();
    note_accepted(operations_.front());
    operations_.pop();
  }
  if (command) {
    driven.command = commands_.front();
    commands_.pop();
  }
  if (word) {
    driven.word = words_.front();
    words_.pop();
  }
}

inline void BarrierPort::note_accepted(const Operation& operation) {
  ClusterRun& cluster = *clusters_[index(operation.slot)];
  ++cluster.launch->statistics.barrier_operations;
  if (is_signal(operation.opcode)) {
    ++state_->signals;
    state_->last_signal = state_->now;
    log_signal(*blocks_[index(operation.slot)], numbers_[index(operation.warp)], operation, state_->now);
  }
  state_->count_down(cluster);
}

// Only faulty hardware can name a word that no block has. It reads as zero.
[[gnu::noinline]] void BarrierPort::access(const WordRequest& request) {
  BlockRun* const owner = block(request.slot);
  std::uint64_t word = 0;
  if (owner != nullptr && request.address + sizeof word <= owner->shared.size()) {
    std::uint8_t* const bytes = &owner->shared[request.address];
    std::memcpy(&word, bytes, sizeof word);
    if (request.write && word != request.data) {
      std::memcpy(bytes, &request.data, sizeof word);
      note_landing(*owner, request.address, MbarrierWord::decode(word), MbarrierWord::decode(request.data));
      ++state_->environment.memory_changes;
      ++state_->environment.mbarrier_changes;
    }
  }
  if (request.write) return;
  last_word_ = std::max(last_word_, state_->now + state_->vary(state_->config.word_latency));
  words_.push(last_word_, word);
}

bool BarrierPort::has_signal() const {
  const auto entries = operations_.entries();
  return std::any_of(entries.begin(), entries.end(), [](const auto& entry) { return is_signal(entry.item.opcode); });
}

}  // namespace cbar
