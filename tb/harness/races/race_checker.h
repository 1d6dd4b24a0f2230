// Finds the races of the kernels that a device runs, by the PTX memory model. It only observes: a run with it takes the
// same cycles and gives the same bytes.
#pragma once

#include <memory>
#include <span>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/races/race.h"

namespace cbar {

class RaceChecker {
 public:
  // Make it before the device first runs, and keep it for as long as the device does.
  explicit RaceChecker(Gpu& gpu);
  ~RaceChecker();

  // Without this, a launch follows those that had ended when it could first have started.
  void order_launches(LaunchOrder precedes);

  const Gpu& gpu() const;

  // In the order in which they were found, one for each kind and pair of instructions, and 1,000 at most.
  std::span<const Race> races() const;

 private:
  class Observer;
  std::unique_ptr<Observer> observer_;
};

}  // namespace cbar
