// What the harness tells the executor about the device, the launch and the block in which a warp runs.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "tb/harness/ptx/global_memory.h"
#include "tb/harness/ptx/module.h"

namespace cbar {

class InstructionObserver;

// One for the device.
struct DeviceEnvironment {
  GlobalMemory memory;
  std::function<void(std::string_view)> print;  // receives printf output; may be empty
  InstructionObserver* observer = nullptr;
  std::uint32_t sms = 1;
  std::uint32_t warps_per_sm = 64;
  std::uint32_t clock_mhz = 1755;  // turns cycles into %globaltimer

  // Counts the instructions and copies that really changed shared or global memory. The harness adds to it when the
  // barrier hardware changes an mbarrier.
  std::uint64_t memory_changes = 0;
  std::uint64_t mbarrier_changes = 0;  // Those of them that the barrier hardware made.
};

// One for each launch.
struct KernelLaunch {
  Dim3 grid;  // in blocks
  Dim3 block;
  Dim3 cluster;
  bool explicit_cluster = false;
  std::uint32_t dynamic_shared_bytes = 0;
  std::vector<std::uint8_t> parameters;  // KernelInfo::parameter_bytes long
  std::uint64_t grid_workspace = 0;      // cooperative launches: address of kGridWorkspaceBytes zeroed bytes
  std::uint64_t grid_id = 0;

  static constexpr std::uint32_t kGridWorkspaceBytes = 64;
};

// One block's shared memory: KernelProgram::shared_bytes() long, and zero at first. It has to outlive its block until
// the block's asynchronous copies have landed.
struct BlockSharedMemory {
  std::span<std::uint8_t> bytes;
  bool exited = false;
};

// One for each block.
struct BlockEnvironment {
  DeviceEnvironment* device = nullptr;
  const KernelLaunch* launch = nullptr;
  std::span<const BlockSharedMemory> cluster;  // by rank, this block included
  Dim3 id{0, 0, 0};                            // %ctaid
  std::uint32_t rank = 0;                      // in the cluster, with x fastest
  std::uint32_t sm = 0;
  std::uint64_t clock_offset = 0;  // %clock64 is the device's cycle less this
};

}  // namespace cbar
