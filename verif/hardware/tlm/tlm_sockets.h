// A fixture with TlmBarrier between an initiator, a protocol checker and a memory.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstddef>
#include <cstring>

#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/ports/simulate.h"
#include "sc_models/registers/register_map.h"
#include "sc_models/tlm/tlm_barrier.h"
#include "verif/hardware/tlm/protocol_checker.h"

namespace cbar {

using sc_core::sc_time;

inline constexpr SmId kSm{1};
inline constexpr SlotId kSlot{3};
inline constexpr WarpId kFirst{4};
inline constexpr WarpId kSecond{5};
inline constexpr LaneMask kLanes = 0xffffffff;
inline constexpr std::uint64_t kShared = 0x100;
inline constexpr BlockPlace kPlace{.cluster_size = 1, .group_size = 1, .warps = 0x30};

inline sc_time cycles(double count) { return {2 * count, sc_core::SC_NS}; }
inline double cycle_now() { return sc_core::sc_time_stamp() / cycles(1); }

// The module between an initiator and a memory whose manners a test can change.
class Harness : public sc_core::sc_module {
 public:
  Harness(const sc_core::sc_module_name& name, std::unique_ptr<Engine> engine)
      : sc_module(name),
        barrier(engine ? TlmBarrier("barrier", std::move(engine), cycles(1))
                       : TlmBarrier("barrier", {.sms = 2, .links = 2, .warps = 48}, cycles(1))) {
    initiator.bind(checker.target);
    checker.initiator.bind(barrier.bus);
    barrier.rst_n.bind(rst_n);
    initiator.register_nb_transport_bw(this, &Harness::nb_transport_bw);
    barrier.memory.bind(memory);
    barrier.interrupt.bind(interrupt);
    memory.register_b_transport(this, &Harness::b_transport);
    memory.register_get_direct_mem_ptr(this, &Harness::get_direct_mem_ptr);
  }

  tlm_utils::simple_initiator_socket<Harness> initiator{"initiator"};
  tlm_utils::simple_target_socket<Harness, 64> memory{"memory"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  sc_core::sc_signal<bool> rst_n{"rst_n", true};
  ProtocolChecker checker{"checker"};
  TlmBarrier barrier;
  std::array<std::uint64_t, 64> words{};
  unsigned memory_transports = 0;
  bool offers_dmi = false;
  bool memory_waits = false;
  std::function<void()> on_memory_access;
  std::function<tlm::tlm_sync_enum(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_time&)> on_backward;

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    return on_backward(payload, phase, delay);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    ++memory_transports;
    if (on_memory_access) on_memory_access();
    if (payload.get_address() >= sizeof words) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    std::uint64_t& word = words[payload.get_address() / sizeof word];
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &word, sizeof word);
    if (payload.is_write()) std::memcpy(&word, payload.get_data_ptr(), sizeof word);
    delay += cycles(20);
    if (memory_waits) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    payload.set_dmi_allowed(offers_dmi);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(reinterpret_cast<unsigned char*>(words.data()) + kShared);
    region.set_start_address(kShared);
    region.set_end_address(sizeof words - 1);
    region.allow_read_write();
    return true;
  }
};

class TlmSockets : public testing::Test {
 protected:
  using Tweak = std::function<void(tlm::tlm_generic_payload&)>;

  explicit TlmSockets(std::unique_ptr<Engine> engine = nullptr) : harness_("harness", std::move(engine)) {
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_CACHE_REPORT);
  }

  static void fill(tlm::tlm_generic_payload& payload, tlm::tlm_command command, std::uint64_t address, void* data,
                   unsigned length) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char*>(data));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
  }

  // Runs ahead of the simulation by `delay_`, as a temporally decoupled initiator does.
  tlm::tlm_response_status transport(tlm::tlm_command command, std::uint64_t address, void* data, unsigned length,
                                     const Tweak& tweak = {}) {
    tlm::tlm_generic_payload payload;
    fill(payload, command, address, data, length);
    if (tweak) tweak(payload);
    harness_.initiator->b_transport(payload, delay_);
    return payload.get_response_status();
  }

  unsigned debug(tlm::tlm_command command, std::uint64_t address, void* data, unsigned length) {
    tlm::tlm_generic_payload payload;
    fill(payload, command, address, data, length);
    return harness_.initiator->transport_dbg(payload);
  }

  template <class Value>
  tlm::tlm_response_status write(std::uint64_t address, Value value) {
    return transport(tlm::TLM_WRITE_COMMAND, address, &value, sizeof value);
  }

  template <class Value>
  Value read(std::uint64_t address) {
    Value value{};
    EXPECT_EQ(transport(tlm::TLM_READ_COMMAND, address, &value, sizeof value), tlm::TLM_OK_RESPONSE);
    return value;
  }

  void synchronize() { sc_core::wait(std::exchange(delay_, sc_core::SC_ZERO_TIME)); }
  WarpWindow window(WarpId warp, SmId sm = kSm) { return read<WarpWindow>(window_address(sm, warp)); }
  SlotWindow slot_window() { return read<SlotWindow>(window_address(kSm, kSlot)); }

  tlm::tlm_response_status command(const Command& command, SmId sm = kSm) {
    return write(window_address(sm, kSlot), to_request(command, kShared));
  }

  tlm::tlm_response_status issue(WarpId warp, Operation operation, SmId sm = kSm) {
    operation.slot = kSlot;
    if (operation.lanes == 0) operation.lanes = kLanes;
    return write(window_address(sm, warp), to_request(operation));
  }

  void with_a_block(const std::function<void()>& body) {
    simulate([&] {
      ASSERT_EQ(command({.kind = CommandKind::kLaunch, .place = kPlace, .data = kLanes}), tlm::TLM_OK_RESPONSE);
      synchronize();
      body();
    });
  }

  static std::string last_warning() {
    const sc_core::sc_report* report = sc_core::sc_report_handler::get_cached_report();
    return report == nullptr ? "" : report->get_msg();
  }

  Harness harness_;
  sc_time delay_;
};

}  // namespace cbar
