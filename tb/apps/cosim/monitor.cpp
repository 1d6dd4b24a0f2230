#include "tb/apps/cosim/monitor.h"

#include <algorithm>
#include <utility>

#include "tb/apps/cosim/clock.h"

namespace cbar {

CosimMonitor::CosimMonitor(const sc_core::sc_module_name& name, CosimPlatform& platform, const FirmwareImage& firmware,
                           const Engine& engine, Waves& waves)
    : sc_module(name), platform_(platform), firmware_(firmware), engine_(engine), waves_(waves) {
  platform.add_observer(*this);
  signals_ = {.pc = waves.add_signal("processor", "pc", WaveFormat::kHex, 32),
              .function = waves.add_signal("processor", "function", WaveFormat::kText),
              .valid = waves.add_signal("bus", "valid", WaveFormat::kDecimal),
              .write = waves.add_signal("bus", "write", WaveFormat::kDecimal),
              .address = waves.add_signal("bus", "address", WaveFormat::kHex, 32),
              .name = waves.add_signal("bus", "register", WaveFormat::kText),
              .data = waves.add_signal("bus", "data", WaveFormat::kHex, 32),
              .error = waves.add_signal("bus", "error", WaveFormat::kDecimal),
              .timer = waves.add_signal("interrupts", "timer", WaveFormat::kDecimal),
              .device = waves.add_signal("interrupts", "device", WaveFormat::kDecimal)};
  SC_METHOD(see_interrupts);
  sensitive << platform.timer_interrupt << platform.device_interrupt;
}

void CosimMonitor::instruction(Cycle now, std::uint32_t pc) {
  show(signals_.pc, now, pc);
  const FirmwareSymbol* function = firmware_.symbol_at(pc);
  if (std::exchange(function_, function) == function) return;
  show(signals_.function, now, function != nullptr ? function->name : "");
}

void CosimMonitor::access(const BusAccess& access) {
  show(signals_.valid, access.cycle, !access.ended);
  show(signals_.error, access.cycle, access.error);
  show(signals_.data, access.cycle, access.data);
  if (!access.ended) {
    show(signals_.write, access.cycle, access.write);
    show(signals_.address, access.cycle, access.address);
    show(signals_.name, access.cycle, access.name);
  }
}

void CosimMonitor::see_interrupts() {
  show(signals_.timer, current_cycle(), platform_.timer_interrupt.read());
  show(signals_.device, current_cycle(), platform_.device_interrupt.read());
}

void CosimMonitor::show(WaveSignal signal, Cycle cycle, std::uint64_t value) const {
  waves_.set(signal, std::max(cycle, engine_.now()), value);
}

void CosimMonitor::show(WaveSignal signal, Cycle cycle, std::string_view text) const {
  waves_.set_text(signal, std::max(cycle, engine_.now()), text);
}

}  // namespace cbar
