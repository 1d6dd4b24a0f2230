#include "verif/hardware/registers/register_test.h"

#include "sc_models/ports/simulate.h"
#include "sc_models/registers/register_map.h"
#include "tb/env/rtl/rtl_engine.h"

namespace cbar {
namespace {

using Map = BarrierMap;

constexpr std::uint32_t kOnes = ~0U;

ApbRequest writing(std::uint32_t offset, std::uint32_t value, std::uint8_t strobe = 0xf) {
  return {.write = true, .strobe = strobe, .address = offset, .data = value};
}

}  // namespace

RegisterTest::RegisterTest() : PortBench(make_engine({.kind = GetParam(), .sizes = sizes(), .assembled = true})) {}

HardwareSizes RegisterTest::sizes() { return built_rtl_sizes(true); }

BusOutputs RegisterTest::transfer(ApbRequest request) {
  settle();
  BusOutputs answer;
  simulate([&] {
    for (const bool enable : {false, true, true}) {
      EXPECT_FALSE(answer.ready);
      answer = engine().bus();
      request.enable = enable;
      engine().tick({.bus = request});
    }
  });
  EXPECT_TRUE(answer.ready);
  return answer;
}

std::uint32_t RegisterTest::read(std::uint32_t offset) {
  const BusOutputs answer = transfer({.address = offset});
  EXPECT_FALSE(answer.error) << register_name(Map::kRegisters, offset);
  return answer.data;
}

std::uint64_t RegisterTest::read(RegisterField field) {
  const std::uint64_t high = field.bytes() > kRegisterBytes ? read(field.offset + kRegisterBytes) : 0;
  return field.extract(high << 32 | read(field.offset));
}

void RegisterTest::write(std::uint32_t offset, std::uint32_t value) {
  EXPECT_FALSE(transfer(writing(offset, value)).error) << register_name(Map::kRegisters, offset);
}

void RegisterTest::snapshot(unsigned sm, unsigned slot, unsigned cluster) {
  write(Map::kSelect, Map::kSelectSm.place(sm) | Map::kSelectSlot.place(slot) | Map::kSelectCluster.place(cluster));
  write(Map::kSnapshot, kOnes);
  EXPECT_EQ(read(Map::kSnapshotBusy), 0);
}

void RegisterTest::expect_value(std::uint32_t offset, std::uint32_t value) {
  EXPECT_EQ(read(offset), value) << register_name(Map::kRegisters, offset);
  EXPECT_EQ(engine().peek(offset), value) << register_name(Map::kRegisters, offset);
}

void RegisterTest::expect_read_only(std::uint32_t offset) {
  const std::uint32_t before = read(offset);
  EXPECT_TRUE(transfer(writing(offset, ~before)).error);
  expect_value(offset, before);
}

void RegisterTest::expect_write_only(std::uint32_t offset) {
  expect_partial_writes_refused(offset);
  write(offset, kOnes);
  expect_value(offset, 0);
}

void RegisterTest::expect_read_write(std::uint32_t offset, std::uint32_t bits) {
  for (const unsigned position : Members(kOnes)) {
    write(offset, bit(position));
    expect_value(offset, bit(position) & bits);
  }
  expect_partial_writes_refused(offset);
}

void RegisterTest::expect_write_one_to_clear(std::uint32_t offset, std::uint32_t bits) {
  write(offset, kOnes);
  expect_value(offset, 0);
  set_every_status_bit();
  expect_partial_writes_refused(offset);
  write(offset, ~bits);
  for (const unsigned position : Members(bits)) {
    expect_value(offset, bits >> position << position);
    write(offset, bit(position));
  }
  expect_value(offset, 0);
}

void RegisterTest::expect_partial_writes_refused(std::uint32_t offset) {
  const std::uint32_t before = read(offset);
  for (std::uint8_t strobe = 0; strobe < 0xf; ++strobe) EXPECT_TRUE(transfer(writing(offset, kOnes, strobe)).error);
  expect_value(offset, before);
}

void RegisterTest::set_every_status_bit() {
  launch({.first_sm = 0})[0][0].run(Op::sync(16));
  launch({.first_sm = sizes().sms - 1})[0][0].run(Op::sync(16));
  write(Map::kWatchdogPeriod, 1);
  launch({.first_sm = 0})[0][0].run(Op::sync(0));
  write(Map::kWatchdogPeriod, 0);
  write(Map::kIntrTest, kOnes);
}

INSTANTIATE_TEST_SUITE_P(, RegisterTest,
                         testing::Values(EngineKind::kTlm, EngineKind::kModel, EngineKind::kRtl, EngineKind::kLockstep),
                         [](const auto& info) { return std::string(name(info.param)); });

}  // namespace cbar
