#include "tb/harness/gpu/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tb/harness/gpu/launch_errors.h"
#include "tb/harness/ptx/syntax/types.h"

namespace cbar {
namespace {

constexpr Dim3 kLargestGrid{0x7fff'ffff, 65535, 65535};
constexpr std::uint32_t kDeepestBlock = 64;
constexpr std::uint32_t kMostRegisters = 255;

template <class Error = LaunchError, class... Values>
void require(bool condition, fmt::format_string<Values...> message, Values&&... values) {
  if (!condition) throw Error(fmt::format(message, std::forward<Values>(values)...));
}

// Dim3::volume() can overflow for a shape that has not been checked.
bool has_at_most(Dim3 shape, std::uint32_t limit) {
  return std::max({shape.x, shape.y, shape.z}) <= limit && shape.volume() <= limit;
}

template <class Error = LaunchError>
void check_not_empty(std::string_view what, Dim3 shape) {
  require<Error>(std::min({shape.x, shape.y, shape.z}) > 0, "the {} {} is empty; each dimension must be at least 1",
                 what, describe(shape));
}

void check_grid(Dim3 grid) {
  check_not_empty("grid", grid);
  require(grid.x <= kLargestGrid.x && grid.y <= kLargestGrid.y && grid.z <= kLargestGrid.z,
          "the grid {} is too large; the limits are {}", describe(grid), describe(kLargestGrid));
}

void check_block(const GpuConfig& config, const KernelInfo& kernel, Dim3 block) {
  check_not_empty("block", block);
  require(has_at_most(block, config.block_threads), "a block of {} threads is too large; the limit is {} in all",
          describe(block), config.block_threads);
  require(block.z <= kDeepestBlock, "the block {} is too deep; z can be at most {}", describe(block), kDeepestBlock);
  const Dim3 required = kernel.required_block.value_or(block);
  require(block == required, "{} needs a block of {} (.reqntid), not {}", kernel.plain_name, describe(required),
          describe(block));
  const std::uint64_t most = kernel.max_block.value_or(block).volume();
  require(block.volume() <= most, "{} allows at most {} threads in a block (.maxntid), not {}", kernel.plain_name, most,
          block.volume());
}

Dim3 grid_in_blocks(const KernelInfo& kernel, Dim3 grid) {
  check_grid(grid);
  if (!kernel.blocks_are_clusters) return grid;
  const Dim3 cluster = kernel.required_cluster.value_or(Dim3{});
  require(grid.x <= kLargestGrid.x / cluster.x && grid.y <= kLargestGrid.y / cluster.y &&
              grid.z <= kLargestGrid.z / cluster.z,
          "a grid of {} clusters of {} (.blocksareclusters) is too large; the limits are {} blocks", describe(grid),
          describe(cluster), describe(kLargestGrid));
  return {grid.x * cluster.x, grid.y * cluster.y, grid.z * cluster.z};
}

Dim3 cluster_shape(const KernelInfo& kernel, const LaunchRequest& request, Dim3 grid) {
  require<ClusterShapeError>(request.cluster || kernel.required_cluster || !kernel.explicit_cluster,
                             "{} has to be launched with a cluster shape (.explicitcluster); give one",
                             kernel.plain_name);
  const Dim3 cluster = request.cluster.value_or(kernel.required_cluster.value_or(Dim3{}));
  const Dim3 required = kernel.required_cluster.value_or(cluster);
  require<ClusterShapeError>(cluster == required,
                             "{} needs a cluster of {} (.reqnctapercluster), not {}; leave the shape out",
                             kernel.plain_name, describe(required), describe(cluster));
  check_not_empty<ClusterShapeError>("cluster", cluster);
  require<ClusterShapeError>(has_at_most(cluster, kMaxRanks),
                             "a cluster of {} blocks is too large; the limit is {} in all", describe(cluster),
                             kMaxRanks);
  const std::uint32_t most = kernel.max_cluster.value_or(kMaxRanks);
  require<ClusterShapeError>(cluster.volume() <= most,
                             "{} allows at most {} blocks in a cluster (.maxclusterrank), not {}", kernel.plain_name,
                             most, cluster.volume());
  require<ClusterShapeError>(
      grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
      "the cluster {} does not divide the grid {}; make each dimension of the grid a multiple of the cluster's",
      describe(cluster), describe(grid));
  require<ClusterShapeError>(request.group > 0 && cluster.volume() % request.group == 0,
                             "groups of {} blocks do not divide a cluster of {}", request.group, cluster.volume());
  return cluster;
}

SmResources checked_resources(const GpuConfig& config, const LaunchRequest& request) {
  require(request.registers <= kMostRegisters, "a thread can have at most {} registers, not {}", kMostRegisters,
          request.registers);
  const std::uint32_t dynamic = request.dynamic_shared_bytes;
  require(dynamic <= config.block_shared_bytes, "{} bytes of dynamic shared memory are too many; a block can have {}",
          dynamic, config.block_shared_bytes);
  const std::uint32_t shared = request.program.shared_bytes(dynamic) - KernelProgram::kReservedSharedBytes;
  require(shared <= config.block_shared_bytes,
          "a block needs {} bytes of shared memory, {} of them dynamic; it can have {}", shared, dynamic,
          config.block_shared_bytes);
  const SmResources block = block_resources(config, request.block.volume(), request.registers, shared);
  require(block.registers <= config.block_registers,
          "{} warps with {} registers a thread need {} registers; the limit for a block is {}", block.warps,
          request.registers, block.registers, config.block_registers);
  return block;
}

void check_residency(const GpuConfig& config, const LaunchRequest& request, const LaunchPlan& plan) {
  const unsigned links = std::min(config.sms, config.sms_per_interconnect);
  const std::uint64_t room = resident_clusters(config, plan.occupancy.blocks, plan.cluster_blocks);
  require<ClusterShapeError>(
      room > 0,
      "a cluster of {} blocks cannot be resident: an interconnect has {} SMs, and {} limit each to {} such blocks",
      plan.cluster_blocks, links, plan.occupancy.limit, plan.occupancy.blocks);
  require<CooperativeSizeError>(
      !request.cooperative || plan.clusters <= room,
      "a cooperative launch needs all {} blocks resident at once, but the device holds {} ({} in an SM, limited by "
      "{}); make the grid or the block smaller",
      plan.grid.volume(), room * plan.cluster_blocks, plan.occupancy.blocks, plan.occupancy.limit);
}

}  // namespace

SmResources sm_resources(const GpuConfig& config) {
  return {.blocks = config.sm_blocks,
          .warps = config.sm_warps,
          .threads = config.sm_threads,
          .registers = config.sm_registers,
          .shared_bytes = config.sm_shared_bytes};
}

SmResources block_resources(const GpuConfig& config, std::uint32_t threads, std::uint32_t registers,
                            std::uint32_t shared_bytes) {
  constexpr unsigned kSharedGrain = 128;
  const std::uint32_t warps = (threads + kWarpLanes - 1) / kWarpLanes;
  const std::uint32_t shared = shared_bytes + config.reserved_shared_bytes;
  // The last piece of an SM's memory may be short.
  const std::uint32_t pieces = std::min<std::uint32_t>(align_to(shared, kSharedGrain), config.sm_shared_bytes);
  return {.blocks = 1,
          .warps = warps,
          .threads = threads,
          .registers = registers * warps * kWarpLanes,
          .shared_bytes = std::max(shared, pieces)};
}

Occupancy occupancy(const GpuConfig& config, const SmResources& block) {
  const SmResources sm = sm_resources(config);
  Occupancy result{.blocks = std::numeric_limits<std::uint32_t>::max()};
  for (const auto& [name, amount] : kResourceKinds) {
    if (block.*amount == 0 || sm.*amount / block.*amount >= result.blocks) continue;
    result.blocks = sm.*amount / block.*amount;
    result.limit = name;
  }
  result.warps = result.blocks * block.warps;
  result.fraction = static_cast<double>(result.warps) / sm.warps;
  return result;
}

std::uint64_t resident_clusters(const GpuConfig& config, std::uint64_t sm_blocks, std::uint64_t cluster_blocks) {
  const unsigned links = std::min(config.sms, config.sms_per_interconnect);
  return config.sms / links * (links * sm_blocks / cluster_blocks) + config.sms % links * sm_blocks / cluster_blocks;
}

LaunchPlan plan_launch(const GpuConfig& config, const LaunchRequest& request) {
  const KernelInfo& kernel = request.program.kernel();
  require(request.device < config.devices, "there is no device {}: devices count from 0, and device.devices is {}",
          request.device, config.devices);
  require(request.parameters.size() == kernel.parameter_bytes, "{} takes {} bytes of parameters, not {}",
          kernel.plain_name, kernel.parameter_bytes, request.parameters.size());
  LaunchPlan plan;
  plan.grid = grid_in_blocks(kernel, request.grid);
  check_block(config, kernel, request.block);
  plan.cluster = cluster_shape(kernel, request, plan.grid);
  plan.cluster_blocks = static_cast<std::uint32_t>(plan.cluster.volume());
  plan.clusters = plan.grid.volume() / plan.cluster_blocks;
  plan.block = checked_resources(config, request);
  plan.occupancy = occupancy(config, plan.block);
  check_residency(config, request, plan);
  return plan;
}

std::string describe(Dim3 shape) {
  if (shape.y == 1 && shape.z == 1) return std::to_string(shape.x);
  return fmt::format("{},{},{}", shape.x, shape.y, shape.z);
}

Dim3 position_in(Dim3 shape, std::uint64_t number) {
  return {static_cast<std::uint32_t>(number % shape.x), static_cast<std::uint32_t>(number / shape.x % shape.y),
          static_cast<std::uint32_t>(number / shape.x / shape.y)};
}

}  // namespace cbar
