// The fixture of the directed tests. Each runs on all four engines, and always under the scoreboard.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tb/env/engines/engines.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {

inline constexpr std::array kAllEngines{EngineKind::kTlm, EngineKind::kModel, EngineKind::kRtl, EngineKind::kLockstep};

std::unique_ptr<Engine> make_checked_engine(EngineKind kind, const HardwareSizes& sizes = {});

// The names of the faults and warnings since the last call, with spaces between them.
std::string take_fault_names(PortBench& bench);

// A test fails if it leaves a fault or warning that it has not asked for.
class Rules : public testing::TestWithParam<EngineKind>, protected PortBench {
 protected:
  Rules() : PortBench(make_checked_engine(GetParam())) {}
  void TearDown() override;

  std::string faults() { return take_fault_names(*this); }
};

}  // namespace cbar
