#include "tb/harness/runtime/modules.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/gpu/launch_errors.h"
#include "tb/harness/runtime/device_properties.h"
#include "tb/harness/runtime/fat_binary.h"
#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

constexpr int kArchitecture = 90;
constexpr int kNominalRegisters = 32;  // PTX does not say. So many leave room for every warp.
constexpr unsigned kPortableCluster = 8;

std::optional<Dim3> cluster_of(const Launch& launch, const KernelAttributes& attributes) {
  const auto size = [&](KernelAttribute which) { return static_cast<std::uint32_t>(std::max(attributes[which], 1)); };
  if (launch.cluster && *launch.cluster != Dim3{0, 0, 0}) return launch.cluster;
  return attributes[kClusterX] != 0 ? std::optional(Dim3{size(kClusterX), size(kClusterY), size(kClusterZ)})
                                    : std::nullopt;
}

unsigned largest_cluster(const KernelAttributes& attributes) {
  return attributes[kAllowsLargeClusters] != 0 ? kMaxRanks : kPortableCluster;
}

}  // namespace

Module Modules::load(std::string_view image) {
  std::optional<std::string> text = find_ptx(image);
  if (!text) {
    throw Unsupported(
        fmt::format("the kernels of '{}' have no PTX for sm_90 or an older GPU, and cbar cannot run machine code; {}",
                    program_, kHowToBuild));
  }
  const PtxModule ptx = PtxModule::parse(*std::move(text), fmt::format("{}.{}.ptx", program_, modules_.size() + 1));
  modules_.push_back({ptx, load_variables(ptx, gpu_->memory())});
  return Module{modules_.size()};
}

const ModuleVariable& Modules::variable(Module module, std::string_view name) {
  const std::vector<ModuleVariable>& variables = item_of(modules_, module).variables;
  const auto found = std::ranges::find(variables, name, &ModuleVariable::name);
  require(found != variables.end(), Error::kNotFound);
  return *found;
}

Kernel Modules::find_kernel(Module module, std::string_view name) {
  const LoadedModule& loaded = item_of(modules_, module);
  const auto info = std::ranges::find(loaded.ptx.kernels(), name, &KernelInfo::name);
  require(info != loaded.ptx.kernels().end(), Error::kNotFound);
  const std::uint64_t number = std::ranges::find(kernels_, &*info, &LoadedKernel::info) - kernels_.begin();
  if (number == kernels_.size()) kernels_.push_back({&loaded, &*info});
  return Kernel{number + 1};
}

const KernelProgram& Modules::link(LoadedKernel& kernel) {
  if (kernel.program) return *kernel.program;
  const KernelInfo& info = *kernel.info;
  const KernelProgram& program = kernel.program.emplace(kernel.module->ptx, info, gpu_->memory());
  const std::optional<Dim3> block = info.required_block ? info.required_block : info.max_block;
  const Dim3 cluster = info.required_cluster.value_or(Dim3{0, 0, 0});
  const auto set = [&](KernelAttribute which, std::uint64_t value) {
    kernel.attributes[which] = static_cast<int>(value);
  };
  set(kMostThreads, std::min<std::uint64_t>(block ? block->volume() : UINT64_MAX, gpu_->config().block_threads));
  set(kStaticShared, program.shared_bytes(0) - KernelProgram::kReservedSharedBytes);
  set(kDynamicShared, kPlainSharedBytes - std::min<unsigned>(kernel.attributes[kStaticShared], kPlainSharedBytes));
  set(kRegisters, kNominalRegisters);
  set(kPtxVersion, kArchitecture);
  set(kBinaryVersion, kArchitecture);
  set(kCarveOut, UINT64_MAX);
  set(kNeedsCluster, info.explicit_cluster ? 1 : 0);
  set(kClusterX, cluster.x);
  set(kClusterY, cluster.y);
  set(kClusterZ, cluster.z);
  return program;
}

const KernelInfo& Modules::info(Kernel kernel) { return *item_of(kernels_, kernel).info; }

const KernelAttributes& Modules::attributes(Kernel kernel) {
  LoadedKernel& loaded = item_of(kernels_, kernel);
  link(loaded);
  return loaded.attributes;
}

void Modules::set_attribute(const SetKernelAttribute& change) {
  const int room = static_cast<int>(gpu_->config().block_shared_bytes) - attributes(change.kernel)[kStaticShared];
  require(change.number >= kDynamicShared && change.number <= kClusterPolicy);
  require(change.number != kDynamicShared || (change.value >= 0 && change.value <= room));
  item_of(kernels_, change.kernel).attributes[change.number] = change.value;
}

LaunchRequest Modules::prepare(const Launch& launch, std::string_view parameters) {
  LoadedKernel& kernel = item_of(kernels_, launch.kernel);
  LaunchRequest request{.program = link(kernel),
                        .grid = launch.grid,
                        .block = launch.block,
                        .cluster = cluster_of(launch, kernel.attributes),
                        .dynamic_shared_bytes = static_cast<std::uint32_t>(launch.shared_bytes),
                        .cooperative = launch.cooperative,
                        .parameters = {parameters.begin(), parameters.end()}};
  const auto refusal = [&](Error error, std::string_view cause) {
    return Refusal{error, fmt::format("a launch of {} is refused, as on a GPU: {}", kernel.info->plain_name, cause)};
  };
  if (launch.shared_bytes > static_cast<std::uint64_t>(kernel.attributes[kDynamicShared])) {
    throw refusal(
        Error::kInvalidValue,
        fmt::format(
            "it asks for {} bytes of dynamic shared memory, but cudaFuncAttributeMaxDynamicSharedMemorySize is {}",
            launch.shared_bytes, kernel.attributes[kDynamicShared]));
  }
  try {
    if (plan_launch(gpu_->config(), request).cluster_blocks > largest_cluster(kernel.attributes)) {
      throw ClusterShapeError("a cluster of more than 8 blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed");
    }
  } catch (const ClusterShapeError& error) {
    throw refusal(Error::kInvalidClusterSize, error.what());
  } catch (const CooperativeSizeError& error) {
    throw refusal(Error::kCooperativeLaunchTooLarge, error.what());
  } catch (const LaunchError& error) {
    throw refusal(Error::kInvalidValue, error.what());
  }
  return request;
}

// A GPU answers for blocks that it would not launch too.
Modules::Residents Modules::occupancy(const Launch& launch) {
  const GpuConfig& config = gpu_->config();
  const KernelAttributes& kernel = attributes(launch.kernel);
  const std::uint64_t threads = launch.block.volume();
  const std::uint64_t cluster = cluster_of(launch, kernel).value_or(Dim3{}).volume();
  require(threads != 0);
  require(cluster != 0 && cluster <= largest_cluster(kernel), Error::kInvalidClusterSize);
  if (threads > config.block_threads || launch.shared_bytes > static_cast<std::uint64_t>(kernel[kDynamicShared]))
    return {};
  const SmResources block = block_resources(config, threads, 0, launch.shared_bytes + kernel[kStaticShared]);
  const std::uint64_t blocks = cbar::occupancy(config, block).blocks;
  const unsigned links = std::min(config.sms, config.sms_per_interconnect);
  return {blocks, resident_clusters(config, blocks, cluster),
          std::min<std::uint64_t>(largest_cluster(kernel), links * blocks)};
}

}  // namespace cbar::cuda
