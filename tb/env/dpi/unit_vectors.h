// A unit's inputs and outputs as the two vectors that cross DPI-C. cbar_unit_ports.svh has them in the same order.
#pragma once

#include "sc_models/pins/part_cores.h"
#include "tb/env/rtl/port_layout.h"

namespace cbar {

// The inputs at one clock edge.
struct UnitEdge {
  bool running = false;  // Not in reset.
  UnitStimulus stimulus;
};

template <class Cursor>
unsigned walk(Cursor next, UnitEdge& edge) {
  UnitStimulus& in = edge.stimulus;
  SlotMask slots = in.link.message ? in.link.message->slots : 0;
  next(edge.running);
  next(in.time, 32);
  next(in.sm.issue);
  next(in.sm.command);
  next(in.sm.stall_memory);
  next(in.sm.word, 64);
  next(in.link.up_ready);
  next(in.link.message);
  next(slots, next.sizes.slots);
  next(in.probe, packing::index_width(next.sizes.slots));
  if (in.link.message) in.link.message->slots = slots;
  return next.position;
}

template <class Cursor>
unsigned walk(Cursor next, UnitResponse& out) {
  next(out.sm.issue_ready);
  next(out.sm.command_ready);
  next(out.sm.idle);
  next(out.sm.waiting, next.sizes.warps);
  next(out.sm.alarm, 32);
  next(out.sm.wake);
  next(out.sm.event);
  next(out.sm.fault);
  next(out.sm.commit);
  next(out.sm.memory);
  next(out.link.message);
  next(out.link.down_ready);
  next(out.link.begun, next.sizes.slots);
  next(out.replies.block);
  next(out.replies.named);
  return next.position;
}

// `Ports` is UnitEdge or UnitResponse.
template <class Ports>
unsigned vector_width(const HardwareSizes& sizes) {
  const auto ignore = [](auto&&...) {};
  Ports ports;
  return -walk(packing::BitCursor<decltype(ignore)>{sizes, 0, ignore}, ports);
}

}  // namespace cbar
