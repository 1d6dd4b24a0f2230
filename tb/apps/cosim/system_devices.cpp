#include "tb/apps/cosim/system_devices.h"

#include <fmt/core.h>

#include <cstdio>
#include <functional>

#include "sc_models/registers/register_map.h"
#include "sc_models/registers/word_access.h"
#include "tb/apps/cosim/clock.h"

namespace cbar {
namespace {

CosimOutcome outcome_of(std::int32_t status) {
  if (status == 0) return {};
  return {RunStatus::kFault, "firmware_exit", fmt::format("the firmware ended with status {}", status)};
}

}  // namespace

SystemDevices::SystemDevices(const sc_core::sc_module_name& name, CosimEnd& end)
    : sc_module(name), end_(end), file_(SystemMap::kRegisters) {
  socket.register_b_transport(this, &SystemDevices::transport);
  socket.register_transport_dbg(this, &SystemDevices::debug);
  SC_THREAD(run_timer);
}

void SystemDevices::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  synchronize(delay);
  transport_word(payload, SystemMap::kRegisters, std::bind_front(&SystemDevices::read, this),
                 std::bind_front(&SystemDevices::write, this));
  delay += duration_of(1);
}

unsigned SystemDevices::debug(tlm::tlm_generic_payload& payload) {
  return debug_words(payload, SystemMap::kRegisters, std::bind_front(&SystemDevices::read, this));
}

std::optional<std::uint32_t> SystemDevices::read(std::uint32_t offset) {
  file_.set(SystemMap::kTime, current_cycle());
  return file_.read(offset);
}

bool SystemDevices::write(std::uint32_t offset, std::uint32_t value) {
  if (offset == SystemMap::kConsole.offset) std::putchar(static_cast<unsigned char>(value));
  if (offset == SystemMap::kExit.offset) end_.finish(outcome_of(static_cast<std::int32_t>(value)));
  written_.notify(sc_core::SC_ZERO_TIME);
  return file_.write(offset, value);
}

Cycle SystemDevices::alarm() const {
  return file_.get(SystemMap::kTimerEnable) != 0 ? file_.get(SystemMap::kAlarm) : kNever;
}

void SystemDevices::run_timer() {
  for (;;) {
    const bool due = current_cycle() >= alarm();
    timer_interrupt.write(due);
    wait_until(due ? kNever : alarm(), written_);
  }
}

}  // namespace cbar
