// The settings of a device: its size, its resource limits and its latencies, with the presets.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

#include "sc_models/ports/sizes.h"

namespace cbar {

class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using StageList = std::array<std::uint8_t, kMaxLinks>;  // For each link of an interconnect.

// The values here are the preset `default`. gpu_settings() says what each means.
struct GpuConfig {
  unsigned devices = 1;
  unsigned sms = 16;
  unsigned sms_per_interconnect = 16;
  unsigned clock_mhz = 1755;

  unsigned schedulers = 4;
  unsigned sm_warps = 64;
  unsigned sm_threads = 2048;
  unsigned sm_blocks = 32;
  unsigned sm_registers = 65536;
  unsigned sm_shared_bytes = 228 << 10;

  unsigned mbarriers = 1;
  unsigned warp_sync = 1;
  unsigned groups = 1;
  unsigned contexts = 1;
  unsigned input_queues = 1;
  unsigned queue_depth = kMaxQueueDepth;
  unsigned sync_masks = kMaxLanes;
  StageList up_stages{};
  StageList down_stages{};

  unsigned block_threads = 1024;
  unsigned block_registers = 65536;
  unsigned block_shared_bytes = 227 << 10;
  unsigned reserved_shared_bytes = 1 << 10;

  unsigned alu_latency = 4;
  unsigned double_latency = 8;
  unsigned sfu_latency = 17;
  unsigned matrix_latency = 32;
  unsigned branch_latency = 1;
  unsigned jump_latency = 3;
  unsigned shared_latency = 23;
  unsigned remote_latency = 190;
  unsigned global_latency = 290;
  unsigned copy_latency = 330;
  unsigned collective_latency = 0;
  unsigned barrier_latency = 0;
  unsigned count_latency = 0;
  unsigned vote_latency = 0;
  unsigned reduction_latency = 0;
  unsigned cluster_latency = 0;
  unsigned mbarrier_latency = 0;
  unsigned link_latency = 0;
  unsigned word_latency = 2;
  unsigned try_wait_cycles = 7750;

  unsigned sfu_interval = 2;
  unsigned memory_interval = 1;
  unsigned barrier_interval = 0;
  unsigned link_interval = 0;
  unsigned cluster_wait_interval = 0;
  unsigned mbarrier_interval = 0;
  unsigned mbarrier_wait_interval = 0;
  unsigned copy_bytes_per_cycle = 64;
  unsigned context_bytes_per_cycle = 256;

  unsigned fence_latency = 0;
  unsigned fence_trip = 0;
  unsigned fence_window = 0;
  unsigned fence_interval = 0;
  unsigned fence_spacing = 0;
  unsigned release_latency = 0;

  unsigned detailed = 0;
  unsigned predicated_instructions = 7;
  unsigned overlap_cycles = 6;
  unsigned forward_latency = 1;
  unsigned guard_latency = 8;
  unsigned divide_latency = 62;
  unsigned split_latency = 19;
  unsigned join_latency = 14;
  unsigned redux_latency = 42;
  unsigned conflict_latency = 2;
  unsigned address_latency = 16;
  unsigned remote_copy_latency = 94;
  unsigned remote_bytes_per_cycle = 21;
  unsigned bulk_issue = 65;
  unsigned bulk_latency = 227;
  unsigned bulk_store_bytes_per_cycle = 32;
  unsigned crowd_latency = 60;
  unsigned poll_latency = 10;
  unsigned resume_latency = 26;
  unsigned block_fence_latency = 11;
  unsigned proxy_fence_latency = 30;
  unsigned refetch_latency = 1130;
  unsigned integer_interval = 2;
  unsigned double_interval = 2;
  unsigned branch_interval = 4;
  unsigned access_interval = 4;
  unsigned block_fence_interval = 4;
  unsigned wake_interval = 3;
  unsigned memory_queue = 60;
  unsigned barrier_queue = 20;

  bool operator==(const GpuConfig&) const = default;
};

// One key of a configuration file: `name` in the table `section`.
struct GpuSetting {
  std::string_view section;
  std::string_view name;
  unsigned GpuConfig::*value;
  unsigned least;
  unsigned most;
  std::string_view comment;
};

struct GpuPreset {
  std::string_view name;
  std::string_view comment;
  GpuConfig config;
};

// Every number of GpuConfig, with those of a section together.
std::span<const GpuSetting> gpu_settings();
std::span<const GpuPreset> gpu_presets();

// Throws ConfigError, which lists the presets.
const GpuConfig& gpu_preset(std::string_view name);

// Throws ConfigError, which names a setting that is out of range or at odds with another as `section.name`.
void validate(const GpuConfig& config);

// The engine's number for a device's first SM. Each device starts on an interconnect of its own.
unsigned first_sm(const GpuConfig& config, unsigned device);

// The barrier hardware that these settings need.
HardwareSizes hardware_sizes(const GpuConfig& config);

}  // namespace cbar
