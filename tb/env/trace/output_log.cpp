#include "tb/env/trace/output_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/env/trace/player.h"

namespace cbar {

void OutputLog::Warp::forget(LaneMask lanes) {
  for (LoggedWake& wake : wakes) wake.lanes &= ~lanes;
  std::erase_if(wakes, [](const LoggedWake& wake) { return wake.lanes == 0; });
}

void OutputLog::note_operation(const TraceLine& line, const Operation& operation, Cycle cycle) {
  Warp& warp = sms_[index(line.sm)].warps[index(operation.warp)];
  warp.forget(operation.lanes);
  if (operation.opcode != Opcode::kExit && operation.lanes != 0) warp.last_lanes = operation.lanes;
  last_operation_ = cycle;
  last_line_ = line.number;
}

void OutputLog::note_placement(SmId sm, const Command& command) {
  sms_[index(sm)].events[index(command.slot)].clear();
  for (const unsigned warp : Members(command.place.warps)) sms_[index(sm)].warps[warp] = {};
}

void OutputLog::note_outputs(SmId sm, const SmOutputs& outputs, Cycle cycle) {
  Sm& log = sms_[index(sm)];
  if (outputs.wake) {
    for (const unsigned warp : Members(outputs.wake->warps)) {
      log.warps[warp].forget(outputs.wake->lanes);
      log.warps[warp].wakes.push_back({outputs.wake->lanes, outputs.wake->result, cycle});
    }
  }
  if (outputs.fault) log.faults.push_back({*outputs.fault, cycle, last_line_});
  if (outputs.event) log.events[index(outputs.event->slot)].push_back(*outputs.event);
}

LaneMask OutputLog::lanes_meant(const TraceLine& line, WarpId warp) const {
  return line.get(TraceKey::kLanes, sms_[index(line.sm)].warps[index(warp)].last_lanes);
}

void OutputLog::check_wake(const TraceLine& line, WarpId warp, const LoggedWake& wake) const {
  if (line.get(TraceKey::kResult, wake.result) != wake.result) {
    throw TraceFailure(fmt::format("warp {0} wakes with the result {1} ({1:#x})", index(warp), wake.result));
  }
  const Cycle delay = std::max(wake.cycle, last_operation_) - last_operation_;
  if (delay > line.get(TraceKey::kCycles, delay)) {
    throw TraceFailure(fmt::format("warp {} wakes {} cycles after the last operation", index(warp), delay));
  }
}

bool OutputLog::claim_wake(const TraceLine& line) {
  const Members<WarpId> warps(line.get<WarpMask>(TraceKey::kWarps));
  auto& logs = sms_[index(line.sm)].warps;
  for (const WarpId warp : warps) {
    // A restored warp has no last operation, so any wake will do.
    const LaneMask meant = lanes_meant(line, warp);
    LaneMask woken = 0;
    for (const LoggedWake& wake : logs[index(warp)].wakes) {
      if (meant == 0 || (wake.lanes & meant) != 0) check_wake(line, warp, wake);
      woken |= wake.lanes;
    }
    if (woken == 0 || !is_subset(meant, woken)) return false;
  }
  for (const WarpId warp : warps) {
    const LaneMask meant = lanes_meant(line, warp);
    logs[index(warp)].forget(meant == 0 ? ~LaneMask{0} : meant);
  }
  return true;
}

bool OutputLog::claim_fault(const TraceLine& line) {
  auto& faults = sms_[index(line.sm)].faults;
  const auto found = std::find_if(faults.begin(), faults.end(), [&](const LoggedFault& logged) {
    const Fault& fault = logged.fault;
    return fault == Fault{static_cast<FaultKind>(line.kind),         line.get(TraceKey::kSlot, fault.slot),
                          line.get(TraceKey::kOrigin, fault.origin), line.get(TraceKey::kWarp, fault.warp),
                          line.get(TraceKey::kTag, fault.tag),       line.get(TraceKey::kLanes, fault.lanes)};
  });
  if (found == faults.end()) return false;
  faults.erase(found);
  return true;
}

std::optional<SlotEvent> OutputLog::claim_event(const TraceLine& line) {
  auto& events = sms_[index(line.sm)].events[line.get<unsigned>(TraceKey::kSlot)];
  const auto found = std::find_if(events.begin(), events.end(),
                                  [&](const SlotEvent& event) { return index(event.kind) == line.kind; });
  if (found == events.end()) return std::nullopt;
  const SlotEvent event = *found;
  events.erase(found);
  if (line.get(TraceKey::kData, event.data) != event.data) {
    throw TraceFailure(fmt::format("the event has the data {:#x}", event.data));
  }
  return event;
}

}  // namespace cbar
