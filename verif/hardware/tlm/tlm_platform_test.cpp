// The TLM-2.0 module in a platform that runs ahead of time, kills processes, throws and resets.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <gmock/gmock.h>

#include "sc_models/tlm/tlm_engine.h"
#include "verif/hardware/tlm/tlm_sockets.h"

namespace cbar {
namespace {

using testing::ElementsAre;

// Returns the list to which the cycles of an event's notifications are added.
std::shared_ptr<std::vector<double>> record(const sc_core::sc_event& event) {
  auto times = std::make_shared<std::vector<double>>();
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&event);
  sc_core::sc_spawn([times] { times->push_back(cycle_now()); }, nullptr, &options);
  return times;
}

class TlmPlatform : public TlmSockets {
 protected:
  void run_ahead_to(double cycle) { delay_ = cycles(cycle) - sc_core::sc_time_stamp(); }

  void raise_interrupt() {
    write<std::uint32_t>(BarrierMap::kIntrEnable.offset, BarrierMap::kIntrEnableFault.mask());
    issue(kFirst, {.opcode = Opcode::kClusterWait});
  }

  std::uint32_t pending() const { return MbarrierWord::decode(harness_.words[kShared / 8]).pending; }
};

class TlmWithoutContexts : public TlmSockets {
 protected:
  TlmWithoutContexts() : TlmSockets(make_tlm_engine({.sms = 2, .links = 2, .options = {.contexts = false}}, true)) {}
};

TEST_F(TlmWithoutContexts, ARefusedSaveFreezesNothing) {
  with_a_block([&] {
    write(window_address(kSm, kSlot), to_request(Command{.kind = CommandKind::kSave}, 0));
    synchronize();
    EXPECT_NE(read<std::uint32_t>(BarrierMap::kFault.offset), 0);
    EXPECT_EQ(slot_window().frozen, 0);
  });
}

auto near(double cycle) { return testing::DoubleNear(cycle, 4); }

TEST_F(TlmPlatform, EveryEdgeOfTheInterruptInAQuantumShowsAtItsOwnTime) {
  with_a_block([&] {
    const auto rises = record(harness_.interrupt.posedge_event());
    const auto falls = record(harness_.interrupt.negedge_event());
    run_ahead_to(100);
    raise_interrupt();
    for (const unsigned cycle : {200, 300, 400}) {
      run_ahead_to(cycle);
      write<std::uint32_t>(BarrierMap::kIntrEnable.offset, cycle == 300 ? BarrierMap::kIntrEnableFault.mask() : 0);
    }
    sc_core::wait(cycles(500));
    EXPECT_THAT(*rises, ElementsAre(near(104), near(300)));
    EXPECT_THAT(*falls, ElementsAre(near(200), near(400)));
  });
}

TEST_F(TlmPlatform, EveryWakeAndEventInAQuantumIsNotifiedAtItsOwnTime) {
  with_a_block([&] {
    const auto wakes = record(harness_.barrier.woken(kSm, kFirst));
    const auto changes = record(harness_.barrier.changed(kSm, kSlot));
    for (const unsigned cycle : {100, 200}) {
      run_ahead_to(cycle);
      issue(kFirst, {.opcode = Opcode::kClusterTest});
      run_ahead_to(cycle + 50);
      command({.kind = CommandKind::kSave});
    }
    sc_core::wait(cycles(500));
    EXPECT_THAT(*wakes, ElementsAre(101, 201));
    EXPECT_THAT(*changes, ElementsAre(151, 251));
  });
}

TEST_F(TlmPlatform, OthersGoOnAfterAnInitiatorIsKilledInTheMemory) {
  harness_.memory_waits = true;
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7});
    synchronize();
    auto victim = sc_core::sc_spawn([&] { issue(kSecond, {.opcode = Opcode::kMbarArrive, .count = 2}); });
    sc_core::wait(cycles(5));
    victim.kill();
    EXPECT_EQ(issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1}), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(pending(), 4);
    EXPECT_EQ(window(kSecond).stopped, 0);
  });
}

TEST_F(TlmPlatform, OperationEndsByItselfAfterTheMemoryHasThrownOnce) {
  with_a_block([&] {
    harness_.on_memory_access = [&] {
      if (harness_.memory_transports == 1) throw std::runtime_error("parity");
    };
    EXPECT_THROW(issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7}), std::runtime_error);
    sc_core::wait(cycles(100));
    EXPECT_EQ(pending(), 7);
    auto other = sc_core::sc_spawn([&] { issue(kSecond, {.opcode = Opcode::kMbarArrive, .count = 2}); });
    sc_core::wait(other.terminated_event());
    EXPECT_EQ(pending(), 5);
  });
}

TEST_F(TlmPlatform, MemoryThatAlwaysThrowsRefuses) {
  with_a_block([&] {
    harness_.on_memory_access = [] { throw std::runtime_error("unmapped"); };
    EXPECT_THROW(issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1}), std::runtime_error);
    EXPECT_EQ(slot_window().frozen, 1);
    EXPECT_EQ(last_warning(), "harness.barrier: memory refuses to read the mbarrier at 0x100");
  });
}

TEST_F(TlmPlatform, OwnAccessThatIsRoutedBackToItIsRefused) {
  with_a_block([&] {
    harness_.on_memory_access = [&] {
      EXPECT_EQ(issue(kSecond, {.opcode = Opcode::kSync}), tlm::TLM_GENERIC_ERROR_RESPONSE);
    };
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7});
    EXPECT_EQ(harness_.memory_transports, 2);
    EXPECT_EQ(window(kSecond).stopped, 0);
  });
}

TEST_F(TlmPlatform, IgnoredCommandNeedsNoDataTakesNoTimeAndDoesNothing) {
  with_a_block([&] {
    const std::uint64_t warp = window_address(kSm, kFirst);
    for (const std::uint64_t address : {warp, window_address(kSm, kSlot), std::uint64_t{BarrierMap::kId.offset}}) {
      EXPECT_EQ(transport(tlm::TLM_IGNORE_COMMAND, address, nullptr, 0), tlm::TLM_OK_RESPONSE);
      EXPECT_EQ(debug(tlm::TLM_IGNORE_COMMAND, address, nullptr, 0), 0);
    }
    EXPECT_EQ(transport(tlm::TLM_IGNORE_COMMAND, 0x2000, nullptr, 0), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    WarpRequest request = to_request({.opcode = Opcode::kSync, .slot = kSlot, .lanes = kLanes});
    EXPECT_EQ(transport(tlm::TLM_IGNORE_COMMAND, warp, &request, sizeof request), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(delay_, sc_core::SC_ZERO_TIME);
    EXPECT_EQ(window(kFirst).request.lanes, 0);
  });
}

TEST_F(TlmPlatform, ResetClearsEverythingAndWakesWhoeverSleeps) {
  with_a_block([&] {
    raise_interrupt();
    synchronize();
    ASSERT_TRUE(harness_.interrupt.read());
    const auto wakes = record(harness_.barrier.woken(kSm, kFirst));
    harness_.rst_n.write(false);
    sc_core::wait(cycles(1));
    EXPECT_FALSE(harness_.interrupt.read());
    EXPECT_EQ(wakes->size(), 1);
    EXPECT_EQ(write<std::uint32_t>(BarrierMap::kIntrEnable.offset, 1), tlm::TLM_GENERIC_ERROR_RESPONSE);

    harness_.rst_n.write(true);
    sc_core::wait(cycles(1));
    EXPECT_EQ(read<std::uint32_t>(BarrierMap::kIntrEnable.offset), 0);
    EXPECT_EQ(slot_window().stage, index(SlotStage::kFree));
    EXPECT_EQ(slot_window().frozen, 0);
    EXPECT_EQ(command({.kind = CommandKind::kLaunch, .place = kPlace, .data = kLanes}), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(window(kFirst).stopped, 0);
  });
}

TEST_F(TlmPlatform, ResetDropsAnInterruptThatHasYetToShow) {
  with_a_block([&] {
    const auto rises = record(harness_.interrupt.posedge_event());
    run_ahead_to(100);
    raise_interrupt();
    harness_.barrier.reset();
    sc_core::wait(cycles(500));
    EXPECT_THAT(*rises, ElementsAre());
  });
}

TEST(TlmSizes, SizeThatTheHardwareCannotHaveIsReportedByName) {
  const auto error = [](const HardwareSizes& sizes, double period = 1) -> std::string {
    try {
      const TlmBarrier barrier("barrier", sizes, cycles(period));
    } catch (const std::invalid_argument& thrown) {
      return thrown.what();
    }
    return "accepted";
  };
  EXPECT_EQ(error({.lanes = 33}), "barrier: lanes must be 8, 16, 32 or 64, not 33");
  EXPECT_EQ(error({.lanes = 4}), "barrier: lanes must be 8, 16, 32 or 64, not 4");
  EXPECT_EQ(error({.sms = 65537}), "barrier: sms must be 1 to 65535, not 65537");
  EXPECT_EQ(error({.links = 17}), "barrier: links must be 1 to 16, not 17");
  EXPECT_EQ(error({.warps = 65}), "barrier: warps must be 2 to 64, not 65");
  EXPECT_EQ(error({.slots = 1}), "barrier: slots must be 2 to 32, not 1");
  EXPECT_EQ(error({.warps = 16}), "barrier: block_warps must be 2 to 16, not 32");
  EXPECT_EQ(error({}, 0), "barrier: the clock period is zero");
  EXPECT_EQ(sc_core::sc_report_handler::get_count("/cbar/size"), 8);
}

}  // namespace
}  // namespace cbar
