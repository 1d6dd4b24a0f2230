#include "sc_models/tlm/word_initiator.h"

#include <algorithm>
#include <cstring>

namespace cbar {
namespace {

constexpr unsigned kWordBytes = sizeof(std::uint64_t);

bool covers(const tlm::tlm_dmi& region, tlm::tlm_command command, std::uint64_t address) {
  const bool allowed = command == tlm::TLM_READ_COMMAND ? region.is_read_allowed() : region.is_write_allowed();
  return allowed && address >= region.get_start_address() && address + kWordBytes - 1 <= region.get_end_address();
}

}  // namespace

bool WordInitiator::access(tlm::tlm_command command, std::uint64_t address, std::uint64_t& word,
                           sc_core::sc_time& delay) {
  if (access_directly(command, address, word, delay)) return true;
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
  payload.set_data_length(kWordBytes);
  payload.set_streaming_width(kWordBytes);
  socket_->b_transport(payload, delay);
  if (!payload.is_response_ok()) return false;
  if (payload.is_dmi_allowed()) {
    payload.set_address(address);  // A router on the way may have changed it.
    tlm::tlm_dmi region;
    if (socket_->get_direct_mem_ptr(payload, region) && covers(region, command, address)) regions_.push_back(region);
  }
  return true;
}

bool WordInitiator::access_directly(tlm::tlm_command command, std::uint64_t address, std::uint64_t& word,
                                    sc_core::sc_time& delay) {
  const auto region = std::find_if(regions_.begin(), regions_.end(),
                                   [&](const tlm::tlm_dmi& candidate) { return covers(candidate, command, address); });
  if (region == regions_.end()) return false;
  unsigned char* bytes = region->get_dmi_ptr() + (address - region->get_start_address());
  if (command == tlm::TLM_READ_COMMAND) {
    std::memcpy(&word, bytes, kWordBytes);
    delay += region->get_read_latency();
  } else {
    std::memcpy(bytes, &word, kWordBytes);
    delay += region->get_write_latency();
  }
  return true;
}

void WordInitiator::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  std::erase_if(regions_, [&](const tlm::tlm_dmi& region) {
    return region.get_start_address() <= last && region.get_end_address() >= first;
  });
}

tlm::tlm_sync_enum WordInitiator::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                                  sc_core::sc_time& /*delay*/) {
  SC_REPORT_ERROR("/cbar/memory", "a non-blocking response came to a socket that makes only blocking calls");
  return tlm::TLM_COMPLETED;
}

}  // namespace cbar
