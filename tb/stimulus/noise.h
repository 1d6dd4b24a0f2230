// What the random stimulus adds to its programs, and what must not change their results: back-pressure, memory
// latency, register traffic, and garbage in the fields that an input does not use.
#pragma once

#include <deque>

#include "tb/stimulus/dice.h"
#include "tb/stimulus/knobs.h"
#include "tb/stimulus/port_driver.h"

namespace cbar {

class PortNoise {
 public:
  PortNoise(PortDriver& driver, const StimulusKnobs& knobs, Dice& dice) : driver_(driver), knobs_(knobs), dice_(dice) {}

  // Call once in a cycle.
  void disturb();

 private:
  void plan_transfers();
  void plan_snapshot();
  void write(std::uint32_t address, std::uint64_t data);

  PortDriver& driver_;
  const StimulusKnobs& knobs_;
  Dice& dice_;
  std::deque<ApbRequest> transfers_;
};

void add_garbage(Operation& operation, const HardwareSizes& sizes, Dice& dice);
void add_garbage(Command& command, const HardwareSizes& sizes, Dice& dice);

}  // namespace cbar
