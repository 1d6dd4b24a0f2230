#include "tb/apps/cosim/device.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "sc_models/ports/simulate.h"
#include "sc_models/registers/word_access.h"
#include "tb/apps/cosim/clock.h"
#include "tb/apps/cosim/refusal.h"

namespace cbar {
namespace {

constexpr unsigned kWaitStateLimit = 1000;

// Returns whether there is a reason.
bool refuse(tlm::tlm_generic_payload& payload, std::string_view reason) {
  if (Refusal* refusal = payload.get_extension<Refusal>(); refusal != nullptr) refusal->reason = reason;
  return !reason.empty();
}

}  // namespace

CosimDevice::CosimDevice(const sc_core::sc_module_name& name, CommandGuard& engine, Gpu& gpu,
                         std::vector<PtxModule> modules, CosimEnd& end)
    : sc_module(name),
      engine_(engine),
      gpu_(gpu),
      end_(end),
      dispatcher_(gpu, std::move(modules), std::bind_front(&CosimDevice::memory_from, this)) {
  barrier_socket.register_b_transport(this, &CosimDevice::barrier_transport);
  barrier_socket.register_transport_dbg(this, &CosimDevice::barrier_debug);
  dispatcher_socket.register_b_transport(this, &CosimDevice::dispatcher_transport);
  dispatcher_socket.register_transport_dbg(this, &CosimDevice::dispatcher_debug);
  SC_THREAD(run);
  set_stack_size(kThreadStackBytes);
}

std::optional<std::string> CosimDevice::look_for_hang() {
  const bool watching =
      engine_.peek(BarrierMap::kWatchdogPeriod.offset) != 0U && engine_.peek(BarrierMap::kWatchdogStatus.offset) == 0U;
  for (unsigned sm = 0; watching && sm < engine_.sizes().sms; ++sm) {
    if (engine_.outputs(static_cast<SmId>(sm)).waiting != 0) return std::nullopt;
  }
  if (dispatcher_.expects_bark()) return std::nullopt;
  const std::optional<GpuFault> hang = gpu_.look_for_hang();
  return hang ? std::optional(hang->detail) : std::nullopt;
}

void CosimDevice::run() {
  end_.guard([this] {
    for (;;) {
      ticking_.lock();
      catch_up();
      ticking_.unlock();
      // A transfer may have taken the device ahead of SystemC's time, and its interrupt must not show early.
      if (gpu_.now() > current_cycle()) {
        wait_until(gpu_.now(), accessed_);
        continue;
      }
      interrupt.write(engine_.bus().interrupt || dispatcher_.interrupt());
      Cycle next = gpu_.next_activity();
      if (next > dispatcher_.next_look() && (next != kNever || dispatcher_.expects_bark()))
        next = dispatcher_.next_look();
      wait_until(std::clamp(next, gpu_.now(), kLastCycle) + 1, accessed_);
    }
  });
}

void CosimDevice::catch_up() {
  do {
    gpu_.advance(current_cycle());
    dispatcher_.refresh();
  } while (gpu_.now() < current_cycle());
}

// Does an access at its own time, and annotates the cycles that it took.
template <class Access>
void CosimDevice::serve(sc_core::sc_time& delay, Access access) {
  synchronize(delay);
  end_.guard([&] {
    const std::lock_guard lock(ticking_);
    catch_up();
    access();
    dispatcher_.refresh();
  });
  delay += duration_of(std::max(gpu_.now(), current_cycle() + 1) - current_cycle());
  accessed_.notify(sc_core::SC_ZERO_TIME);
}

void CosimDevice::barrier_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const auto read = [this](std::uint32_t offset) { return transfer({.address = offset}); };
  const auto write = [&](std::uint32_t offset, std::uint32_t value) {
    if (refuse(payload, engine_.refuse_write(gpu_, offset, value))) return false;
    return transfer(ApbRequest::write_word(offset, value)).has_value();
  };
  serve(delay, [&] { transport_word(payload, BarrierMap::kRegisters, read, write); });
}

void CosimDevice::dispatcher_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const auto write = [&](std::uint32_t offset, std::uint32_t value) {
    const std::optional<LaunchId> released = dispatcher_.releases(offset, value);
    return !(released && refuse(payload, engine_.refuse_release(gpu_, *released))) && dispatcher_.write(offset, value);
  };
  serve(delay, [&] {
    transport_word(payload, DispatcherMap::kRegisters, std::bind_front(&DispatcherRegisters::read, &dispatcher_),
                   write);
  });
}

unsigned CosimDevice::barrier_debug(tlm::tlm_generic_payload& payload) {
  return debug_words(payload, BarrierMap::kRegisters, std::bind_front(&Engine::peek, &engine_));
}

unsigned CosimDevice::dispatcher_debug(tlm::tlm_generic_payload& payload) {
  return debug_words(payload, DispatcherMap::kRegisters, std::bind_front(&DispatcherRegisters::read, &dispatcher_));
}

// One APB transfer: the setup cycle, the wait states, and the cycle in which it is ready. Nothing for an error.
std::optional<std::uint32_t> CosimDevice::transfer(ApbRequest request) {
  gpu_.tick(request);
  request.enable = true;
  for (unsigned waited = 0; waited < kWaitStateLimit; ++waited) {
    const BusOutputs answer = engine_.bus();
    gpu_.tick(request);
    if (answer.ready) return answer.error ? std::nullopt : std::optional(answer.data);
  }
  throw CheckFailure("the register block does not answer an APB transfer");
}

std::span<const std::uint8_t> CosimDevice::memory_from(std::uint64_t address) {
  tlm::tlm_generic_payload payload;
  payload.set_read();
  payload.set_address(address);
  tlm::tlm_dmi dmi;
  if (!dma_socket->get_direct_mem_ptr(payload, dmi) || !dmi.is_read_allowed()) return {};
  return {dmi.get_dmi_ptr() + (address - dmi.get_start_address()), dmi.get_end_address() - address + 1};
}

}  // namespace cbar
