#include "tb/apps/cosim/platform.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tb/apps/cosim/clock.h"
#include "tb/apps/support/interrupt.h"

namespace cbar {
namespace {

// As in the kit's cbar.ld.
constexpr std::uint32_t kRamBase = 0x8000'0000;
constexpr std::uint32_t kRamBytes = 16 << 20;
constexpr std::uint32_t kDeviceMemoryBase = 0x9000'0000;
constexpr std::uint32_t kDeviceMemoryBytes = 256 << 20;

constexpr Cycle kSliceCycles = 10'000;  // Between two looks for Ctrl-C.

}  // namespace

CosimPlatform::CosimPlatform(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CommandGuard& engine,
                             Gpu& gpu, std::vector<PtxModule> kernels)
    : sc_module(name),
      processor("processor", firmware, end),
      gpu_(gpu),
      ram_("ram", kRamBytes),
      device_memory_("device_memory", kDeviceMemoryBytes),
      device_("device", engine, gpu, std::move(kernels), end) {
  processor.socket.bind(bus_.initiators);
  device_.dma_socket.bind(bus_.initiators);
  bus_.map(kRamBase, kRamBytes, ram_.socket);
  bus_.map(kDeviceMemoryBase, kDeviceMemoryBytes, device_memory_.socket);
  bus_.map(SystemMap::kBase, kRegisterBlockBytes, system_.socket, SystemMap::kRegisters);
  bus_.map(ClintMap::kBase, ClintMap::kBytes, system_.clint_socket, ClintMap::kRegisters);
  bus_.map(BarrierMap::kBase, kRegisterBlockBytes, device_.barrier_socket, BarrierMap::kRegisters);
  bus_.map(DispatcherMap::kBase, kRegisterBlockBytes, device_.dispatcher_socket, DispatcherMap::kRegisters);
  gpu.memory().map("device_memory", kDeviceMemoryBase, device_memory_.bytes());

  system_.timer_interrupt(timer_interrupt);
  processor.timer_interrupt(timer_interrupt);
  system_.software_interrupt(software_interrupt);
  processor.software_interrupt(software_interrupt);
  processor.real_time = std::bind_front(&SystemDevices::real_time, &system_);
  device_.interrupt(device_interrupt);
  processor.external_interrupt(device_interrupt);
}

void CosimPlatform::add_observer(CosimObserver& observer) {
  for (CosimObservers* list : {&processor.observers, &bus_.observers, &device_.dispatcher().observers}) {
    list->push_back(&observer);
  }
}

CosimResult CosimPlatform::run(Cycle limit) {
  CosimResult result;
  try {
    result.outcome = simulate(std::min(limit, kLastCycle));
  } catch (const CheckFailure& failure) {
    result.outcome = {RunStatus::kMismatch, "mismatch", failure.what()};
  }
  const bool cut_short = result.outcome.status > RunStatus::kFault;
  result.cycles = cut_short ? current_cycle() : std::max(processor.cycles(), gpu_.now());
  result.instructions = processor.instructions();
  result.pc = processor.pc();
  result.jobs = jobs();
  return result;
}

CosimOutcome CosimPlatform::simulate(Cycle limit) {
  const InterruptWatch watch;
  Cycle next = 0;
  while (current_cycle() < limit) {
    sc_core::sc_start(duration_of(std::min(next + kSliceCycles, limit) - current_cycle()));
    if (const auto& outcome = end.outcome()) return *outcome;
    if (watch.interrupted()) return {RunStatus::kInterrupted, "interrupted", "the run was interrupted"};
    processor.poll_debugger();
    if (const std::optional<std::string> cause = endless_sleep()) {
      return {RunStatus::kFault, "firmware_asleep", "the firmware sleeps, and nothing is left to wake it: " + *cause};
    }
    next = current_cycle() + cycles_in(sc_core::sc_time_to_pending_activity());
  }
  return {RunStatus::kCycleLimit, "cycle_limit", fmt::format("the limit of {} cycles was reached", limit)};
}

std::optional<std::string> CosimPlatform::endless_sleep() {
  if (!sc_core::sc_pending_activity()) return "the device is at rest, and no alarm is to come";
  const bool alarm_to_come = system_.alarm() >= current_cycle() && system_.alarm() <= kLastCycle;
  if (!processor.asleep() || alarm_to_come || device_interrupt.read()) return std::nullopt;
  return device_.look_for_hang();
}

}  // namespace cbar
