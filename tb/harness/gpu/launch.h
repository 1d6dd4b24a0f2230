// A kernel launch: what is asked for, whether it can run, and what has become of it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/gpu/config.h"
#include "tb/harness/gpu/machine_code.h"
#include "tb/harness/ptx/program.h"

namespace cbar {

inline constexpr unsigned kWarpLanes = 32;

enum class LaunchId : std::uint32_t {};  // Counts from 0, in the order of submission.

// A launch that cannot run. The text gives the cause and the limit.
class LaunchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// How a launch gets room from those of lower priority.
enum class PreemptionKind : std::uint8_t {
  kBlock,        // It waits at the front of the list for their blocks to end.
  kInstruction,  // Their clusters are stopped and saved.
};

struct LaunchRequest {
  KernelProgram program;  // Linked against Gpu::memory().
  std::string name;       // For reports; the kernel's if empty.
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  std::uint32_t group = 1;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t registers = 0;  // For each thread. Zero: not stated, and no limit to occupancy.
  bool cooperative = false;
  std::vector<std::uint8_t> parameters;  // KernelInfo::parameter_bytes long.

  std::uint32_t device = 0;
  Cycle start = 0;                // It joins the waiting list at this cycle at the earliest,
  std::optional<LaunchId> after;  // and not before this earlier launch has ended.
  int priority = 0;               // Higher goes first. Equals take turns.
  PreemptionKind preemption = PreemptionKind::kBlock;
};

// Amounts of what the blocks of an SM share.
struct SmResources {
  std::uint32_t blocks = 0;
  std::uint32_t warps = 0;
  std::uint32_t threads = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
};

struct ResourceKind {
  std::string_view name;
  std::uint32_t SmResources::*amount;
};

inline constexpr auto kResourceKinds = std::to_array<ResourceKind>({{"threads", &SmResources::threads},
                                                                    {"warps", &SmResources::warps},
                                                                    {"blocks", &SmResources::blocks},
                                                                    {"registers", &SmResources::registers},
                                                                    {"shared memory", &SmResources::shared_bytes}});

SmResources sm_resources(const GpuConfig& config);

// What a block takes, given the registers of a thread and the shared memory for its own use.
SmResources block_resources(const GpuConfig& config, std::uint32_t threads, std::uint32_t registers,
                            std::uint32_t shared_bytes);

// How much of an SM a launch can fill.
struct Occupancy {
  std::uint32_t blocks = 0;
  std::uint32_t warps = 0;
  double fraction = 0;     // Of the SM's warps.
  std::string_view limit;  // The name of the first of kResourceKinds that allows no more blocks.
};

Occupancy occupancy(const GpuConfig& config, const SmResources& block);

// In one device, whose SMs hold `sm_blocks` each.
std::uint64_t resident_clusters(const GpuConfig& config, std::uint64_t sm_blocks, std::uint64_t cluster_blocks);

// What follows from a request that can run.
struct LaunchPlan {
  Dim3 grid;  // In blocks, also if the request counts clusters. A launch that has been submitted has it in its request.
  Dim3 cluster;
  std::uint32_t cluster_blocks = 1;
  std::uint64_t clusters = 0;
  SmResources block;  // What each block takes.
  Occupancy occupancy;
};

// Throws LaunchError.
LaunchPlan plan_launch(const GpuConfig& config, const LaunchRequest& request);

enum class LaunchState : std::uint8_t {
  kWaiting,     // None of its clusters has run yet.
  kRunning,     // Also while clusters have given way to a launch of higher priority.
  kSuspending,  // After Gpu::preempt, until all its clusters are saved.
  kSuspended,
  kFaulted,  // Stopped where it was. It keeps its slots until it is killed.
  kKilling,
  kKilled,
  kFinished,
};

constexpr bool has_ended(LaunchState state) { return state >= LaunchState::kKilled; }

struct LaunchStatistics {
  Cycle arrived = kNever;  // In the waiting list.
  Cycle started = kNever;  // Its first cluster began to run.
  Cycle ended = kNever;
  std::uint64_t clusters_finished = 0;
  std::uint64_t warp_instructions = 0;
  std::uint64_t barrier_operations = 0;  // That the engine accepted, exits included.
  std::uint64_t preemptions = 0;         // Of one of its clusters.
  Cycle preemption_cycles = 0;           // Their sum, each from the cluster's stop until its slots were free.
  Cycle longest_preemption = 0;
};

// A launch that has been submitted.
struct LaunchRun {
  LaunchId id{};
  LaunchRequest request;
  LaunchPlan plan;
  KernelLaunch environment;
  MachineCode machine;  // Under detailed timing, once it has begun.
  LaunchState state = LaunchState::kWaiting;
  LaunchStatistics statistics;
  std::uint64_t clusters_begun = 0;  // The others have never been resident.
};

// "4" or "4,2,1".
std::string describe(Dim3 shape);

// The position with this number in a shape, counting with x fastest.
Dim3 position_in(Dim3 shape, std::uint64_t number);

}  // namespace cbar
