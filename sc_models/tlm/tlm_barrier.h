// The barrier hardware of a device as a loosely timed TLM-2.0 module, for virtual platforms. docs/tlm.md has its
// address map and says how a waiter is woken.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "sc_models/reference/device_rules.h"
#include "sc_models/tlm/tlm_engine.h"
#include "sc_models/tlm/tlm_windows.h"
#include "sc_models/tlm/word_initiator.h"

namespace cbar {

class TlmBarrier : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<TlmBarrier> bus{"bus"};
  tlm::tlm_initiator_socket<64> memory{"memory"};  // To the shared memories, for mbarrier words.
  sc_core::sc_out<bool> interrupt{"interrupt"};

  // The barrier registers exist if the SMs fill exactly one interconnect. Throws std::invalid_argument for sizes that
  // the hardware cannot have.
  TlmBarrier(const sc_core::sc_module_name& name, const HardwareSizes& sizes, const sc_core::sc_time& period);

  // Notified when lanes of the warp are woken, and when its block starts.
  const sc_core::sc_event& woken(SmId sm, WarpId warp) const { return sms_.at(index(sm)).woken.at(index(warp)); }
  // Notified for each event of the slot, and for each fault or warning found in it.
  const sc_core::sc_event& changed(SmId sm, SlotId slot) const { return sms_.at(index(sm)).changed.at(index(slot)); }

 private:
  SC_HAS_PROCESS(TlmBarrier);

  struct SmWindows {
    std::array<WarpWindow, kMaxWarps> warps{};
    std::array<SlotWindow, kMaxSlots> slots{};
    std::array<std::uint64_t, kMaxSlots> shared{};
    std::array<sc_core::sc_event, kMaxWarps> woken;
    std::array<sc_core::sc_event, kMaxSlots> changed;
  };

  // The part of one window that an access touches.
  struct WindowAccess {
    SmId sm{};
    bool of_warp = false;
    unsigned number = 0;
    std::uint64_t offset = 0;
  };

  struct ReadAnswer {
    SmId sm{};
    Cycle due = 0;
    std::uint64_t word = 0;
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  void on_timer();
  void drive_interrupt();

  std::optional<std::uint32_t> transfer(const ApbRequest& request);
  std::optional<WindowAccess> decode(std::uint64_t address) const;
  std::span<unsigned char> window_bytes(const WindowAccess& access);
  tlm::tlm_response_status access_window(tlm::tlm_generic_payload& payload);
  tlm::tlm_response_status submit(const WindowAccess& access);

  void advance_to(Cycle cycle);
  void settle();
  void tick();
  void access_memory(SmId sm, const WordRequest& request);
  void publish(SmId sm, const SmOutputs& outputs);
  void set_timer();
  sc_core::sc_time time_until(Cycle cycle) const;

  std::unique_ptr<RulesEngine> engine_;
  sc_core::sc_time period_;
  WordInitiator words_{memory};
  std::vector<SmWindows> sms_;
  CycleInputs inputs_;
  std::optional<ReadAnswer> answer_;  // A transaction makes one read at most.
  bool interrupt_level_ = false;
  sc_core::sc_event interrupt_changed_;
  sc_core::sc_event timer_;
  sc_core::sc_mutex in_use_;  // A memory target may wait in the middle of a transaction.
};

}  // namespace cbar
