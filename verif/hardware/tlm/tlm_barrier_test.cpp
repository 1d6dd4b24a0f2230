// The TLM-2.0 module, through its sockets.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "sc_models/ports/context.h"
#include "verif/hardware/tlm/tlm_sockets.h"

namespace cbar {
namespace {

TEST_F(TlmSockets, WaiterIsWokenAtTheAnnotatedTimeOfTheLastArrival) {
  with_a_block([&] {
    const double start = cycle_now();
    issue(kFirst, {.opcode = Opcode::kRedPopc, .mask = 0x7});
    EXPECT_EQ(window(kFirst).stopped, kLanes);
    delay_ = cycles(500);
    issue(kSecond, {.opcode = Opcode::kRedPopc, .mask = 0x1});
    EXPECT_EQ(cycle_now(), start);
    EXPECT_GT(delay_, cycles(500));
    sc_core::wait(harness_.barrier.woken(kSm, kFirst));
    EXPECT_EQ(cycle_now(), start + 501);
    EXPECT_EQ(window(kFirst).stopped, 0);
    EXPECT_EQ(window(kFirst).results[31], 4);
  });
}

TEST_F(TlmSockets, OperationCanBeWrittenAWordAtATimeAndEachLaneKeepsItsResult) {
  with_a_block([&] {
    const std::uint64_t base = window_address(kSm, kFirst);
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 9});
    write<std::uint32_t>(base + offsetof(WarpRequest, count), 1);
    for (const std::uint32_t lanes : {0b01, 0b10}) {
      write(base + offsetof(WarpRequest, lanes), lanes);
      write<std::uint32_t>(base + offsetof(WarpRequest, operation), index(Opcode::kMbarArrive));
    }
    EXPECT_EQ(window(kFirst).results[0], 9 << 1);
    EXPECT_EQ(window(kFirst).results[1], 8 << 1);
  });
}

TEST_F(TlmSockets, BadPayloadsGetTheStandardsResponseCodes) {
  with_a_block([&] {
    std::array<std::uint32_t, 4> data{};
    std::array<unsigned char, 2> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    const auto code = [&](std::uint64_t address, unsigned length, const Tweak& tweak = {}) {
      return transport(tlm::TLM_WRITE_COMMAND, address, data.data(), length, tweak);
    };
    const auto enabling = [&](unsigned length) {
      return [&enables, length](tlm::tlm_generic_payload& payload) {
        payload.set_byte_enable_ptr(enables.data());
        payload.set_byte_enable_length(length);
      };
    };
    const std::uint64_t warp = window_address(kSm, kFirst);
    for (const std::uint64_t good : {warp, window_address(kSm, kSlot), std::uint64_t{BarrierMap::kIntrEnable.offset}}) {
      EXPECT_EQ(code(good, 4, enabling(1)), tlm::TLM_OK_RESPONSE);
      EXPECT_EQ(code(good, 4, enabling(2)), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
      EXPECT_EQ(code(good, 2), tlm::TLM_BURST_ERROR_RESPONSE);
      EXPECT_EQ(code(good, 4, [](auto& payload) { payload.set_streaming_width(2); }), tlm::TLM_BURST_ERROR_RESPONSE);
      EXPECT_EQ(code(good, 4, [](auto& payload) { payload.set_command(tlm::TLM_IGNORE_COMMAND); }),
                tlm::TLM_OK_RESPONSE);
      EXPECT_EQ(code(good + 1, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    for (const std::uint64_t nowhere :
         {std::uint64_t{0xffc}, std::uint64_t{0x1000}, warp + sizeof(WarpWindow), window_address(kSm, WarpId{48}),
          window_address(kSm, SlotId{32}), window_address(SmId{2}, kFirst), bit(63)}) {
      EXPECT_EQ(code(nowhere, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE) << nowhere;
    }
    EXPECT_EQ(code(warp + sizeof(WarpWindow) - 4, 8), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(code(warp + offsetof(WarpWindow, stopped), 8), tlm::TLM_COMMAND_ERROR_RESPONSE);
    EXPECT_EQ(code(BarrierMap::kId.offset, 4), tlm::TLM_COMMAND_ERROR_RESPONSE);
  });
}

TEST_F(TlmSockets, InputThatBreaksTheProtocolIsRefusedWithItsReasonAndHarmsNothing) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kSync});
    EXPECT_EQ(issue(kFirst, {.opcode = Opcode::kSync}), tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(last_warning(), "harness.barrier: SM 1, warp 4: refused, because a lane has exited or is stopped");
    EXPECT_EQ(command({.kind = CommandKind::kFree}), tlm::TLM_GENERIC_ERROR_RESPONSE);
    issue(kSecond, {.opcode = Opcode::kSync});
    EXPECT_EQ(window(kFirst).stopped, 0);
  });
}

TEST_F(TlmSockets, DebugTransportReadsWithoutTimeAndWritesNothing) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kSync, .lanes = 0xf0});
    std::array<std::uint32_t, 100> data{};
    EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, window_address(kSm, kFirst), data.data(), sizeof data), sizeof(WarpWindow));
    EXPECT_EQ(data[offsetof(WarpWindow, stopped) / 4], 0xf0);
    EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, BarrierMap::kDeviceSizes.offset, data.data(), 4), 4);
    EXPECT_EQ(BarrierMap::kDeviceSizesSms.extract(data[0]), 2);
    EXPECT_EQ(debug(tlm::TLM_WRITE_COMMAND, window_address(kSm, kSecond), data.data(), 4), 0);
    EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, 0x2000, data.data(), 4), 0);
  });
}

TEST_F(TlmSockets, MbarrierLivesInThePlatformsMemoryWhoseDelayCounts) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7, .address = 16});
    EXPECT_EQ(harness_.words[(kShared + 16) / 8], (MbarrierWord{.pending = 7, .expected = 7}.encode()));
    EXPECT_GT(delay_, cycles(20));
  });
}

TEST_F(TlmSockets, DirectMemoryIsUsedWhileItIsOnOffer) {
  harness_.offers_dmi = true;
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7});
    issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1});
    EXPECT_EQ(harness_.memory_transports, 1);
    harness_.offers_dmi = false;
    harness_.memory->invalidate_direct_mem_ptr(kShared + 8, kShared + 15);
    issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1});
    EXPECT_EQ(harness_.memory_transports, 3);
    EXPECT_EQ(MbarrierWord::decode(harness_.words[kShared / 8]).pending, 5);
  });
}

TEST_F(TlmSockets, InitiatorsTakeTurnsIfTheMemoryWaits) {
  harness_.memory_waits = true;
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 7});
    synchronize();
    sc_core::sc_process_handle other =
        sc_core::sc_spawn([&] { issue(kSecond, {.opcode = Opcode::kMbarArrive, .count = 2}); });
    issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1});
    sc_core::wait(other.terminated_event());
    EXPECT_EQ(MbarrierWord::decode(harness_.words[kShared / 8]).pending, 4);
  });
}

TEST_F(TlmSockets, ObjectOutsideThePlatformsMemoryIsAFault) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarArrive, .count = 1, .address = 0x800});
    EXPECT_EQ(last_warning(), "harness.barrier: memory refuses to read the mbarrier at 0x900");
    EXPECT_EQ(slot_window().frozen, 1);
  });
}

TEST_F(TlmSockets, TryWaitTimesOutWithoutAnyTransaction) {
  with_a_block([&] {
    issue(kFirst, {.opcode = Opcode::kMbarInit, .count = 1});
    issue(kFirst, {.opcode = Opcode::kMbarTryWait, .value = 1'000});
    synchronize();
    const double start = cycle_now();
    sc_core::wait(harness_.barrier.woken(kSm, kFirst));
    EXPECT_NEAR(cycle_now() - start, 1'000, 4);
    EXPECT_EQ(window(kFirst).stopped, 0);
  });
}

TEST_F(TlmSockets, WatchdogRaisesTheInterruptAndAWriteClearsIt) {
  with_a_block([&] {
    write<std::uint32_t>(BarrierMap::kIntrEnable.offset, BarrierMap::kIntrEnableWatchdog.mask());
    write<std::uint32_t>(BarrierMap::kWatchdogPeriod.offset, 300);
    issue(kFirst, {.opcode = Opcode::kSync});
    synchronize();
    sc_core::wait(cycles(290));
    EXPECT_FALSE(harness_.interrupt.read());
    sc_core::wait(cycles(20));
    EXPECT_TRUE(harness_.interrupt.read());
    write<std::uint32_t>(BarrierMap::kIntrState.offset, BarrierMap::kIntrStateWatchdog.mask());
    sc_core::wait(cycles(10));
    EXPECT_FALSE(harness_.interrupt.read());
  });
}

TEST_F(TlmSockets, ContextMovesToAnotherSm) {
  with_a_block([&] {
    constexpr SmId kOther{0};
    issue(kFirst, {.opcode = Opcode::kRedPopc, .id = BarrierId{9}, .mask = 0x7});
    command({.kind = CommandKind::kQuiesce});
    EXPECT_EQ(slot_window().stage, index(SlotStage::kQuiet));
    ContextReader reader(kSlot, kPlace.warps);
    while (reader.has_command()) {
      command(reader.take_command());
      reader.receive(slot_window().saved);
    }
    command({.kind = CommandKind::kFree});
    for (const Command& step : restore_commands(reader.context(), kSlot, kPlace)) command(step, kOther);
    EXPECT_EQ(window(kFirst, kOther).stopped, kLanes);
    issue(kSecond, {.opcode = Opcode::kRedPopc, .id = BarrierId{9}, .mask = 0x1}, kOther);
    EXPECT_EQ(window(kFirst, kOther).results[0], 4);
  });
}

TEST(TlmWindows, RequestsCarryEveryField) {
  const Operation operation{
      Opcode::kMbarDrop, kSlot, kFirst, BarrierId{200}, Rank{201}, true, false, true, false, 1, 2, 3, 4, 5, 6};
  const Operation other_flags{.warp = kFirst, .has_count = true, .parity = true};
  const Command command{
      CommandKind::kRestore, kSlot, {ClusterId{300}, Rank{2}, 8, 4, 5}, ContextPart::kPark, kFirst, 6, 7};
  EXPECT_EQ(to_operation(to_request(operation), kFirst), operation);
  EXPECT_EQ(to_operation(to_request(other_flags), kFirst), other_flags);
  EXPECT_EQ(to_command(to_request(command), kSlot), command);
}

TEST(TlmWindows, NumberThatIsTooLargeIsNotWrapped) {
  const Operation operation = to_operation({.count = 0x1000020, .address = 0x40000, .slot = 0x100}, kFirst);
  EXPECT_EQ(operation.count, 0xffffff);
  EXPECT_EQ(operation.address, 0x3ffff);
  EXPECT_EQ(index(operation.slot), 0xff);
}

}  // namespace
}  // namespace cbar
