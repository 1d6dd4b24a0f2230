// Each engine behind the sockets of TlmBarrier, with blocking calls and with the four phases.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "sc_models/ports/context.h"
#include "tb/env/engines/engines.h"
#include "tb/env/rtl/rtl_engine.h"
#include "verif/hardware/tlm/tlm_sockets.h"

namespace cbar {
namespace {

// The three ways in which an initiator may end a response.
enum class Ending { kCompleted, kUpdated, kLater };

class Sockets : public TlmSockets, public testing::WithParamInterface<EngineKind>, private tlm::tlm_mm_interface {
 protected:
  struct Transaction : tlm::tlm_generic_payload {
    using tlm_generic_payload::tlm_generic_payload;
    WarpRequest data;
    double taken = -1;  // The cycle of END_REQ.
  };

  Sockets() : TlmSockets(make_engine({.kind = GetParam(), .sizes = built_rtl_sizes(true), .assembled = true})) {
    harness_.on_backward = [this](auto& payload, tlm::tlm_phase& phase, sc_time& delay) {
      if (phase == tlm::END_REQ) {
        static_cast<Transaction&>(payload).taken = cycle_now();
        request_ended_.notify(sc_core::SC_ZERO_TIME);
        return tlm::TLM_ACCEPTED;
      }
      if (ending_ == Ending::kLater) {
        sc_core::sc_spawn([this, &payload] {
          sc_core::wait(response_time_);
          forward(payload, tlm::END_RESP);
        });
        return tlm::TLM_ACCEPTED;
      }
      delay += response_time_;
      if (ending_ == Ending::kCompleted) return tlm::TLM_COMPLETED;
      phase = tlm::END_RESP;
      return tlm::TLM_UPDATED;
    };
  }

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase, sc_time delay = {}) {
    return harness_.initiator->nb_transport_fw(payload, phase, delay);
  }

  Transaction& begin(WarpId warp, Operation operation, const sc_time& delay = {}) {
    Transaction& sent = sent_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this));
    operation.slot = kSlot;
    sent.data = to_request(operation);
    fill(sent, tlm::TLM_WRITE_COMMAND, window_address(kSm, warp), &sent.data, sizeof sent.data);
    sent.acquire();
    forward(sent, tlm::BEGIN_REQ, delay);
    sent.release();
    return sent;
  }

  // Sends an operation from each lane in turn, as fast as the protocol allows, and returns the cycles that this took.
  double stream(Operation operation) {
    const double start = cycle_now();
    for (const unsigned lane : Members(kLanes)) {
      operation.lanes = bit(lane);
      begin(kFirst, operation);
      sc_core::wait(request_ended_);
    }
    const double taken = cycle_now() - start;
    sc_core::wait(cycles(500));
    return taken;
  }

  void free(tlm::tlm_generic_payload* payload) override {
    EXPECT_NE(payload->get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    ++freed_;
  }

  std::deque<Transaction> sent_;
  sc_core::sc_event request_ended_;
  Ending ending_ = Ending::kCompleted;
  sc_time response_time_;
  unsigned freed_ = 0;
};

TEST_P(Sockets, ClusterIsPreemptedInTheMiddleOfAReductionAndGoesOnElsewhere) {
  with_a_block([&] {
    constexpr SmId kOther{0};
    issue(kFirst, {.opcode = Opcode::kRedPopc, .mask = 0xf00000007});
    command({.kind = CommandKind::kQuiesce});
    ContextReader reader(kSlot, kPlace.warps);
    while (reader.has_command()) {
      command(reader.take_command());
      reader.receive(slot_window().saved);
    }
    command({.kind = CommandKind::kFree});
    for (const Command& step : restore_commands(reader.context(), kSlot, kPlace)) command(step, kOther);
    EXPECT_EQ(window(kFirst, kOther).stopped, kLanes);
    EXPECT_EQ(window(kSecond, kOther).stopped, 0);
    issue(kSecond, {.opcode = Opcode::kRedPopc, .mask = 0x1}, kOther);
    EXPECT_EQ(window(kFirst, kOther).results[0], 4);
  });
}

TEST_P(Sockets, FaultInARemoteMbarrierFreezesTheClusterAndInterruptsUntilAReset) {
  simulate([&] {
    for (unsigned round = 0; round < 2; ++round) {
      for (const std::uint8_t sm : {0, 1}) {
        const BlockPlace place{.rank = Rank{sm}, .cluster_size = 2, .group_size = 1, .warps = kPlace.warps};
        EXPECT_EQ(command({.kind = CommandKind::kLaunch, .place = place, .data = kLanes}, SmId{sm}),
                  tlm::TLM_OK_RESPONSE);
      }
      write<std::uint32_t>(BarrierMap::kIntrEnable.offset, BarrierMap::kIntrEnableFault.mask());
      issue(kFirst, {.opcode = Opcode::kMbarArrive, .rank = Rank{0}, .count = 1});
      sc_core::wait(harness_.interrupt.posedge_event());
      synchronize();
      EXPECT_EQ(BarrierMap::kFaultKind.extract(read<std::uint32_t>(BarrierMap::kFault.offset)),
                index(FaultKind::kMbarrierInvalid));
      EXPECT_EQ(slot_window().frozen, 1);
      EXPECT_EQ(window(kSecond).stopped, kLanes);
      harness_.barrier.reset();
      sc_core::wait(harness_.interrupt.negedge_event());
    }
  });
}

TEST_P(Sockets, TryWaitTimesOutWithoutAnyTransaction) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .rank = Rank{0}, .count = 1});
    issue(kFirst, {.opcode = Opcode::kMbarTryWait, .value = 1'000});
    synchronize();
    const double start = cycle_now();
    sc_core::wait(harness_.barrier.woken(kSm, kFirst));
    EXPECT_NEAR(cycle_now() - start, 1'000, 4);
  });
}

TEST_P(Sockets, InitiatorMayBeKilledInAnyDeltaCycle) {
  harness_.memory_waits = true;
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 100});
    for (unsigned deltas = 1; deltas <= 12; ++deltas) {
      synchronize();
      auto victim = sc_core::sc_spawn([&] {
        if (deltas % 2 == 0) read<std::uint32_t>(BarrierMap::kId.offset);
        issue(kSecond, {.opcode = Opcode::kMbarExpectTx});
      });
      for (unsigned delta = 0; delta < deltas; ++delta) sc_core::wait(sc_core::SC_ZERO_TIME);
      victim.kill();
      issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1});
      EXPECT_EQ(window(kSecond).stopped, 0);
    }
    EXPECT_EQ(MbarrierWord::decode(harness_.words[kShared / 8]).pending, 88);
  });
}

// Whatever is written, the hardware sees only what keeps to its duties, so no assertion or comparison fails.
TEST_P(Sockets, RandomRequestsAreExecutedOrRefused) {
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<std::uint8_t>(random() % limit); };
  unsigned executed = 0;
  simulate([&] {
    for (unsigned step = 0; step < 12'000; ++step) {
      const SmId sm{below(2)};
      const BlockPlace place{ClusterId{below(2)}, Rank{below(2)}, below(3), 1, kPlace.warps};
      const Command order{.kind = CommandKind{below(5)}, .place = place, .warp = kFirst, .data = random()};
      const Operation operation{.opcode = Opcode{below(24)},
                                .rank = Rank{below(2)},
                                .count = below(2) * 64U,
                                .value = below(9),
                                .lanes = bit(below(34)),
                                .mask = ~LaneMask{0}};
      const auto status = below(4) == 0 ? command(order, sm) : issue(static_cast<WarpId>(3 + below(3)), operation, sm);
      executed += status == tlm::TLM_OK_RESPONSE ? 1 : 0;
      if (step % 200 == 199) harness_.barrier.reset();
    }
  });
  EXPECT_GT(executed, 300);
}

TEST_P(Sockets, PhasesTakeAnOperationInEachCycle) {
  with_a_block([&] {
    EXPECT_EQ(stream({.opcode = Opcode::kClusterTest}), 32);
    EXPECT_EQ(window(kFirst).stopped, 0);
    EXPECT_EQ(freed_, 32);
    EXPECT_EQ(harness_.checker.outstanding(), 0);
  });
}

TEST_P(Sockets, FullQueueWithholdsEndReq) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 40});
    synchronize();
    // The memory takes 20 cycles, and the hardware has at most 4 accesses in flight and 2 operations queued.
    EXPECT_GT(stream({.opcode = Opcode::kMbarArrive, .count = 1}), (32 - 6) / 4 * 20);
    EXPECT_EQ(MbarrierWord::decode(harness_.words[kShared / 8]).pending, 8);
    EXPECT_EQ(window(kFirst).results[31], 9 << 1);
  });
}

TEST_P(Sockets, LateEndRespHoldsUpTheNextRequest) {
  response_time_ = cycles(10);
  with_a_block([&] {
    for (const Ending ending : {Ending::kCompleted, Ending::kUpdated, Ending::kLater}) {
      ending_ = ending;
      EXPECT_EQ(stream({.opcode = Opcode::kClusterTest}), 1 + 31 * 11);
    }
    EXPECT_EQ(freed_, 3 * 32);
  });
}

TEST_P(Sockets, RequestStartsAtItsAnnotatedTimeAndWakesAfterTheEnginesLatency) {
  with_a_block([&] {
    const double start = cycle_now();
    const Transaction& sent = begin(kFirst, {.opcode = Opcode::kClusterStatus, .lanes = 1}, cycles(100));
    sc_core::wait(harness_.barrier.woken(kSm, kFirst));
    EXPECT_EQ(cycle_now() - start, GetParam() == EngineKind::kTlm ? 101 : 109);
    sc_core::wait(cycles(1));
    EXPECT_EQ(sent.taken - start, 101);
  });
}

DECLARE_EXTENDED_PHASE(kIgnorable);

TEST_P(Sockets, WrongPhaseIsReportedAndAnIgnorableOneIsIgnored) {
  sc_core::sc_report_handler::set_actions("/cbar/protocol", sc_core::SC_CACHE_REPORT);
  with_a_block([&] {
    Transaction& first = begin(kFirst, {.opcode = Opcode::kClusterTest, .lanes = 1});
    EXPECT_EQ(forward(first, kIgnorable), tlm::TLM_ACCEPTED);
    EXPECT_EQ(last_warning(), "");
    EXPECT_TRUE(begin(kSecond, {.opcode = Opcode::kClusterTest, .lanes = 1}).is_response_error());
    EXPECT_EQ(last_warning(), "harness.barrier: BEGIN_REQ came before END_REQ of the request before it");
    forward(first, tlm::BEGIN_RESP);
    EXPECT_EQ(last_warning(), "harness.barrier: BEGIN_RESP came on the forward path");
    sc_core::wait(request_ended_);
    EXPECT_TRUE(first.is_response_ok());
  });
}

INSTANTIATE_TEST_SUITE_P(Engines, Sockets,
                         testing::Values(EngineKind::kTlm, EngineKind::kModel, EngineKind::kRtl, EngineKind::kLockstep),
                         [](const auto& test) { return std::string(name(test.param)); });

}  // namespace
}  // namespace cbar
