#include "tb/apps/cosim/memory.h"

#include <algorithm>
#include <new>

#include "tb/apps/cosim/clock.h"

namespace cbar {

TlmMemory::TlmMemory(const sc_core::sc_module_name& name, std::uint32_t size)
    : sc_module(name), size_(size), storage_(static_cast<std::uint8_t*>(std::calloc(size, 1)), std::free) {
  if (!storage_) throw std::bad_alloc();
  socket.register_b_transport(this, &TlmMemory::transport);
  socket.register_transport_dbg(this, &TlmMemory::debug);
  socket.register_get_direct_mem_ptr(this, &TlmMemory::grant);
}

void TlmMemory::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const unsigned width = std::min(payload.get_streaming_width(), payload.get_data_length());
  const unsigned char* enables = payload.get_byte_enable_ptr();
  const unsigned pattern = payload.get_byte_enable_length();
  if (width == 0) return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  if (address >= size_ || width > size_ - address) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (enables != nullptr && pattern == 0) return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);

  for (unsigned position = 0; position < payload.get_data_length(); ++position) {
    if (enables != nullptr && enables[position % pattern] != TLM_BYTE_ENABLED) continue;
    move_byte(payload, position, address + position % width);
  }
  delay += duration_of(1);
  payload.set_dmi_allowed(true);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned TlmMemory::debug(tlm::tlm_generic_payload& payload) {
  const std::uint64_t address = payload.get_address();
  if (address >= size_) return 0;
  const unsigned count = std::min<std::uint64_t>(payload.get_data_length(), size_ - address);
  for (unsigned position = 0; position < count; ++position) move_byte(payload, position, address + position);
  return count;
}

bool TlmMemory::grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  if (payload.get_address() >= size_) {
    dmi.set_start_address(size_);
    return false;
  }
  dmi.set_dmi_ptr(storage_.get());
  dmi.set_start_address(0);
  dmi.set_end_address(size_ - 1);
  dmi.allow_read_write();
  return true;
}

void TlmMemory::move_byte(tlm::tlm_generic_payload& payload, unsigned position, std::uint64_t address) {
  if (payload.is_read()) payload.get_data_ptr()[position] = bytes()[address];
  if (payload.is_write()) bytes()[address] = payload.get_data_ptr()[position];
}

}  // namespace cbar
