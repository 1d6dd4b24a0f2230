// A scenario made ready on a device: its buffers filled, its kernels linked and its launches submitted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sc_models/gpu/gpu.h"
#include "tb/input/scenario.h"

namespace cbar {

struct LoadedBuffer {
  BufferSpec spec;
  std::span<std::uint8_t> bytes;
  std::vector<std::uint8_t> expected;  // Empty if nothing is.
};

struct Workload {
  std::vector<LoadedBuffer> buffers;
  std::vector<std::optional<Cycle>> deadlines;  // By LaunchId.
};

// Throws InputError, or what the PTX front end and the device throw.
Workload load_workload(const Scenario& scenario, Gpu& gpu);

}  // namespace cbar
