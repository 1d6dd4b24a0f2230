// Sits between an initiator and a target, and fails the test if the target breaks the base protocol of IEEE 1666.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <map>
#include <tuple>
#include <vector>

namespace cbar {

class ProtocolChecker : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<ProtocolChecker> target{"target"};
  tlm_utils::simple_initiator_socket<ProtocolChecker> initiator{"initiator"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    target.register_b_transport(this, &ProtocolChecker::b_transport);
    target.register_nb_transport_fw(this, &ProtocolChecker::forward);
    target.register_transport_dbg(this, &ProtocolChecker::transport_dbg);
    initiator.register_nb_transport_bw(this, &ProtocolChecker::backward);
  }

  std::size_t outstanding() const { return open_.size(); }

 private:
  using Payload = tlm::tlm_generic_payload;
  using Time = sc_core::sc_time;

  // What a target may not modify. That includes the data, unless it reads.
  using Attributes = std::tuple<tlm::tlm_command, std::uint64_t, const unsigned char*, unsigned, unsigned,
                                const unsigned char*, unsigned, std::vector<unsigned char>>;

  static Attributes attributes(const Payload& payload) {
    const unsigned char* data = payload.get_data_ptr();
    const unsigned length = payload.is_read() || data == nullptr ? 0 : payload.get_data_length();
    return std::tuple(payload.get_command(), payload.get_address(), data, payload.get_data_length(),
                      payload.get_streaming_width(), payload.get_byte_enable_ptr(), payload.get_byte_enable_length(),
                      std::vector(data, data + length));
  }

  struct Transaction {
    Attributes given;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    Time time;
  };

  static void check_response(const Payload& payload, const Transaction& open, const Time& time) {
    EXPECT_TRUE(attributes(payload) == open.given) << "the target modified an attribute";
    EXPECT_NE(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_GE(time, open.time) << "time went back";
  }

  void b_transport(Payload& payload, Time& delay) {
    const Transaction open{.given = attributes(payload), .time = sc_core::sc_time_stamp() + delay};
    initiator->b_transport(payload, delay);
    check_response(payload, open, sc_core::sc_time_stamp() + delay);
  }

  unsigned transport_dbg(Payload& payload) {
    const auto deltas = sc_core::sc_delta_count();
    const unsigned bytes = initiator->transport_dbg(payload);
    EXPECT_LE(bytes, payload.get_data_length());
    EXPECT_EQ(sc_core::sc_delta_count(), deltas) << "transport_dbg waited";
    return bytes;
  }

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, Time& delay) {
    const auto before = std::tuple(static_cast<unsigned>(phase), delay, sc_core::sc_delta_count());
    if (phase == tlm::BEGIN_REQ) open_[&payload] = {attributes(payload), phase, sc_core::sc_time_stamp() + delay};
    if (phase == tlm::END_RESP) end(payload, delay);
    const tlm::tlm_sync_enum answer = initiator->nb_transport_fw(payload, phase, delay);
    if (answer == tlm::TLM_ACCEPTED) {
      EXPECT_TRUE(std::tuple(static_cast<unsigned>(phase), delay, sc_core::sc_delta_count()) == before);
    } else if (std::get<0>(before) == tlm::BEGIN_REQ) {
      if (answer == tlm::TLM_UPDATED) return advance(payload, phase, delay), answer;
      check_response(payload, open_.at(&payload), sc_core::sc_time_stamp() + delay);
      open_.erase(&payload);
    }
    return answer;
  }

  tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, Time& delay) {
    advance(payload, phase, delay);
    const tlm::tlm_sync_enum answer = target->nb_transport_bw(payload, phase, delay);
    if (answer == tlm::TLM_COMPLETED || phase == tlm::END_RESP) end(payload, delay);
    return answer;
  }

  void advance(const Payload& payload, const tlm::tlm_phase& phase, const Time& delay) {
    ASSERT_TRUE(open_.contains(&payload)) << phase << " outside a transaction";
    Transaction& open = open_.at(&payload);
    const Time time = sc_core::sc_time_stamp() + delay;
    EXPECT_TRUE(phase > open.phase && phase <= tlm::BEGIN_RESP) << phase << " after " << open.phase;
    EXPECT_GE(time, open.time) << "time went back";
    if (phase == tlm::BEGIN_RESP) {
      check_response(payload, open, time);
      EXPECT_TRUE(!responding_ && time >= response_ended_) << "the response exclusion rule is broken";
      responding_ = true;
    }
    open.phase = phase;
    open.time = time;
  }

  void end(const Payload& payload, const Time& delay) {
    open_.erase(&payload);
    responding_ = false;
    response_ended_ = sc_core::sc_time_stamp() + delay;
  }

  std::map<const Payload*, Transaction> open_;
  bool responding_ = false;
  Time response_ended_;
};

}  // namespace cbar
