#include "verif/hardware/rules/port_bench.h"

#include <algorithm>
#include <string>

#include "sc_models/ports/names.h"
#include "sc_models/ports/simulate.h"

namespace cbar {
namespace {

constexpr Cycle kSettleLimit = 100'000;

unsigned pick(std::uint64_t vacant, bool from_top) {
  if (vacant == 0) throw std::logic_error("the test needs more slots or warps than the SM has");
  return from_top ? std::bit_width(vacant) - 1 : lowest_bit(vacant);
}

void queue_all(const BenchBlock& block, const Op& op) {
  for (unsigned warp = 0; warp < block.size(); ++warp) {
    if (block[warp].record().live != 0) block[warp].queue(op);
  }
}

}  // namespace

WarpRecord& BenchWarp::record() const { return bench_->at(sm_).warps[index(id_)]; }

LaneMask BenchWarp::queue(const Op& op) const {
  Operation operation = op.fields;
  operation.slot = slot_;
  operation.warp = id_;
  operation.lanes = op.lanes.value_or(record().live);
  operation.rank = op.rank ? static_cast<Rank>(*op.rank) : bench_->at(sm_).places[index(slot_)].rank;
  if (operation.opcode == Opcode::kExit) {
    record().live &= ~operation.lanes;
  } else {
    record().stopped |= operation.lanes;
  }
  bench_->at(sm_).operations.push_back(operation);
  return operation.lanes;
}

std::int64_t BenchWarp::run(const Op& op) const {
  const LaneMask lanes = queue(op);
  bench_->settle();
  return (stopped() & lanes) != 0 ? kStopped : record().result;
}

void BenchBlock::run_all(const Op& op) const {
  queue_all(*this, op);
  bench->settle();
}

WarpMask BenchBlock::stopped() const {
  WarpMask warps = 0;
  for (unsigned warp = 0; warp < size(); ++warp) warps |= (*this)[warp].stopped() != 0 ? bit(warp) : 0;
  return warps;
}

SlotState BenchBlock::state() const {
  SlotState state;
  bench->engine().inspect(sm, slot, state);
  return state;
}

std::uint64_t& BenchBlock::word(std::uint32_t address) const { return bench->at(sm).words[index(slot)][address]; }

void BenchCluster::run_all(const Op& op) const {
  for (const BenchBlock& block : blocks) queue_all(block, op);
  blocks.front().bench->settle();
}

unsigned BenchCluster::stopped() const {
  unsigned ranks = 0;
  for (const BenchBlock& block : blocks) ranks |= block.stopped() != 0 ? bit(block.place.rank) : 0;
  return ranks;
}

PortBench::PortBench(std::unique_ptr<Engine> engine) : engine_(std::move(engine)), sms_(engine_->sizes().sms) {}

BenchCluster PortBench::allocate(const ClusterShape& shape) {
  const HardwareSizes& sizes = engine_->sizes();
  const unsigned id = pick(~cluster_ids_ & low_bits(sizes.clusters()), shape.from_top);
  cluster_ids_ |= bit(id);
  BenchCluster cluster;
  for (unsigned rank = 0; rank < shape.blocks; ++rank) {
    const auto sm = static_cast<SmId>((shape.first_sm + (shape.one_sm ? 0 : rank)) % sizes.sms);
    std::uint64_t slots = 0;
    WarpMask warps = low_bits(sizes.warps);
    for (unsigned slot = 0; slot < sizes.slots; ++slot) {
      if (at(sm).places[slot].warps == 0) slots |= bit(slot);
      warps &= ~at(sm).places[slot].warps;
    }
    BlockPlace place{static_cast<ClusterId>(id), static_cast<Rank>(rank), static_cast<std::uint8_t>(shape.blocks),
                     static_cast<std::uint8_t>(shape.group)};
    for (unsigned warp = 0; warp < shape.warps; ++warp) place.warps |= bit(pick(warps & ~place.warps, shape.from_top));
    const unsigned slot = pick(slots, shape.from_top);
    at(sm).places[slot] = place;
    cluster.blocks.push_back({this, sm, static_cast<SlotId>(slot), place});
  }
  return cluster;
}

void PortBench::release(const BenchCluster& cluster) {
  for (const BenchBlock& block : cluster.blocks) {
    for (unsigned warp = 0; warp < block.size(); ++warp) block[warp].record() = {};
    at(block.sm).places[index(block.slot)] = {};
    at(block.sm).words[index(block.slot)].clear();
    cluster_ids_ &= ~bit(block.place.cluster);
  }
}

BenchCluster PortBench::launch(const ClusterShape& shape) {
  BenchCluster cluster = allocate(shape);
  const LaneMask lanes = engine_->sizes().all_lanes();
  for (const BenchBlock& block : cluster.blocks) {
    for (unsigned warp = 0; warp < block.size(); ++warp) block[warp].record() = {lanes};
    block[block.size() - 1].record().live &= shape.last_warp;
    at(block.sm).commands.push_back(
        {.kind = CommandKind::kLaunch, .slot = block.slot, .place = block.place, .data = lanes & shape.last_warp});
  }
  await_all(cluster, SlotEventKind::kStarted);
  return cluster;
}

void PortBench::finish(const BenchCluster& cluster) {
  quiesce(cluster);
  command_all(cluster, CommandKind::kFree, SlotEventKind::kFreed);
  release(cluster);
}

void PortBench::abort(const BenchCluster& cluster) {
  command_all(cluster, CommandKind::kAbort, SlotEventKind::kFreed);
  release(cluster);
}

BlockContext PortBench::read_context(const BenchBlock& block) {
  ContextReader reader(block.slot, block.place.warps);
  while (!reader.done()) {
    unsigned asked = 0;
    for (; reader.has_command(); ++asked) at(block.sm).commands.push_back(reader.take_command());
    settle();
    for (; asked > 0; --asked) reader.receive(take_event(block, SlotEventKind::kSaved));
  }
  return reader.context();
}

SavedCluster PortBench::preempt(const BenchCluster& cluster) {
  quiesce(cluster);
  SavedCluster saved{cluster[0].place.group_size};
  for (const BenchBlock& block : cluster.blocks) {
    saved.blocks.push_back({read_context(block), at(block.sm).words[index(block.slot)]});
    for (unsigned warp = 0; warp < block.size(); ++warp) saved.blocks.back().warps.push_back(block[warp].record());
  }
  command_all(cluster, CommandKind::kFree, SlotEventKind::kFreed);
  release(cluster);
  return saved;
}

BenchCluster PortBench::restore(const SavedCluster& saved, ClusterShape where) {
  where.blocks = saved.blocks.size();
  where.warps = saved.blocks.front().warps.size();
  where.group = saved.group;
  BenchCluster cluster = allocate(where);
  for (const BenchBlock& block : cluster.blocks) {
    const SavedBlock& from = saved.blocks[index(block.place.rank)];
    at(block.sm).words[index(block.slot)] = from.words;
    for (unsigned warp = 0; warp < block.size(); ++warp) block[warp].record() = from.warps[warp];
    for (const Command& command : restore_commands(from.context, block.slot, block.place)) {
      at(block.sm).commands.push_back(command);
    }
  }
  await_all(cluster, SlotEventKind::kStarted);
  return cluster;
}

void PortBench::command_all(const BenchCluster& cluster, CommandKind kind, SlotEventKind answer) {
  for (const BenchBlock& block : cluster.blocks) at(block.sm).commands.push_back({.kind = kind, .slot = block.slot});
  await_all(cluster, answer);
}

void PortBench::await_all(const BenchCluster& cluster, SlotEventKind kind) {
  settle();
  for (const BenchBlock& block : cluster.blocks) take_event(block, kind);
}

std::uint64_t PortBench::take_event(const BenchBlock& block, SlotEventKind kind) {
  auto& events = at(block.sm).events;
  const auto found = std::find_if(events.begin(), events.end(), [&](const SlotEvent& event) {
    return event.slot == block.slot && event.kind == kind;
  });
  if (found == events.end()) throw CheckFailure("the bench misses the event " + std::string(name(kind)));
  const std::uint64_t data = found->data;
  events.erase(found);
  return data;
}

void PortBench::reset() {
  sms_.assign(sms_.size(), {});
  faults_.clear();
  cluster_ids_ = 0;
  needs_reset_ = true;
}

bool PortBench::has_inputs() const {
  return std::any_of(sms_.begin(), sms_.end(), [](const BenchSm& sm) {
    return !sm.operations.empty() || !sm.commands.empty() || !sm.answers.empty();
  });
}

void PortBench::settle() {
  const Cycle limit = engine_->now() + kSettleLimit;
  run_while([&] {
    if (engine_->now() > limit) throw CheckFailure("the hardware does not settle");
    return has_inputs() || engine_->next_activity() == engine_->now();
  });
}

void PortBench::pass(Cycle cycles) {
  const Cycle end = engine_->now() + cycles;
  run_while([&] {
    if (!has_inputs()) engine_->skip_to(std::min(end, engine_->next_activity()));
    return engine_->now() < end;
  });
}

void PortBench::run_while(const std::function<bool()>& more) {
  simulate([&] {
    if (std::exchange(needs_reset_, false)) engine_->reset();
    while (more()) {
      CycleInputs inputs;
      for (unsigned sm = 0; sm < sms_.size(); ++sm) drive(static_cast<SmId>(sm), inputs);
      engine_->tick(inputs);
      for (const SmId sm : engine_->active()) observe(sm);
    }
  });
}

void PortBench::drive(SmId id, CycleInputs& inputs) {
  BenchSm& sm = at(id);
  const SmOutputs& shown = engine_->outputs(id);
  SmInputs driven = sm.stalls;
  driven.sm = id;
  if (!sm.operations.empty()) {
    driven.issue = sm.operations.front();
    if (shown.issue_ready) sm.operations.pop_front();
  } else if (!sm.commands.empty()) {
    driven.command = sm.commands.front();
    if (shown.command_ready) sm.commands.pop_front();
  }
  if (!sm.answers.empty() && sm.answers.front().due <= engine_->now()) {
    driven.word = sm.answers.front().word;
    sm.answers.pop_front();
  }
  if (shown.memory && !driven.stall_memory) {
    std::uint64_t& word = sm.words.at(index(shown.memory->slot))[shown.memory->address];
    if (shown.memory->write) {
      word = shown.memory->data;
    } else {
      sm.answers.push_back({engine_->now() + memory_latency_, word});
    }
  }
  if (driven != SmInputs{.sm = id}) inputs.sms.push_back(driven);
}

void PortBench::observe(SmId id) {
  BenchSm& sm = at(id);
  const SmOutputs& shown = engine_->outputs(id);
  if (shown.fault) faults_.push_back(*shown.fault);
  if (shown.event) sm.events.push_back(*shown.event);
  if (!shown.wake) return;
  for (const unsigned number : Members(shown.wake->warps)) {
    WarpRecord& warp = sm.warps[number];
    const LaneMask lanes = shown.wake->lanes & warp.live;
    if (lanes == 0 || !is_subset(lanes, warp.stopped)) throw CheckFailure("the bench sees a wake of running lanes");
    warp.stopped &= ~lanes;
    warp.result = shown.wake->result;
  }
}

}  // namespace cbar
