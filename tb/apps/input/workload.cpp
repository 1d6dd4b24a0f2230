#include "tb/apps/input/workload.h"

#include <fmt/core.h>

#include <map>

#include "tb/apps/input/arguments.h"
#include "tb/apps/input/kernel_file.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

class WorkloadLoader {
 public:
  WorkloadLoader(const GpuConfig& config, GlobalMemory& memory) : config_(config), memory_(memory) {}

  void add(const BufferSpec& spec) {
    allocated_.push_back(memory_.allocate(spec.name, spec.bytes()));
    LoadedBuffer& buffer = workload_.buffers.emplace_back(LoadedBuffer{spec, allocated_.back().bytes});
    if (spec.initial) fill_buffer(spec, *spec.initial, buffer.bytes);
    if (spec.expected) {
      buffer.expected.resize(spec.bytes());
      fill_buffer(spec, *spec.expected, buffer.expected);
    }
  }

  void add(const LaunchSpec& spec) {
    LaunchRequest request = request_for(spec);
    const std::string name = spec.name.empty() ? request.program.kernel().plain_name : spec.name;
    plan_launch(config_, request);
    LaunchId id{};
    for (std::uint32_t i = 0; i < spec.repeat; ++i) {
      request.name = spec.repeat == 1 ? name : fmt::format("{} #{}", name, i + 1);
      id = static_cast<LaunchId>(workload_.requests.size());
      workload_.requests.push_back(request);
      workload_.deadlines.push_back(spec.deadline);
      request.start += spec.period.value_or(0);
      request.after = id;
    }
    last_repeats_.push_back(id);
  }

  Workload take() { return std::move(workload_); }

 private:
  const KernelProgram& program_for(const LaunchSpec& spec) {
    if (!modules_.contains(spec.file)) modules_.emplace(spec.file, load_kernel_file(spec.file));
    const PtxModule& module = modules_.at(spec.file);
    const KernelInfo& kernel = module.kernel(spec.kernel);
    return programs_.try_emplace(&kernel, module, kernel, memory_).first->second;
  }

  LaunchRequest request_for(const LaunchSpec& spec) {
    const KernelProgram& program = program_for(spec);
    const std::optional<Dim3> block = spec.block ? spec.block : program.kernel().required_block;
    if (!spec.grid || !block) {
      throw InputError(fmt::format("{} needs --grid, the number of blocks, and --block, the threads in each",
                                   program.kernel().describe()));
    }
    return {.program = program,
            .grid = *spec.grid,
            .block = *block,
            .cluster = spec.cluster,
            .group = spec.group,
            .dynamic_shared_bytes = spec.shared_bytes,
            .registers = spec.registers,
            .cooperative = spec.cooperative,
            .parameters = pack_arguments(program.kernel(), spec.arguments, allocated_),
            .device = spec.device,
            .start = spec.start,
            .after = spec.after ? std::optional(last_repeats_[*spec.after]) : std::nullopt,
            .priority = spec.priority,
            .preemption = spec.preemption};
  }

  const GpuConfig& config_;
  GlobalMemory& memory_;
  Workload workload_;
  std::vector<GlobalBuffer> allocated_;
  std::map<std::string, PtxModule> modules_;
  std::map<const KernelInfo*, KernelProgram> programs_;
  std::vector<LaunchId> last_repeats_;
};

}  // namespace

Workload load_workload(const Scenario& scenario, GlobalMemory& memory) {
  WorkloadLoader loader(scenario.config, memory);
  for (const BufferSpec& buffer : scenario.buffers) loader.add(buffer);
  for (const LaunchSpec& launch : scenario.launches) {
    try {
      loader.add(launch);
    } catch (const std::runtime_error& error) {
      if (launch.location.empty()) throw;
      throw InputError(fmt::format("{}: {}", launch.location, error.what()));
    }
  }
  return loader.take();
}

}  // namespace cbar
