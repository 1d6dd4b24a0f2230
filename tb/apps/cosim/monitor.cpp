#include "tb/apps/cosim/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tb/apps/cosim/clock.h"

namespace cbar {
namespace {

constexpr unsigned kMostTrapMarkers = 20;  // Firmware may take any number of exceptions on purpose.
constexpr Cycle kLeadCycles = 80;          // Enough for the accesses that set up a launch.
constexpr Cycle kWidestView = 100;         // In which the names of registers can still be read.

}  // namespace

CosimMonitor::CosimMonitor(const sc_core::sc_module_name& name, CosimPlatform& platform, const FirmwareImage& firmware,
                           const Engine& engine, Waves& waves)
    : sc_module(name), platform_(platform), firmware_(firmware), engine_(engine), waves_(waves) {
  platform.add_observer(*this);
  signals_ = {.pc = waves.add_signal("processor", "pc", WaveFormat::kHex, 32),
              .function = waves.add_signal("processor", "function", WaveFormat::kText),
              .trap = waves.add_signal("processor", "trap", WaveFormat::kText),
              .valid = waves.add_signal("bus", "valid", WaveFormat::kDecimal),
              .write = waves.add_signal("bus", "write", WaveFormat::kDecimal),
              .address = waves.add_signal("bus", "address", WaveFormat::kHex, 32),
              .name = waves.add_signal("bus", "register", WaveFormat::kText),
              .data = waves.add_signal("bus", "data", WaveFormat::kHex, 32),
              .error = waves.add_signal("bus", "error", WaveFormat::kDecimal),
              .timer = waves.add_signal("interrupts", "timer", WaveFormat::kDecimal),
              .software = waves.add_signal("interrupts", "software", WaveFormat::kDecimal),
              .device = waves.add_signal("interrupts", "device", WaveFormat::kDecimal)};
  SC_METHOD(see_interrupts);
  sensitive << platform.timer_interrupt << platform.software_interrupt << platform.device_interrupt;
}

void CosimMonitor::instruction(Cycle now, std::uint32_t pc) {
  show(signals_.pc, now, pc);
  if (pc != exception_pc_) retried_.reset();
  const FirmwareSymbol* function = firmware_.symbol_at(pc);
  if (std::exchange(function_, function) == function) return;
  show(signals_.function, now, function != nullptr ? function->name : "");
}

void CosimMonitor::trap(Cycle now, std::uint32_t pc, const Trap& trap) {
  show(signals_.trap, now, describe(trap.cause));
  if (is_interrupt(trap.cause) || exception_) return;
  exception_ = retried_.value_or(now);
  exception_pc_ = pc;
  if (!retried_ && ++exceptions_ <= kMostTrapMarkers) waves_.add_marker(now, "trap");
}

void CosimMonitor::trap_return(Cycle now) {
  show(signals_.trap, now, "");
  retried_ = std::exchange(exception_, std::nullopt);
}

void CosimMonitor::job(Cycle now, const JobRecord& job) {
  if (!jobs_.contains(job.job))
    jobs_[job.job] = waves_.add_signal("jobs", fmt::format("job{}", job.job), WaveFormat::kText);
  show(jobs_[job.job], now, fmt::format("{}: {}", job.state, job.kernel));
  if (first_job_changes_.empty()) waves_.add_marker(now, "first launch");
  if (first_job_changes_.empty() || now - first_job_changes_.front() < kWidestView) first_job_changes_.push_back(now);
}

// An access lasts through the cycle in which it ends.
void CosimMonitor::access(const BusAccess& access) {
  const Cycle now = std::max(access.cycle, engine_.now());
  show(signals_.data, now, access.data);
  if (access.ended) {
    show(signals_.error, now, access.error);
    show(signals_.error, now + 1, 0);
    show(signals_.valid, now + 1, 0);
    return;
  }
  show(signals_.valid, now, 1);
  show(signals_.write, now, access.write);
  show(signals_.address, now, access.address);
  show(signals_.name, now, access.name);
  if (!first_access_) first_access_ = now;
}

void CosimMonitor::finish(const CosimResult& result) {
  const auto open_on = [&](Cycle event, Cycle last) { waves_.open_on(event - std::min(event, kLeadCycles), last); };
  if (result.outcome.status != RunStatus::kSuccess) {
    waves_.mark(result.cycles, result.outcome.kind, result.outcome.message);
    if (exception_ && exceptions_ > kMostTrapMarkers) waves_.add_marker(*exception_, "trap");
    const Cycle cause = exception_.value_or(result.cycles);
    if (result.outcome.status == RunStatus::kFault) open_on(cause, cause + kLeadCycles / 5);
  } else if (!first_job_changes_.empty()) {
    open_on(first_job_changes_.front(), first_job_changes_.back() + kLeadCycles / 5);
  } else if (first_access_) {
    open_on(*first_access_, *first_access_ + kWidestView);
  }
}

void CosimMonitor::see_interrupts() {
  show(signals_.timer, current_cycle(), platform_.timer_interrupt.read());
  show(signals_.software, current_cycle(), platform_.software_interrupt.read());
  show(signals_.device, current_cycle(), platform_.device_interrupt.read());
}

void CosimMonitor::show(WaveSignal signal, Cycle cycle, std::uint64_t value) const {
  waves_.set(signal, std::max(cycle, engine_.now()), value);
}

void CosimMonitor::show(WaveSignal signal, Cycle cycle, std::string_view text) const {
  waves_.set_text(signal, std::max(cycle, engine_.now()), text);
}

}  // namespace cbar
