// A TLM-2.0 bus that routes by address. Each target sees offsets from its base.
#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <cstdint>
#include <vector>

#include "tb/apps/cosim/observer.h"

namespace cbar {

class TlmBus : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<TlmBus> initiators{"initiators"};
  CosimObservers observers;

  explicit TlmBus(const sc_core::sc_module_name& name);

  void map(std::uint32_t base, std::uint32_t size, tlm::tlm_target_socket<>& target, RegisterTable registers = {});

 private:
  struct Region {
    std::uint64_t base;
    std::uint64_t size;
    RegisterTable registers;
    int port;
  };

  void transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug(int initiator, tlm::tlm_generic_payload& payload);
  bool grant(int initiator, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
  void invalidate(int port, sc_dt::uint64 first, sc_dt::uint64 last);
  const Region* enter(tlm::tlm_generic_payload& payload) const;
  void announce(const tlm::tlm_generic_payload& payload, const Region* region, const sc_core::sc_time& delay,
                bool ended) const;

  tlm_utils::multi_passthrough_initiator_socket<TlmBus> targets_{"targets"};
  std::vector<Region> regions_;
};

}  // namespace cbar
