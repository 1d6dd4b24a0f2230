// Everything that is to run: buffers and launches, from the command line or from a scenario file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sc_models/ports/names.h"
#include "tb/apps/input/buffers.h"
#include "tb/harness/gpu/launch.h"

namespace cbar {

template <>
inline constexpr std::array kNames<PreemptionKind> = {"block", "instruction"};

struct LaunchSpec {
  std::string location;  // In the scenario file, for messages.
  std::string name;
  std::string file;
  std::string kernel;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<Dim3> cluster;
  std::uint32_t group = 1;
  std::uint32_t shared_bytes = 0;
  std::uint32_t registers = 0;
  bool cooperative = false;
  std::vector<std::string> arguments;

  std::uint32_t device = 0;
  Cycle start = 0;
  std::optional<std::size_t> after;  // An earlier launch, all of whose repeats must have ended.
  int priority = 0;
  PreemptionKind preemption = PreemptionKind::kBlock;
  std::uint32_t repeat = 1;
  std::optional<Cycle> period;    // Between the repeats' starts. Each also waits for the end of the last.
  std::optional<Cycle> deadline;  // From the cycle at which it is due to its end.
};

struct Scenario {
  static constexpr std::uint64_t kMostLaunches = 10'000;  // Repeats included.
  static constexpr std::uint64_t kMostBuffers = 10'000;
  static constexpr Cycle kLatestCycle = Cycle{1} << 48;

  GpuConfig config;
  std::string config_file;
  std::uint32_t devices = 1;  // At least.
  std::vector<BufferSpec> buffers;
  std::vector<BufferSpec> buffers_in_file;  // Before the command line replaced any.
  std::vector<LaunchSpec> launches;
};

// Throws InputError.
Scenario read_scenario(const std::string& path);

}  // namespace cbar
