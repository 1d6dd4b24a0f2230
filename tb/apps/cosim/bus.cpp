#include "tb/apps/cosim/bus.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/cosim/clock.h"

namespace cbar {

TlmBus::TlmBus(const sc_core::sc_module_name& name) : sc_module(name) {
  initiators.register_b_transport(this, &TlmBus::transport);
  initiators.register_transport_dbg(this, &TlmBus::debug);
  initiators.register_get_direct_mem_ptr(this, &TlmBus::grant);
  targets_.register_invalidate_direct_mem_ptr(this, &TlmBus::invalidate);
}

void TlmBus::map(std::uint32_t base, std::uint32_t size, tlm::tlm_target_socket<>& target, RegisterTable registers) {
  targets_.bind(target);
  regions_.push_back({base, size, registers, static_cast<int>(regions_.size())});
}

// Finds the payload's region, if it has one, and makes its address an offset.
const TlmBus::Region* TlmBus::enter(tlm::tlm_generic_payload& payload) const {
  for (const Region& region : regions_) {
    if (payload.get_address() - region.base >= region.size) continue;
    payload.set_address(payload.get_address() - region.base);
    return &region;
  }
  return nullptr;
}

void TlmBus::transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const Region* region = enter(payload);
  announce(payload, region, delay, false);
  if (region != nullptr) {
    targets_[region->port]->b_transport(payload, delay);
  } else {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  announce(payload, region, delay, true);
}

void TlmBus::announce(const tlm::tlm_generic_payload& payload, const Region* region, const sc_core::sc_time& delay,
                      bool ended) const {
  if (observers.empty()) return;
  const std::uint64_t offset = payload.get_address();
  BusAccess access{.cycle = current_cycle() + cycles_in(delay),
                   .ended = ended,
                   .write = payload.is_write(),
                   .error = ended && payload.is_response_error(),
                   .address = static_cast<std::uint32_t>(region != nullptr ? region->base + offset : offset)};
  std::copy_n(payload.get_data_ptr(), std::min(payload.get_data_length(), kRegisterBytes),
              reinterpret_cast<unsigned char*>(&access.data));
  access.info = region != nullptr ? find_register(region->registers, offset) : nullptr;
  access.name =
      access.info != nullptr ? register_name(region->registers, offset) : fmt::format("{:#010x}", access.address);
  for (CosimObserver* observer : observers) observer->access(access);
}

unsigned TlmBus::debug(int /*initiator*/, tlm::tlm_generic_payload& payload) {
  const Region* region = enter(payload);
  return region != nullptr ? targets_[region->port]->transport_dbg(payload) : 0;
}

bool TlmBus::grant(int /*initiator*/, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  if (const Region* region = enter(payload)) {
    const bool granted = targets_[region->port]->get_direct_mem_ptr(payload, dmi);
    dmi.set_start_address(region->base + dmi.get_start_address());
    dmi.set_end_address(region->base + std::min<std::uint64_t>(dmi.get_end_address(), region->size - 1));
    return granted;
  }
  // The refusal covers the whole gap between two regions.
  dmi.init();
  for (const Region& region : regions_) {
    if (region.base > payload.get_address()) {
      dmi.set_end_address(std::min<std::uint64_t>(dmi.get_end_address(), region.base - 1));
    } else {
      dmi.set_start_address(std::max<std::uint64_t>(dmi.get_start_address(), region.base + region.size));
    }
  }
  return false;
}

void TlmBus::invalidate(int port, sc_dt::uint64 first, sc_dt::uint64 last) {
  const Region& region = regions_[port];
  for (int initiator = 0; initiator < static_cast<int>(initiators.size()); ++initiator) {
    initiators[initiator]->invalidate_direct_mem_ptr(region.base + first,
                                                     region.base + std::min<std::uint64_t>(last, region.size - 1));
  }
}

}  // namespace cbar
