#include "sc_models/reference/port_tracker.h"

#include <fmt/core.h>

#include "sc_models/ports/context.h"
#include "sc_models/ports/names.h"

namespace cbar {
namespace {

bool is_ending(SlotLife life) { return life == SlotLife::kAborting || life == SlotLife::kFreeing; }

Objection unless_running(SlotLife life) {
  if (life == SlotLife::kRunning) return {};
  if (life == SlotLife::kJoining) return {"the block has not started, because its cluster is not complete", true};
  return {"the block is not running"};
}

LaneMask stopped_lanes(const WarpState& warp) {
  if (warp.named_wait || warp.cluster_wait || warp.group_wait) return warp.live;
  LaneMask stopped = warp.gather.lanes | warp.park.lanes;
  for (const SyncState& sync : warp.syncs) stopped |= sync.lanes;
  return stopped;
}

bool expects(const TrackedSlot& slot, SlotEventKind kind) {
  switch (kind) {
    case SlotEventKind::kStarted:
      return slot.life == SlotLife::kJoining;
    case SlotEventKind::kQuiet:
      return slot.life == SlotLife::kQuiescing;
    case SlotEventKind::kFreed:
      return is_ending(slot.life);
    case SlotEventKind::kSaved:
      return slot.unanswered_saves != 0;
  }
  return false;
}

}  // namespace

PortTracker::PortTracker(const HardwareSizes& sizes)
    : sizes_(sizes), sms_(sizes.sms), clusters_(sizes.interconnects() * sizes.clusters()) {}

unsigned PortTracker::cluster_index(SmId sm, const BlockPlace& place) const {
  return index(sm) / sizes_.links * sizes_.clusters() + index(place.cluster);
}

Objection PortTracker::objection(SmId sm, const Operation& operation) const {
  if ((sms_[index(sm)].taken & bit(operation.warp)) == 0) return {"the warp belongs to no block"};
  if (const Objection found = unless_running(slot(sm, operation.slot).life)) return found;
  const TrackedWarp& issuer = warp(sm, operation.warp);
  if (operation.lanes == 0 && !may_lack_lanes(operation.opcode)) return {"the operation has no live lane"};
  if (!is_subset(operation.lanes, issuer.live)) return {"some of the lanes are not live"};
  if ((operation.lanes & issuer.stopped) != 0) return {"the lanes still wait, and nothing wakes them", true};
  return {};
}

Objection PortTracker::objection(SmId sm, const Command& command) const {
  if (!sizes_.options.contexts && needs_contexts(command.kind)) return {};  // It faults, and changes nothing.
  const SlotLife life = slot(sm, command.slot).life;
  switch (command.kind) {
    case CommandKind::kLaunch:
    case CommandKind::kLoad:
      return placing_objection(sm, command);
    case CommandKind::kQuiesce:
    case CommandKind::kAbort:
      return unless_running(life);
    case CommandKind::kFree:
      if (life == SlotLife::kQuiet) return {};
      return {"the block is not quiet; quiesce every block of its cluster first", life == SlotLife::kQuiescing};
    case CommandKind::kSave:
      if (life == SlotLife::kFree || is_ending(life)) return {"the slot holds no block"};
      return word_objection(sm, command);
    case CommandKind::kResume:
      if (life == SlotLife::kQuiescing) return {"the block is not quiet", true};
      if (slot(sm, command.slot).spoilt) return {"the block's cluster has had a fault or an abort"};
      if (life == SlotLife::kQuiet) return joining_objection(sm, slot(sm, command.slot).place);
      [[fallthrough]];
    case CommandKind::kRestore:
      if (life != SlotLife::kLoaded) return {"the slot has not been loaded"};
      return command.kind == CommandKind::kRestore ? word_objection(sm, command) : Objection{};
  }
  return {};
}

Objection PortTracker::placing_objection(SmId sm, const Command& command) const {
  const BlockPlace& place = command.place;
  const auto warps = static_cast<unsigned>(std::popcount(place.warps));
  if (warps == 0 || warps > sizes_.block_warps) return {"a block has from 1 to block_warps warps"};
  if (index(place.rank) >= place.cluster_size) return {"the rank is outside the cluster"};
  if (place.group_size == 0 || place.cluster_size % place.group_size != 0) {
    return {"the group size does not divide the cluster size"};
  }
  if (command.kind == CommandKind::kLaunch && (command.data & sizes_.all_lanes()) == 0) {
    return {"the last warp has no lane"};
  }

  const SlotLife life = slot(sm, command.slot).life;
  if (life != SlotLife::kFree) return {"the slot is not free", is_ending(life)};
  for (const WarpId taken : Members<WarpId>(place.warps & sms_[index(sm)].taken)) {
    if (!is_ending(slot(sm, warp(sm, taken).slot).life)) return {"another block has one of the warps"};
  }
  if ((place.warps & sms_[index(sm)].taken) != 0) return {"a block that has one of the warps is not freed", true};
  return joining_objection(sm, place);
}

Objection PortTracker::joining_objection(SmId sm, const BlockPlace& place) const {
  const Cluster& cluster = clusters_[cluster_index(sm, place)];
  if ((cluster.placed & bit(place.rank)) != 0) {
    return {"the cluster has a block of this rank already", cluster.left == cluster.placed};
  }
  if (cluster.placed != 0 && (cluster.size != place.cluster_size || cluster.group_size != place.group_size)) {
    return {"another block of the cluster gave other sizes", cluster.left == cluster.placed};
  }
  return {};
}

Objection PortTracker::word_objection(SmId sm, const Command& command) const {
  if (is_of_warp(command.part) && (slot(sm, command.slot).place.warps & bit(command.warp)) == 0) {
    return {"the warp is not one of the block's"};
  }
  if (is_of_barrier(command.part) && command.item >= kNamedBarriers) return {"the item is no barrier id"};
  if (is_of_lane(command.part) && command.item >= sizes_.lanes) return {"the item is no lane"};
  return {};
}

void PortTracker::accept(SmId sm, const Operation& operation) {
  TrackedWarp& issuer = sms_[index(sm)].warps[index(operation.warp)];
  if (operation.opcode == Opcode::kExit) {
    issuer.live &= ~operation.lanes;
  } else {
    issuer.stopped |= operation.lanes;
  }
}

void PortTracker::accept(SmId sm, const Command& command) {
  if (!sizes_.options.contexts && needs_contexts(command.kind)) return;
  TrackedSlot& target = sms_[index(sm)].slots[index(command.slot)];
  switch (command.kind) {
    case CommandKind::kLoad:
      return place(sm, command);
    case CommandKind::kLaunch:
      place(sm, command);
      for (WarpState& state : target.restored.warps) state.live = sizes_.all_lanes();
      target.restored.warps.back().live &= command.data;
      return resume(sm, target);
    case CommandKind::kRestore:
      return write_context_word(target.restored, {context_key(command, target.place.warps), command.data});
    case CommandKind::kResume:
      return resume(sm, target);
    case CommandKind::kQuiesce:
    case CommandKind::kAbort:
      target.life = command.kind == CommandKind::kAbort ? SlotLife::kAborting : SlotLife::kQuiescing;
      clusters_[cluster_index(sm, target.place)].left |= bit(target.place.rank);
      clusters_[cluster_index(sm, target.place)].spoilt |= command.kind == CommandKind::kAbort;
      return;
    case CommandKind::kFree:
      target.life = SlotLife::kFreeing;
      return;
    case CommandKind::kSave:
      ++target.unanswered_saves;
      return;
  }
}

void PortTracker::place(SmId sm, const Command& command) {
  Sm& host = sms_[index(sm)];
  TrackedSlot& target = host.slots[index(command.slot)];
  target = {.life = SlotLife::kLoaded, .place = command.place};
  target.restored.warps.resize(std::popcount(command.place.warps));
  host.taken |= command.place.warps;
  for (const unsigned id : Members(command.place.warps)) host.warps[id] = {.slot = command.slot};
  enlist(sm, command.place);
}

void PortTracker::enlist(SmId sm, const BlockPlace& place) {
  Cluster& cluster = clusters_[cluster_index(sm, place)];
  cluster.size = place.cluster_size;
  cluster.group_size = place.group_size;
  cluster.placed |= bit(place.rank);
}

void PortTracker::resume(SmId sm, TrackedSlot& slot) {
  enlist(sm, slot.place);
  auto state = slot.restored.warps.begin();
  for (const unsigned id : Members(slot.life == SlotLife::kLoaded ? slot.place.warps : 0)) {
    sms_[index(sm)].warps[id].live = state->live;
    sms_[index(sm)].warps[id].stopped = stopped_lanes(*state++);
  }
  slot.life = SlotLife::kJoining;
  clusters_[cluster_index(sm, slot.place)].joined |= bit(slot.place.rank);
}

void PortTracker::observe(SmId sm, const SmOutputs& outputs) {
  if (outputs.wake) {
    for (const unsigned id : Members(outputs.wake->warps)) sms_[index(sm)].warps[id].stopped &= ~outputs.wake->lanes;
  }
  if (stops_cluster(outputs) && index(outputs.fault->slot) < sizes_.slots) {
    clusters_[cluster_index(sm, slot(sm, outputs.fault->slot).place)].spoilt = true;
  }
  if (outputs.event) answer(sm, *outputs.event);
}

// Frees the cluster's id, once its last block has answered.
void PortTracker::disband(SmId sm, Cluster& cluster) {
  const unsigned first = index(sm) / sizes_.links * sizes_.links;
  for (unsigned other = first; cluster.spoilt && other < std::min(first + sizes_.links, sizes_.sms); ++other) {
    for (TrackedSlot& member : sms_[other].slots) {
      member.spoilt |= member.life == SlotLife::kQuiet && &clusters_[cluster_index(sm, member.place)] == &cluster;
    }
  }
  cluster = {};
}

void PortTracker::answer(SmId sm, const SlotEvent& event) {
  if (index(event.slot) >= sizes_.slots || !expects(slot(sm, event.slot), event.kind)) {
    throw CheckFailure(fmt::format("SM {} reports {} for slot {}, which no command asked for", index(sm),
                                   name(event.kind), index(event.slot)));
  }
  TrackedSlot& target = sms_[index(sm)].slots[index(event.slot)];
  if (event.kind == SlotEventKind::kSaved) {
    --target.unanswered_saves;
    return;
  }
  const bool has_left = target.life == SlotLife::kQuiescing || target.life == SlotLife::kAborting;
  if (event.kind == SlotEventKind::kFreed) {
    sms_[index(sm)].taken &= ~target.place.warps;
    target.life = SlotLife::kFree;
  } else {
    target.life = event.kind == SlotEventKind::kStarted ? SlotLife::kRunning : SlotLife::kQuiet;
  }
  if (!has_left) return;
  Cluster& cluster = clusters_[cluster_index(sm, target.place)];
  cluster.answered |= bit(target.place.rank);
  if (cluster.answered == cluster.placed) disband(sm, cluster);
}

bool PortTracker::owes_event(SmId sm, const TrackedSlot& slot) const {
  const Cluster& cluster = clusters_[cluster_index(sm, slot.place)];
  const bool leaving = slot.life == SlotLife::kQuiescing || slot.life == SlotLife::kAborting;
  return slot.unanswered_saves != 0 || slot.life == SlotLife::kFreeing ||
         (slot.life == SlotLife::kJoining && cluster.joined == low_bits(cluster.size)) ||
         (leaving && cluster.left == low_bits(cluster.size));
}

void PortTracker::check_answered() const {
  for (unsigned sm = 0; sm < sizes_.sms; ++sm) {
    for (unsigned id = 0; id < sizes_.slots; ++id) {
      if (owes_event(static_cast<SmId>(sm), sms_[sm].slots[id])) {
        throw CheckFailure(fmt::format("SM {} never answers a command for slot {}", sm, id));
      }
    }
  }
}

}  // namespace cbar
