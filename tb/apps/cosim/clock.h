// The one clock of the processor and the device, as SystemC time.
#pragma once

#include <systemc>

#include "sc_models/ports/ids.h"

namespace cbar {

// SystemC's time ends soon after this cycle. No run gets there by working, so what is later never happens.
inline constexpr Cycle kLastCycle = Cycle{1} << 52;

// A cycle is a nanosecond, and SystemC counts picoseconds.
inline constexpr std::uint64_t kTicksPerCycle = 1000;

inline sc_core::sc_time duration_of(Cycle cycles) { return sc_core::sc_time::from_value(cycles * kTicksPerCycle); }
inline Cycle cycles_in(const sc_core::sc_time& time) { return time.value() / kTicksPerCycle; }
inline Cycle current_cycle() { return cycles_in(sc_core::sc_time_stamp()); }

// Lets an annotated delay pass, for a target whose answer depends on the time.
inline void synchronize(sc_core::sc_time& delay) {
  sc_core::wait(delay);
  delay = sc_core::SC_ZERO_TIME;
}

// Waits for a cycle that is still to come, or for an event before then.
inline void wait_until(Cycle cycle, const sc_core::sc_event& event) {
  if (cycle > kLastCycle) return sc_core::wait(event);
  sc_core::wait(duration_of(cycle - current_cycle()), event);
}

}  // namespace cbar
