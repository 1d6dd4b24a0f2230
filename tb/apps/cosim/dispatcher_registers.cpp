#include "tb/apps/cosim/dispatcher_registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tb/apps/cosim/command_guard.h"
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
    : gpu_(gpu), modules_(std::move(modules)), memory_(std::move(memory)) {
  gpu.add_observer(watchdog_);
}

std::optional<std::uint32_t> DispatcherRegisters::read(std::uint32_t offset) {
  if (offset >= Map::kJob.offset) show_clusters();
  if (offset >= Map::kHeldBlock.offset && offset < Map::kJob.offset) show_held_block();
  return file_.read(offset);
}

bool DispatcherRegisters::write(std::uint32_t offset, std::uint32_t value) {
  if (offset == Map::kCommand.offset) {
    return command(Map::kCommandJob.extract(value),
                   static_cast<Map::CommandAction>(Map::kCommandAction.extract(value)));
  }
  if (offset == Map::kJobIntrTest.offset) file_.set(Map::kJobIntrState, file_.get(Map::kJobIntrState) | value);
  if (offset == Map::kJobWatchdog.offset) next_look_ = value != 0 ? gpu_.now() : kNever;
  return file_.write(offset, value);
}

std::optional<LaunchId> DispatcherRegisters::releases(std::uint32_t offset, std::uint32_t value) const {
  const bool release =
      offset == Map::kCommand.offset && Map::kCommandAction.extract(value) == index(Map::CommandAction::kRelease);
  return release ? jobs_[Map::kCommandJob.extract(value)].launch : std::nullopt;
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
    if (action == Map::CommandAction::kHold) gpu_.hold(*id);
    if (action == Map::CommandAction::kRelease) gpu_.release(*id);
    if (action == Map::CommandAction::kWatch) {
      watchdog_.restart(gpu_, *id);
      file_.set(Map::kJobStuck[job], 0);
    }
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
  if (next_look_ <= gpu_.now()) watch();
  for (unsigned job = 0; job < kJobs; ++job) {
    const std::optional<LaunchId> id = jobs_[job].launch;
    if (!id) continue;
    const bool held = gpu_.is_held(*id);
    if (held && file_.get(Map::kJobHeld[job]) == 0) file_.set(Map::kJobIntrStateHeld, 1);
    file_.set(Map::kJobHeld[job], held);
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
  file_.set(Map::kJobStuck[job], 0);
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

void DispatcherRegisters::show_held_block() {
  file_.clear(Map::kHeldBlock, Map::kHeldWarps);
  const std::optional<LaunchId> launch = jobs_[file_.get(Map::kHeldSelectJob)].launch;
  std::vector<const ClusterRun*> held = gpu_.clusters();
  std::erase_if(held, [&](const ClusterRun* cluster) { return cluster->launch->id != launch || !cluster->held; });
  const std::uint64_t position = file_.get(Map::kHeldSelectCluster);
  const std::uint64_t rank = file_.get(Map::kHeldSelectRank);
  if (position >= held.size() || rank >= held[position]->blocks.size()) return;
  const BlockRun& block = held[position]->blocks[rank];
  const BlockPlace place = place_of(block);
  file_.set(Map::kHeldBlockValid, 1);
  file_.set(Map::kHeldBlockSm, index(block.sm));
  file_.set(Map::kHeldBlockSlot, index(block.slot));
  file_.set(Map::kHeldPlaceCluster, index(place.cluster));
  file_.set(Map::kHeldPlaceRank, rank);
  file_.set(Map::kHeldPlaceClusterSize, place.cluster_size);
  file_.set(Map::kHeldPlaceGroupSize, place.group_size);
  file_.set(Map::kHeldNumber, held[position]->number * place.cluster_size + rank);
  file_.set(Map::kHeldWarps, place.warps);
}

std::optional<LaunchId> DispatcherRegisters::watched(unsigned job) const {
  return next_look_ != kNever && file_.get(Map::kJobStuck[job]) == 0 ? jobs_[job].launch : std::nullopt;
}

void DispatcherRegisters::watch() {
  constexpr Cycle kLooksInAPeriod = 16;
  const Cycle period = file_.get(Map::kJobWatchdog);
  next_look_ = gpu_.now() + period / kLooksInAPeriod + 1;
  for (unsigned job = 0; job < kJobs; ++job) {
    const std::optional<LaunchId> launch = watched(job);
    const auto bark = launch ? watchdog_.look(gpu_, *launch, period) : std::nullopt;
    if (!bark) continue;
    file_.set(Map::kJobStuck[job], 1);
    file_.set(Map::kJobIntrStateStuck, 1);
    file_.set(Map::kJobBarkSm[job], index(bark->warp->block->sm));
    file_.set(Map::kJobBarkSlot[job], index(bark->warp->block->slot));
    file_.set(Map::kJobBarkWarp[job], bark->warp->number);
    file_.set(Map::kJobBarkMbarrier[job], bark->on_mbarrier);
  }
}

bool DispatcherRegisters::expects_bark() const {
  for (unsigned job = 0; job < kJobs; ++job) {
    const std::optional<LaunchId> launch = watched(job);
    if (launch && watchdog_.expects_bark(gpu_, *launch, file_.get(Map::kJobWatchdog))) return true;
  }
  return false;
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
