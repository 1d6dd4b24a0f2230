#include "sc_models/registers/barrier_registers.h"

#include <stdexcept>
#include <utility>

#include "sc_models/registers/control_registers.h"

namespace cbar {
namespace {

using Map = BarrierMap;

constexpr std::uint8_t kWholeWord = 0xf;

}  // namespace

BarrierRegisters::BarrierRegisters(const HardwareSizes& sizes) : sizes_(sizes), file_(Map::kRegisters) {
  if (sizes.sms != sizes.links) throw std::invalid_argument("the registers need SMs that fill one interconnect");
  file_.set(Map::kDeviceSizesSms, sizes.sms);
  file_.set(Map::kDeviceSizesSlots, sizes.slots);
  file_.set(Map::kUnitSizesLanes, sizes.lanes);
  file_.set(Map::kUnitSizesWarps, sizes.warps);
  file_.set(Map::kUnitSizesBlockWarps, sizes.block_warps);
  file_.set(Map::kBuiltInMbarriers, sizes.options.mbarriers);
  file_.set(Map::kBuiltInWarpSync, sizes.options.warp_sync);
  file_.set(Map::kBuiltInGroups, sizes.options.groups);
  file_.set(Map::kBuiltInContexts, sizes.options.contexts);
  file_.set(Map::kBuiltInSnapshots, sizes.options.snapshots);
  file_.set(Map::kBuiltInSyncMasks, sizes.options.sync_masks);
}

void BarrierRegisters::reset() { *this = BarrierRegisters(sizes_); }

void BarrierRegisters::observe(SmId sm, const Fault& fault) {
  if (is_warning(fault.kind)) {
    ++observed_.warnings;
  } else {
    observed_.faults.push_back({sm, fault});
  }
}

// The transfer goes first, so that it reads this cycle's values and what it clears can be set again. So whatever else
// depends on a value that it may change is given that value from before.
void BarrierRegisters::tick(std::uint32_t time, const RegisterInputs& inputs) {
  const bool fault_held = file_.get(Map::kFaultStatusValid) != 0;
  const bool barked = file_.get(Map::kWatchdogStatusBarked) != 0;
  const std::uint32_t selected = file_.get(Map::kControlSelect);
  const std::uint32_t started = std::exchange(started_, 0);
  const RegisterProbes sent = std::exchange(probes_, {});
  const bool taken = inputs.bus && inputs.bus->enable && !bus_.ready;
  bus_ = taken ? transfer(time, *inputs.bus) : BusOutputs{};
  const auto written = [&](RegisterField target) {
    return taken && !bus_.error && inputs.bus->write && inputs.bus->address % kRegisterBlockBytes == target.offset;
  };
  std::optional<CommandKind> command;
  if (written(Map::kControlCommand))
    command = static_cast<CommandKind>(Map::kControlCommandKind.extract(inputs.bus->data));

  continue_block_snapshot(inputs, Map::kSnapshotBlock.extract(started) == 0 || sent.slot);
  continue_cluster_snapshot(inputs.cluster, Map::kSnapshotCluster.extract(started) == 0 || sent.cluster);
  latch_faults(time, fault_held);
  watch(time, barked || written(Map::kWatchdogPeriod) ? 0 : file_.get(Map::kWatchdogPeriod));
  if (taken || control_ || !observed_.events.empty()) control(selected, inputs.control_taken, command);
  count(time);
  if (written(Map::kCountPreset)) preset_counters(inputs.bus->data);
  observed_ = {};
  bus_.interrupt = (file_.get(Map::kIntrState) & file_.get(Map::kIntrEnable)) != 0;
}

Cycle BarrierRegisters::next_activity(Cycle now) const {
  return bus_.ready || control_ || file_.get(Map::kSnapshotBusy) != 0 ? now : watchdog_.alarm(now);
}

std::uint32_t BarrierRegisters::peek(std::uint32_t time, std::uint32_t offset) const {
  return offset == Map::kCountWaiting.offset ? waiting_cycles(time) : file_.read(offset).value_or(0);
}

BusOutputs BarrierRegisters::transfer(std::uint32_t time, const ApbRequest& request) {
  const std::uint32_t offset = request.address % kRegisterBlockBytes;
  if (!request.write) return {.ready = true, .error = !file_.read(offset), .data = peek(time, offset)};
  if (request.strobe != kWholeWord || !file_.write(offset, request.data)) return {.ready = true, .error = true};
  if (offset == Map::kIntrTest.offset) file_.set(Map::kIntrState, file_.get(Map::kIntrState) | request.data);
  if (offset == Map::kSnapshot.offset) start_snapshots(request.data);
  return {.ready = true};
}

void BarrierRegisters::start_snapshots(std::uint32_t request) {
  const std::uint64_t busy = file_.get(Map::kSnapshotBusy);
  started_ = Map::kSnapshot.extract(request & ~busy);
  file_.set(Map::kSnapshotBusy, busy | started_);
  if (!sizes_.options.snapshots) return;
  if (Map::kSnapshotBlock.extract(started_) != 0) {
    file_.clear(Map::kBlock, Map::kNamedWaiters[kNamedBarriers - 1]);
    const std::uint64_t sm = file_.get(Map::kSelectSm);
    const std::uint64_t slot = file_.get(Map::kSelectSlot);
    if (sm < sizes_.sms && slot < sizes_.slots) probes_ = {static_cast<SmId>(sm), static_cast<SlotId>(slot)};
  }
  if (Map::kSnapshotCluster.extract(started_) != 0) {
    file_.clear(Map::kCluster, Map::kRank[kMaxRanks - 1]);
    const std::uint64_t cluster = file_.get(Map::kSelectCluster);
    if (cluster < sizes_.clusters()) probes_.cluster = static_cast<ClusterId>(cluster);
  }
}

void BarrierRegisters::continue_block_snapshot(const RegisterInputs& inputs, bool probed) {
  if (inputs.block) {
    show(*inputs.block);
    named_to_come_ = inputs.block->open;
  }
  if (inputs.named) {
    const unsigned id = index(inputs.named->id);
    file_.set(Map::kNamedArrivals[id], inputs.named->arrivals);
    file_.set(Map::kNamedTarget[id], inputs.named->target);
    file_.set(Map::kNamedWaiters[id], inputs.named->waiters);
    named_to_come_ &= ~bit(id);
  }
  if (!probed || ((inputs.block || inputs.named) && named_to_come_ == 0)) end_snapshot(Map::kSnapshotBusyBlock);
}

void BarrierRegisters::continue_cluster_snapshot(const std::optional<ClusterReply>& reply, bool probed) {
  if (reply) show(*reply);
  if (!probed || reply) end_snapshot(Map::kSnapshotBusyCluster);
}

void BarrierRegisters::show(const BlockReply& reply) {
  file_.set(Map::kBlockOccupied, reply.occupied);
  file_.set(Map::kBlockFrozen, reply.frozen);
  file_.set(Map::kBlockPhase, reply.phase);
  file_.set(Map::kBlockRounds, reply.rounds);
  file_.set(Map::kBlockPlaceCluster, index(reply.place.cluster));
  file_.set(Map::kBlockPlaceRank, index(reply.place.rank));
  file_.set(Map::kBlockPlaceClusterSize, reply.place.cluster_size);
  file_.set(Map::kBlockPlaceGroupSize, reply.place.group_size);
  file_.set(Map::kBlockOpen, reply.open);
  file_.set(Map::kBlockWarps, reply.place.warps);
  file_.set(Map::kBlockLive, reply.live);
  file_.set(Map::kBlockGathering, reply.gathering);
  file_.set(Map::kBlockArrived, reply.arrived);
  file_.set(Map::kBlockClusterWait, reply.cluster_wait);
  file_.set(Map::kBlockGroupWait, reply.group_wait);
  file_.set(Map::kBlockParked, reply.parked);
}

void BarrierRegisters::show(const ClusterReply& reply) {
  file_.set(Map::kClusterValid, reply.valid);
  file_.set(Map::kClusterPhase, reply.phase);
  file_.set(Map::kClusterSize, reply.cluster_size);
  file_.set(Map::kClusterGroupSize, reply.group_size);
  file_.set(Map::kClusterMembersJoined, reply.joined);
  file_.set(Map::kClusterMembersExited, reply.exited);
  file_.set(Map::kClusterArrivedCluster, reply.arrived);
  file_.set(Map::kClusterArrivedGroup, reply.group_arrived);
  if (sizes_.options.groups) {
    file_.set(Map::kClusterGroups, reply.status);
    file_.set(Map::kClusterExitedGroups, reply.exited_groups);
  }
  for (unsigned rank = 0; rank < kMaxRanks; ++rank) {
    file_.set(Map::kRankSm[rank], reply.links[rank]);
    file_.set(Map::kRankSlot[rank], index(reply.slots[rank]));
  }
}

void BarrierRegisters::end_snapshot(RegisterField busy) {
  file_.set(busy, 0);
  file_.set(Map::kIntrStateSnapshot, 1);
}

void BarrierRegisters::latch_faults(std::uint32_t time, bool held) {
  if (observed_.warnings > 0) file_.set(Map::kIntrStateWarning, 1);
  if (observed_.faults.empty()) return;
  file_.set(Map::kIntrStateFault, 1);
  if (held || observed_.faults.size() > 1) file_.set(Map::kFaultStatusMore, 1);
  if (held) return;
  const auto& [sm, fault] = observed_.faults.front();
  file_.set(Map::kFaultStatusValid, 1);
  file_.set(Map::kFaultKind, index(fault.kind));
  file_.set(Map::kFaultSm, index(sm));
  file_.set(Map::kFaultSlot, index(fault.slot));
  file_.set(Map::kFaultOrigin, index(fault.origin));
  file_.set(Map::kFaultWarp, index(fault.warp));
  file_.set(Map::kFaultTag, fault.tag);
  file_.set(Map::kFaultTime, time);
  file_.set(Map::kFaultLanes, fault.lanes);
}

void BarrierRegisters::watch(std::uint32_t time, std::uint32_t period) {
  if (period == 0) {
    watchdog_.forget();
  } else if (const std::optional<WatchdogBark> bark = watchdog_.watch(time, period, waiting_)) {
    file_.set(Map::kWatchdogStatusBarked, 1);
    file_.set(Map::kIntrStateWatchdog, 1);
    file_.set(Map::kWatchdogPlaceSm, index(bark->sm));
    file_.set(Map::kWatchdogPlaceWarp, index(bark->warp));
  }
}

void BarrierRegisters::control(std::uint32_t selected, bool taken, std::optional<CommandKind> written) {
  for (const auto& [sm, event] : observed_.events) {
    awaited_[index(sm)] &= ~bit(event.slot);
    const bool is_selected = index(sm) == Map::kControlSelectSm.extract(selected) &&
                             index(event.slot) == Map::kControlSelectSlot.extract(selected);
    if (is_selected && event.kind == SlotEventKind::kSaved) file_.set(Map::kControlSaved, event.data);
  }
  std::optional<CommandKind> kind = written;
  if (control_ && !taken && !written) kind = control_->command.kind;
  const auto has_answer = [this](CommandKind given) {
    return !needs_contexts(given) || (given == CommandKind::kSave && sizes_.options.contexts);
  };
  if (control_ && taken && has_answer(control_->command.kind)) {
    awaited_[index(control_->sm)] |= bit(control_->command.slot);
  }
  const auto word = [this](std::uint32_t offset) { return file_.read(offset).value_or(0); };
  control_ = kind ? control_command(sizes_, *kind, word) : std::nullopt;
  file_.set(Map::kControlStatusPending, control_.has_value());
  file_.set(Map::kControlStatusAwaiting, awaited_ != decltype(awaited_){});
}

void BarrierRegisters::preset_counters(std::uint32_t value) {
  for (const RegisterField counter : {Map::kCountOperations, Map::kCountWakes, Map::kCountMessages, Map::kCountFaults,
                                      Map::kCountWarnings, Map::kCountWaiting}) {
    file_.set(counter, value);
  }
}

void BarrierRegisters::count(std::uint32_t time) {
  file_.add(Map::kCountOperations, observed_.operations);
  file_.add(Map::kCountWakes, observed_.wakes);
  file_.add(Map::kCountMessages, observed_.messages);
  file_.add(Map::kCountFaults, observed_.faults.size());
  file_.add(Map::kCountWarnings, observed_.warnings);
  file_.set(Map::kCountWaiting, waiting_cycles(time));
  waiting_since_ = waiting_ != WarpsBySm{} ? std::optional(time) : std::nullopt;
}

std::uint32_t BarrierRegisters::waiting_cycles(std::uint32_t time) const {
  return file_.get(Map::kCountWaiting) + (time - waiting_since_.value_or(time));
}

}  // namespace cbar
