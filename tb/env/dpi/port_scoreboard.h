// Runs the scoreboard and the coverage on what monitors sample at the units of one interconnect.
//
// Each unit is sampled on its own clock, which may be gated. The time input says which samples belong together, and a
// unit without one in a cycle is idle. So a cycle is checked when a sample of a later one comes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tb/env/coverage/coverage.h"
#include "tb/env/dpi/unit_vectors.h"

namespace cbar {

class PortScoreboard {
 public:
  explicit PortScoreboard(const HardwareSizes& sizes) : sizes_(sizes) {}

  // All units come before the first sample. They become SMs in the order of their names.
  void add_unit(const std::string& name, const HardwareSizes& sizes);

  // These throw CheckFailure. Nothing is checked before the first reset, or from a failure to the next.
  void sample(const std::string& name, const UnitEdge& edge, const UnitResponse& shown);
  void finish(std::uint32_t time);

  const CoverageHits& hits() const { return hits_; }

 private:
  class SampledEngine;
  enum class State : std::uint8_t { kOff, kInReset, kChecking };

  void start(std::uint32_t time);
  void advance_to(std::uint32_t time);
  void close_cycle();
  [[noreturn]] void fail(const std::string& message);

  HardwareSizes sizes_;
  std::vector<std::string> names_;
  CoverageHits hits_;
  SampledEngine* sampled_ = nullptr;
  std::unique_ptr<Engine> checked_;  // The checkers around it.
  State state_ = State::kOff;

  Cycle cycle_ = 0;  // The one that is being sampled. The checkers are one behind.
  LinkMask clocked_ = 0;
  CycleInputs inputs_;
  CycleInputs last_inputs_;
};

}  // namespace cbar
