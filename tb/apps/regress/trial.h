// One run of an engine, under a seed's random stimulus or under a trace, in a process of its own.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "tb/apps/regress/child_process.h"
#include "tb/apps/regress/trial_result.h"
#include "tb/env/engines/engines.h"
#include "tb/env/trace/trace.h"
#include "tb/env/waves/waves.h"

namespace cbar {

// The hardware that a program has been linked with.
struct TestBench {
  std::function<std::unique_ptr<Engine>(const EngineOptions&)> make_engine;
  HardwareSizes top;                      // The sizes of the assembled top.
  bool has_parts = false;                 // Units and interconnects on their own, between which any links can be put.
  std::optional<HardwareSizes> full_top;  // Takes the even seeds.
};

struct Trial {
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  const TestBench* bench = nullptr;
  EngineKind engine = EngineKind::kLockstep;
  std::uint64_t seed = 0;
  std::uint64_t soak = 0;        // Operations for each SM.
  const Trace* trace = nullptr;  // Is played instead of the seed.
  ChildProcess::Duration timeout{};

  std::string record;  // These files are written if they are named.
  std::string rtl_coverage;
  WaveOptions waves;
  std::uint64_t stop_at_tick = kUnlimited;  // Ends the run just before a tick that is known to crash or hang.
};

std::unique_ptr<ChildProcess> start_trial(const Trial& trial);
TrialResult result_of(const ChildProcess& ended, std::uint64_t seed);

// Waits for the result. If the engine crashes or hangs, the trace and the waves go up to that point.
TrialResult run_trial(const Trial& trial);

}  // namespace cbar
