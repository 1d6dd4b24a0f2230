// Plain memory as a TLM-2.0 target, with byte enables, streaming, debug transport and DMI.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace cbar {

class TlmMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<TlmMemory> socket{"socket"};

  // It is zero at first, and its pages cost nothing until they are touched.
  TlmMemory(const sc_core::sc_module_name& name, std::uint32_t size);

  std::span<std::uint8_t> bytes() { return {storage_.get(), size_}; }

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug(tlm::tlm_generic_payload& payload);
  bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
  void move_byte(tlm::tlm_generic_payload& payload, unsigned position, std::uint64_t address);

  std::uint32_t size_;
  std::unique_ptr<std::uint8_t, void (*)(void*)> storage_;
};

}  // namespace cbar
