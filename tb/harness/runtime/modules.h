// The modules that a program has loaded, their kernels, and what CUDA allows a launch of each.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

// These throw Refusal, and PtxError or Unsupported for what cbar cannot run.
class Modules {
 public:
  // The modules are called after the program: gemm.1.ptx.
  Modules(Gpu& gpu, std::string program) : gpu_(&gpu), program_(std::move(program)) {}

  Module load(std::string_view image);
  const ModuleVariable& variable(Module module, std::string_view name);
  Kernel find_kernel(Module module, std::string_view name);

  const KernelInfo& info(Kernel kernel);
  const KernelAttributes& attributes(Kernel kernel);
  void set_attribute(const SetKernelAttribute& change);

  LaunchRequest prepare(const Launch& launch, std::string_view parameters);

  struct Residents {
    std::uint64_t blocks = 0;    // in one SM
    std::uint64_t clusters = 0;  // in the device
    std::uint64_t largest_cluster = 0;
  };
  Residents occupancy(const Launch& launch);

 private:
  struct LoadedModule {
    PtxModule ptx;
    std::vector<ModuleVariable> variables;
  };
  struct LoadedKernel {
    const LoadedModule* module = nullptr;
    const KernelInfo* info = nullptr;
    std::optional<KernelProgram> program;  // once it is needed, as a module may have kernels that cbar cannot run
    KernelAttributes attributes{};
  };

  const KernelProgram& link(LoadedKernel& kernel);

  Gpu* gpu_;
  std::string program_;
  std::deque<LoadedModule> modules_;
  std::deque<LoadedKernel> kernels_;
};

}  // namespace cbar::cuda
