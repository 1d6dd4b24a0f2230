#include "tb/apps/cosim/dispatcher_registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using JobState = DispatcherMap::JobState;

constexpr std::size_t kNameLimit = 1 << 16;

// In the order of LaunchState. A job runs until a preemption or a kill has taken effect.
constexpr std::array kJobStates = {JobState::kQueued,  JobState::kRunning, JobState::kRunning, JobState::kPreempted,
                                   JobState::kFaulted, JobState::kRunning, JobState::kKilled,  JobState::kDone};

}  // namespace

DispatcherRegisters::DispatcherRegisters(Gpu& gpu, std::vector<PtxModule> modules, MemoryReader memory)
    : gpu_(gpu), modules_(std::move(modules)), memory_(std::move(memory)) {}

std::optional<std::uint32_t> DispatcherRegisters::read(std::uint32_t offset) {
  if (offset >= Map::kJob.offset) show_clusters();
  return file_.read(offset);
}

bool DispatcherRegisters::write(std::uint32_t offset, std::uint32_t value) {
  if (offset == Map::kCommand.offset) {
    return command(Map::kCommandJob.extract(value),
                   static_cast<Map::CommandAction>(Map::kCommandAction.extract(value)));
  }
  if (offset == Map::kJobIntrTest.offset) file_.set(Map::kJobIntrState, file_.get(Map::kJobIntrState) | value);
  return file_.write(offset, value);
}

bool DispatcherRegisters::interrupt() const {
  return (file_.get(Map::kJobIntrState) & file_.get(Map::kJobIntrEnable)) != 0;
}

bool DispatcherRegisters::command(unsigned job, Map::CommandAction action) {
  const std::optional<LaunchId> id = jobs_[job].launch;
  if (action == Map::CommandAction::kLaunch) {
    if (id) return false;
    launch(job);
  } else if (id) {
    if (action == Map::CommandAction::kPreempt) gpu_.preempt(*id);
    if (action == Map::CommandAction::kResume) gpu_.resume(*id);
    if (action == Map::CommandAction::kKill) gpu_.kill(*id);
  }
  refresh();
  return true;
}

void DispatcherRegisters::launch(unsigned job) {
  jobs_[job] = {.record = records_.size(), .start = gpu_.now()};
  JobRecord& record = records_.emplace_back(JobRecord{.job = job});
  file_.set(Map::kJob[job], 0);
  file_.set(Map::kJobCycles[job], 0);
  try {
    const std::string name = kernel_name();
    record.kernel = printable(name);
    record.launch = jobs_[job].launch = gpu_.submit(request(name));
  } catch (const std::runtime_error& error) {
    record.refusal = error.what();
    set_state(job, JobState::kRefused);
  }
}

void DispatcherRegisters::refresh() {
  for (unsigned job = 0; job < kJobs; ++job) {
    const std::optional<LaunchId> id = jobs_[job].launch;
    if (!id) continue;
    const JobState state = kJobStates.at(index(gpu_.launch(*id).state));
    if (index(state) == file_.get(Map::kJobState[job])) continue;
    const auto faults = gpu_.faults();
    const auto first = std::find_if(faults.begin(), faults.end(), [&](const GpuFault& in) { return in.launch == *id; });
    if (first != faults.end()) file_.set(Map::kJobFault[job], index(first->kind));
    set_state(job, state);
  }
}

void DispatcherRegisters::set_state(unsigned job, JobState state) {
  file_.set(Map::kJobState[job], index(state));
  records_[jobs_[job].record].state = Map::kJobStateNames[index(state)];
  for (CosimObserver* observer : observers) observer->job(gpu_.now(), records_[jobs_[job].record]);
  if (state == JobState::kPreempted) file_.set(Map::kJobIntrStatePreempted, 1);
  if (state == JobState::kFaulted) file_.set(Map::kJobIntrStateFaulted, 1);
  if (state < JobState::kDone) return;
  file_.set(Map::kJobIntrStateEnded, 1);
  file_.set(Map::kJobCycles[job], saturate(gpu_.now() - jobs_[job].start, Map::kJobCycles.width));
  jobs_[job].launch.reset();
}

void DispatcherRegisters::show_clusters() {
  const std::vector<const ClusterRun*> clusters = gpu_.clusters();
  for (unsigned job = 0; job < kJobs; ++job) {
    const auto first = std::find_if(clusters.begin(), clusters.end(), [&](const ClusterRun* cluster) {
      return cluster->launch->id == jobs_[job].launch && cluster->resident() &&
             cluster->state != ClusterState::kStarting;
    });
    file_.set(Map::kJobResident[job], first != clusters.end());
    file_.set(Map::kJobCluster[job], first != clusters.end() ? index((*first)->id) : 0);
  }
}

LaunchRequest DispatcherRegisters::request(const std::string& kernel) {
  LaunchRequest request{.program = program(kernel), .grid = shape(Map::kLaunchGrid), .block = shape(Map::kLaunchBlock)};
  if (file_.get(Map::kLaunchCluster) != 0) request.cluster = shape(Map::kLaunchCluster);
  request.group = std::max<std::uint32_t>(file_.get(Map::kLaunchOptionsGroup), 1);
  request.dynamic_shared_bytes = file_.get(Map::kLaunchShared);
  request.cooperative = file_.get(Map::kLaunchOptionsCooperative) != 0;
  request.priority = static_cast<int>(file_.get(Map::kLaunchOptionsPriority));
  request.parameters = parameters(request.program.kernel());
  return request;
}

// The first file that has the kernel supplies it.
const KernelProgram& DispatcherRegisters::program(const std::string& kernel) {
  if (const auto known = programs_.find(kernel); known != programs_.end()) return known->second;
  if (modules_.empty()) throw LaunchError("no kernels are loaded; name their file with --ptx");
  std::string reasons;
  for (const PtxModule& module : modules_) {
    try {
      return programs_.try_emplace(kernel, module, module.kernel(kernel), gpu_.memory()).first->second;
    } catch (const PtxError& error) {
      reasons += fmt::format("{}{}", reasons.empty() ? "" : "\n", error.what());
    }
  }
  throw LaunchError(reasons);
}

std::string DispatcherRegisters::kernel_name() const {
  const std::uint64_t address = file_.get(Map::kLaunchName);
  const auto bytes = fetch(address, std::clamp<std::size_t>(memory_(address).size(), 1, kNameLimit), "LAUNCH_NAME");
  const auto end = std::find(bytes.begin(), bytes.end(), 0);
  if (end == bytes.end()) throw LaunchError("the text at LAUNCH_NAME does not end with a zero byte");
  return {bytes.begin(), end};
}

std::vector<std::uint8_t> DispatcherRegisters::parameters(const KernelInfo& kernel) const {
  const std::uint64_t count = file_.get(Map::kLaunchArgumentCount);
  if (count != kernel.parameters.size()) {
    throw LaunchError(fmt::format("LAUNCH_ARGUMENT_COUNT is {2}, but must be {1} for {0}", kernel.describe(),
                                  kernel.parameters.size(), count));
  }
  std::vector<std::uint8_t> packed(kernel.parameter_bytes);
  std::uint64_t address = file_.get(Map::kLaunchArguments);
  for (const KernelParameter& parameter : kernel.parameters) {
    std::uint64_t value = 0;
    auto bytes = fetch(address, sizeof value, "LAUNCH_ARGUMENTS");
    std::memcpy(&value, bytes.data(), sizeof value);
    if (parameter.is_array || parameter.bytes > sizeof value) bytes = fetch(value, parameter.bytes, "a structure");
    std::copy_n(bytes.begin(), parameter.bytes, packed.begin() + parameter.offset);
    address += sizeof value;
  }
  return packed;
}

std::span<const std::uint8_t> DispatcherRegisters::fetch(std::uint64_t address, std::size_t bytes,
                                                         std::string_view what) const {
  const auto memory = memory_(address);
  if (memory.size() < bytes) throw LaunchError(fmt::format("{} is at {:#010x}, which is not in memory", what, address));
  return memory.first(bytes);
}

Dim3 DispatcherRegisters::shape(RegisterField array) const {
  const auto extent = [&](unsigned axis) { return static_cast<std::uint32_t>(file_.get(array[axis])); };
  return {extent(0), std::max(extent(1), 1U), std::max(extent(2), 1U)};
}

}  // namespace cbar
