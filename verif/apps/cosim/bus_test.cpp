// The bus and its targets through their sockets, as any TLM-2.0 initiator would see them.
#include "tb/apps/cosim/bus.h"

#include <gmock/gmock.h>

#include <vector>

#include "sc_models/ports/simulate.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/apps/cosim/clock.h"
#include "tb/apps/cosim/device.h"
#include "tb/apps/cosim/memory.h"

namespace cbar {
namespace {

using Bytes = std::vector<unsigned char>;
using testing::ElementsAre;

constexpr std::uint32_t kMemory = 0x8000;
constexpr std::uint32_t kMemoryBytes = 0x1000;
constexpr std::uint32_t kId = BarrierMap::kBase + BarrierMap::kId.offset;
constexpr std::uint32_t kEnable = BarrierMap::kBase + BarrierMap::kIntrEnable.offset;
constexpr std::uint32_t kTest = BarrierMap::kBase + BarrierMap::kIntrTest.offset;
constexpr std::uint32_t kState = BarrierMap::kBase + BarrierMap::kIntrState.offset;

struct Request {
  tlm::tlm_command command = tlm::TLM_READ_COMMAND;
  std::uint64_t address = 0;
  Bytes data = Bytes(kRegisterBytes);
  Bytes enables;
  unsigned width = 0;  // Zero for no streaming.
};

struct System : sc_core::sc_module {
  explicit System(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.bind(bus.initiators);
    device.dma_socket.bind(bus.initiators);
    device.interrupt(interrupt);
    bus.map(kMemory, kMemoryBytes, memory.socket);
    bus.map(BarrierMap::kBase, kRegisterBlockBytes, device.barrier_socket);
    bus.map(DispatcherMap::kBase, kRegisterBlockBytes, device.dispatcher_socket);
  }

  tlm_utils::simple_initiator_socket<System> socket{"socket"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  CosimEnd end;
  std::unique_ptr<CommandGuard> engine = std::make_unique<CommandGuard>(make_tlm_engine({}, true));
  Gpu gpu{*engine, {}};
  TlmBus bus{"bus"};
  TlmMemory memory{"memory", kMemoryBytes};
  CosimDevice device{"device", *engine, gpu, {}, end};
};

class Bus : public testing::Test {
 protected:
  tlm::tlm_response_status transport(Request request) {
    prepare(std::move(request));
    simulate([&] { system_.socket->b_transport(payload_, delay_); });
    return payload_.get_response_status();
  }

  unsigned debug(Request request) {
    prepare(std::move(request));
    unsigned bytes = 0;
    simulate([&] { bytes = system_.socket->transport_dbg(payload_); });
    return bytes;
  }

  bool grants(std::uint64_t address, tlm::tlm_dmi& dmi) {
    prepare({.address = address});
    bool granted = false;
    simulate([&] { granted = system_.socket->get_direct_mem_ptr(payload_, dmi); });
    return granted;
  }

  void write(std::uint64_t address, unsigned char value) {
    EXPECT_EQ(transport({tlm::TLM_WRITE_COMMAND, address, {value, 0, 0, 0}}), tlm::TLM_OK_RESPONSE);
    simulate([&] { synchronize(delay_ += duration_of(1)); });
  }

  System system_{"system"};
  sc_core::sc_time delay_;
  Request request_;
  tlm::tlm_generic_payload payload_;

 private:
  void prepare(Request request) {
    request_ = std::move(request);
    payload_.set_command(request_.command);
    payload_.set_address(request_.address);
    payload_.set_data_ptr(request_.data.data());
    payload_.set_data_length(request_.data.size());
    payload_.set_streaming_width(request_.width != 0 ? request_.width : request_.data.size());
    payload_.set_byte_enable_ptr(request_.enables.empty() ? nullptr : request_.enables.data());
    payload_.set_byte_enable_length(request_.enables.size());
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  }
};

TEST_F(Bus, MemoryHonoursByteEnablesAndStreaming) {
  EXPECT_EQ(transport({tlm::TLM_WRITE_COMMAND, kMemory, {1, 2, 3, 4}, {0xff, 0}}), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(transport({.address = kMemory + 1, .data = Bytes(5, 9), .width = 2}), tlm::TLM_OK_RESPONSE);
  EXPECT_THAT(request_.data, ElementsAre(0, 3, 0, 3, 0));
  EXPECT_TRUE(payload_.is_dmi_allowed());
}

TEST_F(Bus, AnAccessPastTheEndOfMemoryOrInAGapIsAnAddressError) {
  EXPECT_EQ(transport({.address = kMemory + kMemoryBytes - 2}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(transport({.address = kMemory - 4}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(debug({.address = kMemory + kMemoryBytes - 2}), 2);
  EXPECT_EQ(debug({.address = kMemory - 4}), 0);
}

TEST_F(Bus, DirectAccessIsGrantedForMemoryAloneAndEachAnswerHasItsRange) {
  tlm::tlm_dmi memory, registers, gap;
  ASSERT_TRUE(grants(kMemory + 8, memory));
  EXPECT_EQ(std::pair(memory.get_start_address(), memory.get_end_address()), std::pair(0x8000ULL, 0x8fffULL));
  memory.get_dmi_ptr()[8] = 7;
  EXPECT_EQ(debug({.address = kMemory + 8}), 4);
  EXPECT_THAT(request_.data, ElementsAre(7, 0, 0, 0));

  EXPECT_FALSE(grants(kId, registers));
  EXPECT_EQ(registers.get_end_address(), BarrierMap::kBase + kRegisterBlockBytes - 1);
  EXPECT_FALSE(grants(0x10000, gap));
  EXPECT_EQ(std::pair(gap.get_start_address(), gap.get_end_address()), std::pair(0x9000ULL, 0x3fffffffULL));
}

TEST_F(Bus, ARegisterReadHappensAtItsAnnotatedTimeAndTakesThreeCycles) {
  delay_ = duration_of(50);
  EXPECT_EQ(transport({.address = kId}), tlm::TLM_OK_RESPONSE);
  EXPECT_THAT(request_.data, ElementsAre(0x01, 0x00, 0xa2, 0xcb));
  EXPECT_EQ(current_cycle() + cycles_in(delay_), 53);
  EXPECT_EQ(system_.engine->now(), 53);
}

TEST_F(Bus, RegistersGiveTheStandardsResponseCodes) {
  for (const std::uint32_t base : {BarrierMap::kBase + 0x20, DispatcherMap::kBase + 0x20}) {
    EXPECT_EQ(transport({.address = base, .enables = {0xff}}), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(transport({tlm::TLM_IGNORE_COMMAND, base, {}}), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(transport({.address = base, .enables = {0xff, 0}}), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    EXPECT_EQ(transport({.address = base, .data = Bytes(2)}), tlm::TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(transport({.address = base, .data = Bytes(8)}), tlm::TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(transport({.address = base, .width = 2}), tlm::TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(transport({.address = base + 2}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(transport({.address = base + 0xf00}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(transport({tlm::TLM_WRITE_COMMAND, base + 0xe0}), tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
}

TEST_F(Bus, DebugTransportReadsRegistersUpToAGapInNoTimeAndWritesNone) {
  EXPECT_EQ(debug({.address = kId, .data = Bytes(64)}), BarrierMap::kIntrTest.offset + 4);
  EXPECT_THAT(Bytes(request_.data.begin(), request_.data.begin() + 6), ElementsAre(0x01, 0x00, 0xa2, 0xcb, 16, 32));
  EXPECT_EQ(debug({.address = DispatcherMap::kBase, .data = Bytes(8)}), 8);
  EXPECT_EQ(debug({tlm::TLM_WRITE_COMMAND, kEnable, {1, 0, 0, 0}}), 0);
  EXPECT_EQ(system_.engine->now(), 0);
}

TEST_F(Bus, TheInterruptLineFollowsStateAndEnable) {
  write(kTest, 1);
  EXPECT_FALSE(system_.interrupt.read());
  write(kEnable, 1);
  EXPECT_TRUE(system_.interrupt.read());
  write(kState, 1);
  EXPECT_FALSE(system_.interrupt.read());
}

}  // namespace
}  // namespace cbar
