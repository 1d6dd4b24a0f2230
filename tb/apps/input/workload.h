// A scenario made ready for a device: its buffers filled, its kernels linked and its launches checked.
#pragma once

#include <optional>
#include <vector>

#include "tb/apps/input/scenario.h"

namespace cbar {

struct LoadedBuffer {
  BufferSpec spec;
  std::span<std::uint8_t> bytes;
  std::vector<std::uint8_t> expected;  // Empty if nothing is.
};

struct Workload {
  std::vector<LoadedBuffer> buffers;
  std::vector<LaunchRequest> requests;          // To be submitted in this order, to a device that has had no others.
  std::vector<std::optional<Cycle>> deadlines;  // Of each request.
};

// Throws InputError, or PtxError or LaunchError.
Workload load_workload(const Scenario& scenario, GlobalMemory& memory);

}  // namespace cbar
