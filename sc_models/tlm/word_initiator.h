// Reads and writes 64-bit words through a TLM-2.0 initiator socket, by DMI wherever the target offers it.
#pragma once

#include <cstdint>
#include <systemc>
#include <tlm>
#include <vector>

namespace cbar {

class WordInitiator : private tlm::tlm_bw_transport_if<> {
 public:
  explicit WordInitiator(tlm::tlm_initiator_socket<64>& socket) : socket_(socket) { socket.bind(*this); }

  // Returns false if the target refuses.
  bool access(tlm::tlm_command command, std::uint64_t address, std::uint64_t& word, sc_core::sc_time& delay);

 private:
  bool access_directly(tlm::tlm_command command, std::uint64_t address, std::uint64_t& word, sc_core::sc_time& delay);
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;

  tlm::tlm_initiator_socket<64>& socket_;
  std::vector<tlm::tlm_dmi> regions_;
};

}  // namespace cbar
