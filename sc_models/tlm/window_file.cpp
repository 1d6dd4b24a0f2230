#include "sc_models/tlm/window_file.h"

#include "sc_models/ports/context.h"
#include "sc_models/reference/block_rules.h"
#include "sc_models/reference/port_duties.h"

namespace cbar {
namespace {

// For each SlotLife.
constexpr std::array kStages = {SlotStage::kFree,    SlotStage::kLoaded, SlotStage::kJoined,   SlotStage::kRunning,
                                SlotStage::kLeaving, SlotStage::kQuiet,  SlotStage::kAborting, SlotStage::kQuiet};

template <class Window>
std::span<unsigned char> bytes_of(Window& window) {
  return {reinterpret_cast<unsigned char*>(&window), sizeof window};
}

}  // namespace

std::optional<WindowAddress> WindowFile::decode(std::uint64_t address) const {
  const HardwareSizes& sizes = ports_.sizes();
  if (address < kSmWindowsBytes || address / kSmWindowsBytes > sizes.sms) return std::nullopt;
  const bool of_warp = address % kSmWindowsBytes < kSlotWindowsOffset;
  const std::uint64_t offset = address % kSmWindowsBytes - (of_warp ? 0 : kSlotWindowsOffset);
  const std::uint64_t stride = of_warp ? kWarpWindowBytes : kSlotWindowBytes;
  const WindowAddress at{static_cast<SmId>(address / kSmWindowsBytes - 1), of_warp,
                         static_cast<unsigned>(offset / stride), offset % stride};
  if (at.number >= (of_warp ? sizes.warps : sizes.slots) || at.offset >= at.window_bytes()) return std::nullopt;
  return at;
}

std::span<unsigned char> WindowFile::bytes(const WindowAddress& at) {
  Sm& sm = sms_[index(at.sm)];
  if (at.of_warp) {
    sm.warps[at.number].stopped = stopped_lanes(at.sm, static_cast<WarpId>(at.number));
    return bytes_of(sm.warps[at.number]).subspan(at.offset);
  }
  sm.slots[at.number].stage = index(kStages[index(ports_.slot(at.sm, static_cast<SlotId>(at.number)).life)]);
  return bytes_of(sm.slots[at.number]).subspan(at.offset);
}

LaneMask WindowFile::stopped_lanes(SmId sm, WarpId id) const {
  const TrackedWarp& warp = ports_.warp(sm, id);
  const TrackedSlot& slot = ports_.slot(sm, warp.slot);
  if (slot.life == SlotLife::kFree || (slot.place.warps & bit(id)) == 0) return 0;
  if (slot.life == SlotLife::kLoaded) return slot.restored.warps[warp_in_block(slot.place.warps, id)].live;
  const bool runs = is_among<SlotLife::kRunning, SlotLife::kQuiescing>(slot.life) &&
                    sms_[index(sm)].slots[index(warp.slot)].frozen == 0;
  return runs ? warp.stopped : warp.live;
}

SmInputs WindowFile::request(const WindowAddress& at) const {
  const Sm& sm = sms_[index(at.sm)];
  if (!at.of_warp) {
    return {.sm = at.sm, .command = to_command(sm.slots[at.number].request, static_cast<SlotId>(at.number))};
  }
  Operation operation = to_operation(sm.warps[at.number].request, static_cast<WarpId>(at.number));
  operation.mask &= ports_.sizes().all_lanes();
  if (operation.lanes == 0 && index(operation.slot) < ports_.sizes().slots) {
    // A copy engine may use any window, but the hardware wants a warp of the block.
    const WarpMask warps = ports_.slot(at.sm, operation.slot).place.warps;
    if ((warps & bit(operation.warp)) == 0) operation.warp = warp_in_sm(warps, 0);
  }
  return {.sm = at.sm, .issue = operation};
}

std::string_view WindowFile::broken_duty(const SmInputs& request) const {
  if (request.issue) return cbar::broken_duty(ports_, request.sm, *request.issue);
  return request.command ? cbar::broken_duty(ports_, request.sm, *request.command) : "";
}

void WindowFile::accept(const SmInputs& request) {
  if (request.issue) ports_.accept(request.sm, *request.issue);
  if (!request.command) return;
  ports_.accept(request.sm, *request.command);
  Sm& sm = sms_[index(request.sm)];
  const unsigned slot = index(request.command->slot);
  if (request.command->kind == CommandKind::kAbort) sm.slots[slot].frozen = 1;
  if (places_block(*request.command, ports_.sizes().options)) sm.shared[slot] = sm.slots[slot].request.shared;
}

void WindowFile::observe(SmId id, const SmOutputs& outputs, const sc_core::sc_time& time) {
  ports_.observe(id, outputs);
  Sm& sm = sms_[index(id)];
  if (const auto& wake = outputs.wake) {
    for (const unsigned warp : Members(wake->warps)) {
      for (const unsigned lane : Members(wake->lanes)) sm.warps[warp].results[lane] = wake->result;
      timed_.notify(time, sm.woken[warp]);
    }
  }
  if (const auto& fault = outputs.fault) {
    if (stops_cluster(outputs)) freeze(id, fault->slot);
    timed_.notify(time, sm.changed[index(fault->slot)]);
  }
  if (const auto& event = outputs.event) {
    timed_.notify(time, sm.changed[index(event->slot)]);
    if (event->kind == SlotEventKind::kSaved) sm.slots[index(event->slot)].saved = event->data;
    if (event->kind == SlotEventKind::kFreed) sm.slots[index(event->slot)].frozen = 0;
    if (event->kind != SlotEventKind::kStarted) return;
    for (const unsigned warp : Members(ports_.slot(id, event->slot).place.warps)) timed_.notify(time, sm.woken[warp]);
  }
}

// A fault freezes its slot and, unless that is leaving, the rest of the cluster.
void WindowFile::freeze(SmId sm, SlotId slot) {
  sms_[index(sm)].slots[index(slot)].frozen = 1;
  const TrackedSlot& source = ports_.slot(sm, slot);
  if (source.life != SlotLife::kRunning) return;
  const HardwareSizes& sizes = ports_.sizes();
  const unsigned first = index(sm) / sizes.links * sizes.links;
  for (unsigned other = first; other < std::min(first + sizes.links, sizes.sms); ++other) {
    for (const SlotId id : Members<SlotId>(low_bits(sizes.slots))) {
      const TrackedSlot& member = ports_.slot(static_cast<SmId>(other), id);
      const bool joined = is_among<SlotLife::kJoining, SlotLife::kRunning, SlotLife::kQuiescing>(member.life);
      if (joined && member.place.cluster == source.place.cluster) sms_[other].slots[index(id)].frozen = 1;
    }
  }
}

void WindowFile::reset() {
  ports_ = PortTracker(ports_.sizes());
  for (Sm& sm : sms_) {
    sm.warps = {};
    sm.slots = {};
    for (sc_core::sc_event& event : sm.woken) event.notify(sc_core::SC_ZERO_TIME);
    for (sc_core::sc_event& event : sm.changed) event.notify(sc_core::SC_ZERO_TIME);
  }
}

}  // namespace cbar
