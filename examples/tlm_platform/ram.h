// Plain memory behind a TLM-2.0 socket. It offers DMI.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <systemc>
#include <tlm>
#include <vector>

class Ram : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Ram, 64> socket{"socket"};

  Ram(const sc_core::sc_module_name& name, std::size_t bytes) : sc_module(name), bytes_(bytes) {
    socket.register_b_transport(this, &Ram::b_transport);
    socket.register_get_direct_mem_ptr(this, &Ram::get_direct_mem_ptr);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const unsigned length = payload.get_data_length();
    if (payload.get_address() >= bytes_.size() || length > bytes_.size() - payload.get_address()) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    unsigned char* place = &bytes_[payload.get_address()];
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), place, length);
    if (payload.is_write()) std::memcpy(place, payload.get_data_ptr(), length);
    delay += latency_;
    payload.set_dmi_allowed(true);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(bytes_.data());
    region.set_start_address(0);
    region.set_end_address(bytes_.size() - 1);
    region.allow_read_write();
    region.set_read_latency(latency_);
    region.set_write_latency(latency_);
    return true;
  }

  std::vector<unsigned char> bytes_;
  sc_core::sc_time latency_{4, sc_core::SC_NS};
};
