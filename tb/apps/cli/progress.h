// One line on a terminal that says how a long run is getting on.
#pragma once

#include <chrono>

#include "tb/harness/gpu/gpu.h"

namespace cbar {

// Shows nothing in the first second, or if standard error is no terminal.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void update(const Gpu& gpu);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::seconds(1);
};

}  // namespace cbar
