#include "tb/harness/gpu/config.h"

#include <fmt/core.h>

#include <array>
#include <string>

#include "tb/harness/gpu/launch.h"

namespace cbar {
namespace {

using C = GpuConfig;

constexpr unsigned kLongest = 1'000'000;  // Cycles.
constexpr unsigned kMostThreads = kMaxWarps * kWarpLanes;
constexpr unsigned kMostBlockShared = (1U << kAddressBits) - KernelProgram::kReservedSharedBytes;

// "Measured" and "fitted" say where the value of the preset h100 comes from; docs/timing.md has the method.
constexpr auto kSettings = std::to_array<GpuSetting>({
    {"device", "devices", &C::devices, 1, 8, "Devices, which share global memory"},
    {"device", "sms", &C::sms, 1, 1024, "SMs in a device"},
    {"device", "sms_per_interconnect", &C::sms_per_interconnect, 1, kMaxLinks, "SMs that a cluster can span"},
    {"device", "clock_mhz", &C::clock_mhz, 1, 100'000, "Turns cycles into nanoseconds"},

    {"sm", "schedulers", &C::schedulers, 1, 16, "Warp schedulers, each of which issues one instruction a cycle"},
    {"sm", "warps", &C::sm_warps, 2, kMaxWarps, "Resident warps"},
    {"sm", "threads", &C::sm_threads, 1, kMostThreads, "Resident threads"},
    {"sm", "blocks", &C::sm_blocks, 1, kMaxSlots, "Resident blocks"},
    {"sm", "registers", &C::sm_registers, 1, 1U << 24, "32-bit registers"},
    {"sm", "shared_bytes", &C::sm_shared_bytes, 0, 1U << 24, "Shared memory"},

    {"hardware", "mbarriers", &C::mbarriers, 0, 1, "Whether the barrier units have mbarriers"},
    {"hardware", "warp_sync", &C::warp_sync, 0, 1, "Warp syncs and collectives"},
    {"hardware", "groups", &C::groups, 0, 1, "The group barrier, and the test and status queries"},
    {"hardware", "contexts", &C::contexts, 0, 1, "Save and restore, which preemption needs"},
    {"hardware", "input_queues", &C::input_queues, 0, 1, "Whether the interconnect has a queue for each link"},
    {"hardware", "queue_depth", &C::queue_depth, 2, kMaxQueueDepth,
     "Of a unit's up, memory and mbarrier queues: 2 or 4"},
    {"hardware", "sync_masks", &C::sync_masks, 2, kMaxLanes, "Different masks that a warp's lanes may wait under"},

    {"block", "threads", &C::block_threads, 1, 1024, "Threads in a block"},
    {"block", "registers", &C::block_registers, 1, 1U << 24, "Registers for a block"},
    {"block", "shared_bytes", &C::block_shared_bytes, 0, kMostBlockShared, "Shared memory for a block's own use"},
    {"block", "reserved_shared_bytes", &C::reserved_shared_bytes, 0, 1U << 16, "What each block takes beyond that"},

    {"latency", "alu", &C::alu_latency, 1, kLongest, "Cycles to the result of ordinary arithmetic (measured)"},
    {"latency", "double", &C::double_latency, 1, kLongest, "The same for 64-bit floating point (measured)"},
    {"latency", "sfu", &C::sfu_latency, 1, kLongest, "The same for division, roots and conversions (measured)"},
    {"latency", "matrix", &C::matrix_latency, 1, kLongest, "The same for mma, wmma and the end of a wgmma (nominal)"},
    {"latency", "branch", &C::branch_latency, 1, kLongest, "From a branch to the next instruction (fitted)"},
    {"latency", "jump", &C::jump_latency, 0, kLongest, "Added if the branch is taken (fitted)"},
    {"latency", "shared", &C::shared_latency, 1, kLongest, "A load from shared or local memory (measured)"},
    {"latency", "remote", &C::remote_latency, 1, kLongest, "An access to another block's shared memory (measured)"},
    {"latency", "global", &C::global_latency, 1, kLongest, "A load from global memory (measured)"},
    {"latency", "copy", &C::copy_latency, 1, kLongest, "An asynchronous copy to or from global memory (measured)"},
    {"latency", "collective", &C::collective_latency, 0, kLongest, "The result of a shuffle or vote (measured)"},
    {"latency", "barrier", &C::barrier_latency, 0, kLongest, "From a named barrier's wake to the warp (measured)"},
    {"latency", "count", &C::count_latency, 0, kLongest, "Added to a named barrier that has a count (fitted)"},
    {"latency", "vote", &C::vote_latency, 0, kLongest, "For a reduction's votes to reach the unit (fitted)"},
    {"latency", "reduction", &C::reduction_latency, 0, kLongest, "From a reduction's wake to its result (fitted)"},
    {"latency", "cluster", &C::cluster_latency, 0, kLongest, "From a cluster barrier's wake to the warp (fitted)"},
    {"latency", "mbarrier", &C::mbarrier_latency, 0, kLongest, "The result of an mbarrier operation (fitted)"},
    {"latency", "link", &C::link_latency, 0, kLongest, "Added to an mbarrier operation on another block (fitted)"},
    {"latency", "word", &C::word_latency, 1, kLongest, "The barrier unit's read of an mbarrier (chosen)"},
    {"latency", "try_wait", &C::try_wait_cycles, 0, kLongest, "The time-out of a try_wait that states none (measured)"},

    {"interval", "sfu", &C::sfu_interval, 0, kLongest, "Cycles between an SM's SFU instructions (measured)"},
    {"interval", "memory", &C::memory_interval, 0, kLongest, "Between its memory accesses and shuffles (measured)"},
    {"interval", "barrier", &C::barrier_interval, 0, kLongest, "Between its named barrier operations (measured)"},
    {"interval", "link", &C::link_interval, 0, kLongest, "Between arrivals in clusters of several blocks (measured)"},
    {"interval", "cluster_wait", &C::cluster_wait_interval, 0, kLongest, "Between its cluster waits (fitted)"},
    {"interval", "mbarrier", &C::mbarrier_interval, 0, kLongest, "Between its mbarrier arrivals (measured)"},
    {"interval", "mbarrier_wait", &C::mbarrier_wait_interval, 0, kLongest, "Between its mbarrier waits (measured)"},

    {"bandwidth", "copy", &C::copy_bytes_per_cycle, 1, 1U << 24,
     "Bytes a cycle of an SM's asynchronous copies (chosen)"},
    {"bandwidth", "context", &C::context_bytes_per_cycle, 1, 1U << 24,
     "Bytes a cycle at which an SM saves registers and shared memory (chosen)"},

    {"fence", "trip", &C::fence_trip, 0, kLongest, "Cycles to memory and back; an SM makes one at a time (measured)"},
    {"fence", "latency", &C::fence_latency, 0, kLongest, "What a fence takes beyond its trip (fitted)"},
    {"fence", "window", &C::fence_window, 0, kLongest, "How long a trip waits for the fences of more warps (fitted)"},
    {"fence", "interval", &C::fence_interval, 0, kLongest, "Between the fences of an SM's warps (fitted)"},
    {"fence", "spacing", &C::fence_spacing, 0, kLongest, "Between trips from SMs of one interconnect (fitted)"},
    {"fence", "release", &C::release_latency, 0, kLongest,
     "Added to the result of a global atomic that releases (fitted)"},

    {"detail", "enabled", &C::detailed, 0, 1,
     "1: time instructions as assembled, with banks, links and the settings below"},
    {"detail", "predicate", &C::predicated_instructions, 0, 64,
     "The most instructions that get a guard in place of a branch (read off)"},
    {"detail", "overlap", &C::overlap_cycles, 0, kLongest,
     "For how long arithmetic goes on after a barrier (read off)"},
    {"detail", "forward", &C::forward_latency, 0, kLongest, "Added to a result that goes to another pipe (read off)"},
    {"detail", "guard", &C::guard_latency, 0, kLongest,
     "Added to a predicate that guards an instruction or a branch (read off)"},
    {"detail", "divide", &C::divide_latency, 1, kLongest,
     "A quotient, and as much again for an integer's reciprocal (measured)"},
    {"detail", "split", &C::split_latency, 0, kLongest, "Added to a branch at which lanes part (fitted)"},
    {"detail", "join", &C::join_latency, 0, kLongest, "Where lanes that may have parted meet again (fitted)"},
    {"detail", "redux", &C::redux_latency, 0, kLongest, "The result of redux or match (measured)"},
    {"detail", "conflict", &C::conflict_latency, 0, kLongest,
     "Between one access's passes through the banks (measured)"},
    {"detail", "address", &C::address_latency, 0, kLongest,
     "To read the base of shared memory from a special register (fitted)"},
    {"detail", "remote_copy", &C::remote_copy_latency, 0, kLongest,
     "st.async, or a bulk copy between shared memories (fitted)"},
    {"detail", "remote_bytes", &C::remote_bytes_per_cycle, 1, 1U << 24,
     "Bytes a cycle into or out of an SM's shared memory (measured)"},
    {"detail", "bulk_issue", &C::bulk_issue, 0, kLongest, "From a bulk copy to its warp's next instruction (fitted)"},
    {"detail", "bulk", &C::bulk_latency, 0, kLongest, "A bulk copy from global memory (fitted)"},
    {"detail", "bulk_store_bytes", &C::bulk_store_bytes_per_cycle, 1, 1U << 24,
     "Bytes a cycle of one to global memory (measured)"},
    {"detail", "crowd", &C::crowd_latency, 0, kLongest,
     "Added to a cluster arrival that only just catches a trip (fitted)"},
    {"detail", "poll", &C::poll_latency, 0, kLongest, "Added to latency.mbarrier for a wait (fitted)"},
    {"detail", "resume", &C::resume_latency, 0, kLongest, "From the wake of a parked try_wait to its warp (fitted)"},
    {"detail", "block_fence", &C::block_fence_latency, 1, kLongest, "A fence within a block (measured)"},
    {"detail", "proxy_fence", &C::proxy_fence_latency, 1, kLongest, "A fence between proxies (fitted)"},
    {"detail", "refetch", &C::refetch_latency, 0, kLongest,
     "Added to the first global load after an atomic that releases (fitted)"},
    {"detail", "integer_interval", &C::integer_interval, 0, kLongest,
     "Between a scheduler's integer instructions in one pipe (measured)"},
    {"detail", "double_interval", &C::double_interval, 0, kLongest,
     "Between its 64-bit floating-point instructions (measured)"},
    {"detail", "branch_interval", &C::branch_interval, 0, kLongest, "Between its branches (fitted)"},
    {"detail", "access_interval", &C::access_interval, 0, kLongest,
     "Between its accesses, also those that a guard stops (read off)"},
    {"detail", "fence_interval", &C::block_fence_interval, 0, kLongest,
     "How long a fence within a block holds the memory pipe (measured)"},
    {"detail", "wake_interval", &C::wake_interval, 0, kLongest, "Between an SM's wakes from try_wait (fitted)"},
    {"detail", "memory_queue", &C::memory_queue, 0, kLongest,
     "Cycles of work that can wait at the memory pipe and others (fitted)"},
    {"detail", "barrier_queue", &C::barrier_queue, 0, kLongest, "The same for arrivals at named barriers (fitted)"},
});
static_assert(kSettings.size() * sizeof(unsigned) + 2 * sizeof(StageList) == sizeof(GpuConfig),
              "every member needs a setting");

constexpr GpuConfig kH100 = {.sms = 132,
                             .clock_mhz = 1980,
                             .branch_latency = 5,
                             .jump_latency = 6,
                             .copy_latency = 315,
                             .collective_latency = 25,
                             .barrier_latency = 11,
                             .count_latency = 11,
                             .vote_latency = 25,
                             .reduction_latency = 34,
                             .cluster_latency = 65,
                             .mbarrier_latency = 28,
                             .link_latency = 66,
                             .barrier_interval = 2,
                             .link_interval = 2,
                             .cluster_wait_interval = 3,
                             .mbarrier_interval = 2,
                             .mbarrier_wait_interval = 4,
                             .copy_bytes_per_cycle = 80,
                             .fence_latency = 170,
                             .fence_trip = 460,
                             .fence_window = 43,
                             .fence_interval = 5,
                             .fence_spacing = 8,
                             .detailed = 1,
                             .resume_latency = 32};

constexpr GpuConfig kFermi = {.clock_mhz = 700,
                              .schedulers = 2,
                              .sm_warps = 48,
                              .sm_threads = 1536,
                              .sm_blocks = 8,
                              .sm_registers = 32768,
                              .sm_shared_bytes = 48 << 10,
                              .block_registers = 32768,
                              .block_shared_bytes = 48 << 10,
                              .reserved_shared_bytes = 0};

constexpr GpuConfig kQuad = {.sm_shared_bytes = 64 << 10, .block_shared_bytes = 32 << 10, .reserved_shared_bytes = 0};

constexpr GpuConfig kCompact = {.input_queues = 0, .queue_depth = 2, .sync_masks = 4};
constexpr GpuConfig kSmall = {
    .mbarriers = 0, .warp_sync = 0, .groups = 0, .contexts = 0, .input_queues = 0, .queue_depth = 2};

constexpr auto kPresets = std::to_array<GpuPreset>({
    {"default", "16 SMs, whose barriers take only the time that the barrier hardware needs", GpuConfig{}},
    {"h100", "132 SMs with the barrier timing of an H100", kH100},
    {"fermi", "1,536 threads, 8 blocks and 48 KiB of shared memory in an SM", kFermi},
    {"quad", "Cores of four schedulers that share one barrier unit and 64 KiB, 32 KiB at most for a block", kQuad},
    {"compact", "Barrier hardware with every feature, but shorter queues and four warp-sync masks", kCompact},
    {"small", "Barrier hardware with named and cluster barriers alone", kSmall},
});

// A limit for one block, and what an SM has of the same.
struct Containment {
  std::string_view part;
  unsigned needed;
  std::string_view whole;
  unsigned available;
};

}  // namespace

std::span<const GpuSetting> gpu_settings() { return kSettings; }
std::span<const GpuPreset> gpu_presets() { return kPresets; }

const GpuConfig& gpu_preset(std::string_view name) {
  std::string names;
  for (const GpuPreset& preset : kPresets) {
    if (preset.name == name) return preset.config;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", preset.name);
  }
  throw ConfigError(fmt::format("there is no preset '{}'; the presets are {}", name, names));
}

void validate(const GpuConfig& config) {
  for (const GpuSetting& setting : kSettings) {
    const unsigned value = config.*setting.value;
    if (value < setting.least || value > setting.most) {
      throw ConfigError(fmt::format("{}.{} is {}; it must be from {} to {}", setting.section, setting.name, value,
                                    setting.least, setting.most));
    }
  }
  if (config.queue_depth == 3) throw ConfigError("hardware.queue_depth is 3; it must be 2 or 4");
  const auto containments = std::to_array<Containment>({
      {"block.threads", config.block_threads, "sm.threads", config.sm_threads},
      {"block.threads", config.block_threads, "32 times sm.warps", config.sm_warps * kWarpLanes},
      {"block.registers", config.block_registers, "sm.registers", config.sm_registers},
      {"block.shared_bytes with block.reserved_shared_bytes", config.block_shared_bytes + config.reserved_shared_bytes,
       "sm.shared_bytes", config.sm_shared_bytes},
  });
  for (const auto& [part, needed, whole, available] : containments) {
    if (needed > available) {
      throw ConfigError(fmt::format("{} is {}, but {} is only {}: a block has to fit in an SM, so change one of them",
                                    part, needed, whole, available));
    }
  }
}

unsigned first_sm(const GpuConfig& config, unsigned device) {
  const unsigned links = config.sms_per_interconnect;
  return device * ((config.sms + links - 1) / links * links);
}

HardwareSizes hardware_sizes(const GpuConfig& config) {
  HardwareSizes sizes{.sms = first_sm(config, config.devices - 1) + config.sms,
                      .links = config.sms_per_interconnect,
                      .lanes = kWarpLanes,
                      .warps = config.sm_warps,
                      .slots = std::max(config.sm_blocks, 2U),
                      .block_warps = std::max((config.block_threads + kWarpLanes - 1) / kWarpLanes, 2U),
                      .options = {.mbarriers = config.mbarriers != 0,
                                  .warp_sync = config.warp_sync != 0,
                                  .groups = config.groups != 0,
                                  .contexts = config.contexts != 0,
                                  .input_queues = config.input_queues != 0,
                                  .queue_depth = config.queue_depth,
                                  .sync_masks = config.sync_masks}};
  for (unsigned link = 0; link < sizes.links; ++link) {
    sizes.up_stages.set(link, config.up_stages[link]);
    sizes.down_stages.set(link, config.down_stages[link]);
  }
  return sizes;
}

}  // namespace cbar
