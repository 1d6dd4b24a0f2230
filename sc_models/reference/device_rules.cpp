#include "sc_models/reference/device_rules.h"

#include <algorithm>

#include "sc_models/ports/context.h"
#include "sc_models/reference/mbarrier_rules.h"

namespace cbar {
namespace {

bool has_left(const BlockRules* block) { return block->stage() >= SlotStage::kLeaving; }

}  // namespace

DeviceRules::DeviceRules(const HardwareSizes& sizes, RuleEffects& effects)
    : sizes_(sizes), effects_(effects), clusters_(sizes.interconnects() * sizes.clusters()), occupied_(sizes.sms) {
  blocks_.reserve(sizes.sms * sizes.slots);
  for (unsigned slot = 0; slot < sizes.slots; ++slot) {
    for (unsigned sm = 0; sm < sizes.sms; ++sm) {
      blocks_.emplace_back(sizes, SlotAddress{static_cast<SmId>(sm), static_cast<SlotId>(slot)}, effects);
    }
  }
}

void DeviceRules::reset() {
  for (BlockRules& block : blocks_) {
    if (block.stage() != SlotStage::kFree) vacate(block);
  }
  std::fill(clusters_.begin(), clusters_.end(), ClusterRules{});
}

// The tlm engine spends its time here, so the common operations are inlined whole. `noinline` keeps the rare ones out.
[[gnu::flatten]] void DeviceRules::operate(SmId sm, const Operation& operation) {
  BlockRules& caller = block({sm, operation.slot});
  if (caller.frozen()) return;
  if (!sizes_.options.has(operation.opcode)) {
    caller.report(kNotBuiltIn, operation);
    return spread_fault(caller);
  }
  switch (operation.opcode) {
    case Opcode::kExit:
      caller.exit(operation);
      break;
    case Opcode::kWarpSync:
    case Opcode::kCollective:
      caller.warp_sync(operation);
      break;
    case Opcode::kClusterTest:
      return caller.wake_lanes(operation, caller.round_ended_for(operation.warp) ? 1 : 0);
    case Opcode::kClusterStatus: {
      const ClusterRules& cluster = cluster_of(caller);
      const bool ended = caller.round_ended_for(operation.warp);
      return caller.wake_lanes(operation, ended ? cluster.complete_round_status() : cluster.open_round_status());
    }
    default:
      is_mbarrier(operation.opcode) ? route(caller, operation) : caller.gather(operation);
  }
  if (caller.frozen()) return spread_fault(caller);
  if (caller.all_arrived() || caller.all_at_group_barrier()) clusters_[cluster_position(caller)].settle(caller);
}

[[gnu::noinline]] void DeviceRules::route(BlockRules& sender, const Operation& operation) {
  const BlockPlace& place = sender.place();
  const bool remote = operation.rank != place.rank;
  if (index(operation.rank) >= place.cluster_size) return sender.report(FaultKind::kBadAddress, operation);
  if (operation.address % sizeof(std::uint64_t) != 0 || (remote && !may_be_remote(operation))) {
    return sender.report(FaultKind::kMbarrierInvalid, operation);
  }
  const BlockRules& holder = remote ? *cluster_of(sender).blocks()[index(operation.rank)] : sender;
  effects_.request({operation, holder.address(), sender.address().sm, place.rank, remote && holder.exited()});
  if (remote) sender.wake_lanes(operation, 0);
}

std::optional<std::uint64_t> DeviceRules::serve(const MbarrierRequest& request, std::uint64_t word, Cycle now) {
  BlockRules& holder = block(request.holder);
  if (holder.frozen()) return std::nullopt;
  const auto write = holder.serve(request, word, now);
  if (holder.frozen()) spread_fault(holder);
  return write;
}

void DeviceRules::spread_fault(const BlockRules& source) {
  if (has_left(&source)) return;
  for (const BlockRules* member : cluster_of(source).blocks()) {
    if (member != &source) effects_.spread_fault(member->address());
  }
}

void DeviceRules::command(SmId sm, const Command& command, Cycle now) {
  const SlotAddress at{sm, command.slot};
  BlockRules& target = block(at);
  if (needs_contexts(command.kind) && !sizes_.options.contexts) return effects_.fault(at, {kNotBuiltIn, command.slot});
  switch (command.kind) {
    case CommandKind::kLaunch:
    case CommandKind::kLoad:
      target.load(command.place);
      occupied_[index(sm)] |= bit(command.slot);
      if (command.kind == CommandKind::kLoad) return;
      target.make_live(command.data);
      return join(target);
    case CommandKind::kResume:
      return join(target);
    case CommandKind::kQuiesce:
      return leave(target, SlotStage::kLeaving);
    case CommandKind::kAbort:
      target.freeze();
      return leave(target, SlotStage::kAborting);
    case CommandKind::kFree:
      vacate(target);
      return effects_.event(at, {SlotEventKind::kFreed, command.slot});
    case CommandKind::kSave: {
      target.export_state(now, scratch_);
      const std::uint64_t word = read_context_word(scratch_, context_key(command, target.place().warps));
      return effects_.event(at, {SlotEventKind::kSaved, command.slot, word});
    }
    case CommandKind::kRestore:
      target.export_state(now, scratch_);
      write_context_word(scratch_, {context_key(command, target.place().warps), command.data});
      return target.import_state(now, scratch_);
  }
}

void DeviceRules::join(BlockRules& block) {
  ClusterRules& cluster = clusters_[cluster_position(block)];
  block.enter(SlotStage::kJoined);
  cluster.join(block);
  if (!cluster.formed()) return;
  for (const BlockRules* member : cluster.blocks()) {
    effects_.event(member->address(), {SlotEventKind::kStarted, member->address().slot});
  }
}

void DeviceRules::leave(BlockRules& block, SlotStage stage) {
  ClusterRules& cluster = clusters_[cluster_position(block)];
  block.enter(stage);
  if (!std::all_of(cluster.blocks().begin(), cluster.blocks().end(), has_left)) return;
  for (const BlockRules* member : cluster.blocks()) {
    const bool aborted = member->stage() == SlotStage::kAborting;
    effects_.drain(member->address(),
                   {aborted ? SlotEventKind::kFreed : SlotEventKind::kQuiet, member->address().slot});
  }
  cluster = {};
}

void DeviceRules::acknowledge(SmId sm, const SlotEvent& event) {
  BlockRules& target = block({sm, event.slot});
  if (event.kind == SlotEventKind::kStarted) target.enter(SlotStage::kRunning);
  if (event.kind == SlotEventKind::kQuiet) target.enter(SlotStage::kQuiet);
  if (event.kind == SlotEventKind::kFreed && target.stage() == SlotStage::kAborting) vacate(target);
}

void DeviceRules::vacate(BlockRules& block) {
  occupied_[index(block.address().sm)] &= ~bit(block.address().slot);
  block.clear();
}

const BlockRules* DeviceRules::owner(SmId sm, WarpId warp) const {
  for (const SlotId slot : Members<SlotId>(occupied(sm))) {
    if ((block({sm, slot}).place().warps & bit(warp)) != 0) return &block({sm, slot});
  }
  return nullptr;
}

void DeviceRules::inspect(SlotAddress at, Cycle now, SlotState& state) const {
  const BlockRules& target = block(at);
  state.occupied = target.stage() != SlotStage::kFree;
  state.frozen = target.frozen();
  state.place = target.place();
  target.export_state(now, state.block);
}

ClusterReply DeviceRules::cluster_reply(unsigned interconnect, ClusterId id) const {
  if (interconnect >= sizes_.interconnects() || index(id) >= sizes_.clusters()) return {};
  return clusters_[interconnect * sizes_.clusters() + index(id)].reply(sizes_.links);
}

}  // namespace cbar
