// What the random stimulus adds to its programs, and what must not change their results: back-pressure, memory
// latency, register traffic, and garbage in the fields that an input does not use.
#pragma once

#include <deque>

#include "tb/env/stimulus/knobs.h"
#include "tb/env/stimulus/port_driver.h"
#include "tb/env/stimulus/rng.h"

namespace cbar {

class PortNoise {
 public:
  PortNoise(PortDriver& driver, const StimulusKnobs& knobs, Rng& rng) : driver_(driver), knobs_(knobs), rng_(rng) {}

  // Call once in a cycle.
  void disturb();

  // Sends a command through the registers. Until a unit has taken it, there can be no other.
  void relay(const ControlOffer& offer);
  bool relaying() const { return relaying_; }
  void end_relay() { relaying_ = false; }

  void arm_watchdog(Cycle period);

 private:
  void plan_transfers();
  void plan_snapshot();
  void plan_watchdog();
  void plan_counters();
  void write(std::uint32_t address, std::uint64_t data);

  PortDriver& driver_;
  const StimulusKnobs& knobs_;
  Rng& rng_;
  std::deque<ApbRequest> transfers_;
  bool relaying_ = false;
};

void add_garbage(Operation& operation, const HardwareSizes& sizes, Rng& rng);
void add_garbage(Command& command, const HardwareSizes& sizes, Rng& rng);

}  // namespace cbar
