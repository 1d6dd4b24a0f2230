#include "tb/apps/cosim/system_devices.h"

#include <algorithm>
#include <cstdio>
#include <functional>

#include "sc_models/registers/register_map.h"
#include "sc_models/registers/word_access.h"
#include "tb/apps/cosim/clock.h"

namespace cbar {
namespace {

// The console is one byte wide, so a store of any size prints.
bool is_narrow_console_store(const tlm::tlm_generic_payload& payload) {
  const unsigned bytes = payload.get_data_length();
  return payload.is_write() && payload.get_address() == SystemMap::kConsole.offset && (bytes == 1 || bytes == 2) &&
         all_bytes_enabled(payload);
}

}  // namespace

SystemDevices::SystemDevices(const sc_core::sc_module_name& name, CosimEnd& end)
    : sc_module(name), end_(end), file_(SystemMap::kRegisters), clint_(ClintMap::kRegisters) {
  socket.register_b_transport(this, &SystemDevices::transport);
  socket.register_transport_dbg(this, &SystemDevices::debug);
  clint_socket.register_b_transport(this, &SystemDevices::clint_transport);
  clint_socket.register_transport_dbg(this, &SystemDevices::clint_debug);
  SC_THREAD(drive_interrupts);
}

void SystemDevices::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  synchronize(delay);
  if (is_narrow_console_store(payload)) {
    write(SystemMap::kConsole.offset, *payload.get_data_ptr());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  } else {
    transport_word(payload, SystemMap::kRegisters, std::bind_front(&SystemDevices::read, this),
                   std::bind_front(&SystemDevices::write, this));
  }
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
  if (offset == SystemMap::kExit.offset) end_.exit(static_cast<std::int32_t>(value));
  written_.notify(sc_core::SC_ZERO_TIME);
  return file_.write(offset, value);
}

void SystemDevices::clint_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  synchronize(delay);
  transport_word(payload, ClintMap::kRegisters, std::bind_front(&SystemDevices::clint_read, this),
                 std::bind_front(&SystemDevices::clint_write, this));
  delay += duration_of(1);
}

unsigned SystemDevices::clint_debug(tlm::tlm_generic_payload& payload) {
  return debug_words(payload, ClintMap::kRegisters, std::bind_front(&SystemDevices::clint_read, this));
}

std::optional<std::uint32_t> SystemDevices::clint_read(std::uint32_t offset) {
  clint_.set(ClintMap::kMtime, real_time(current_cycle()));
  return clint_.read(offset);
}

bool SystemDevices::clint_write(std::uint32_t offset, std::uint32_t value) {
  const bool written = clint_read(offset) && clint_.write(offset, value);
  time_offset_ = clint_.get(ClintMap::kMtime) - current_cycle();
  written_.notify(sc_core::SC_ZERO_TIME);
  return written;
}

Cycle SystemDevices::alarm() const {
  const Cycle now = current_cycle();
  const std::uint64_t compare = clint_.get(ClintMap::kMtimecmp);
  const Cycle match = compare > real_time(now) ? now + std::min(compare - real_time(now), kNever - now) : 0;
  return std::min(match, file_.get(SystemMap::kTimerEnable) != 0 ? file_.get(SystemMap::kAlarm) : kNever);
}

void SystemDevices::drive_interrupts() {
  for (;;) {
    const bool due = current_cycle() >= alarm();
    timer_interrupt.write(due);
    software_interrupt.write(clint_.get(ClintMap::kMsip) != 0);
    wait_until(due ? kNever : alarm(), written_);
  }
}

}  // namespace cbar
