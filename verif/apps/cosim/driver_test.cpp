// The kit's driver, compiled for the host, on the sockets of TlmBarrier with each engine behind them.
#include <gmock/gmock.h>

#include "tb/apps/cosim/firmware/kit/cbar_barriers.h"
#include "tb/env/engines/engines.h"
#include "tb/env/rtl/rtl_engine.h"
#include "verif/hardware/tlm/tlm_sockets.h"

namespace cbar {
namespace {

class Driver : public TlmSockets, public testing::WithParamInterface<EngineKind> {
 public:
  static inline Driver* current = nullptr;
  using TlmSockets::read;
  using TlmSockets::write;

 protected:
  Driver() : TlmSockets(make_engine({.kind = GetParam(), .sizes = built_rtl_sizes(true), .assembled = true})) {
    current = this;
  }

  static cbar_seats on_sms(unsigned id, unsigned first, unsigned second) {
    return {id, 2, 1, {{{first, index(kSlot)}, kPlace.warps, 0}, {{second, index(kSlot)}, kPlace.warps, 1}}};
  }

  void join_round(WarpId warp, unsigned sm) {
    EXPECT_EQ(issue(warp, {.opcode = Opcode::kClusterArrive}, static_cast<SmId>(sm)), tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(issue(warp, {.opcode = Opcode::kClusterWait}, static_cast<SmId>(sm)), tlm::TLM_OK_RESPONSE);
  }
};

TEST_P(Driver, FreezesThawsAndMovesAClusterInTheMiddleOfARound) {
  simulate([&] {
    const cbar_seats before = on_sms(5, 0, 1);
    cbar_start(&before, kLanes);
    join_round(kFirst, 0);
    cbar_freeze(&before);
    EXPECT_FALSE(cbar_read_cluster(5).valid);
    cbar_thaw(&before);
    join_round(kSecond, 0);
    join_round(kFirst, 1);
    EXPECT_EQ(cbar_read_cluster(5).arrived, 1);

    std::array<cbar_word, 16> words{};
    cbar_context context{words.data(), words.size()};
    cbar_freeze(&before);
    EXPECT_TRUE(cbar_save(&before, &context));
    cbar_vacate(&before);
    const cbar_seats after = on_sms(9, 3, 2);
    cbar_restore(&after, &context);
    cbar_thaw(&after);
    EXPECT_EQ(window(kFirst, SmId{3}).stopped, kLanes);
    join_round(kSecond, 2);
    EXPECT_EQ(window(kFirst, SmId{3}).stopped, 0);
    EXPECT_EQ(cbar_read_block({2, index(kSlot)}).rounds, 1);

    cbar_abort(&after);
    EXPECT_FALSE(cbar_read_block({2, index(kSlot)}).occupied);
  });
}

TEST_P(Driver, AFaultedClusterIsNotThawed) {
  simulate([&] {
    const cbar_seats cluster = on_sms(0, 0, 1);
    cbar_start(&cluster, kLanes);
    issue(kFirst, {.opcode = Opcode::kClusterWait}, SmId{0});
    cbar_fault fault{};
    EXPECT_TRUE(cbar_take_fault(&fault));
    EXPECT_STREQ(cbar_fault_name(fault.kind), "wait_without_arrive");
    cbar_freeze(&cluster);
    EXPECT_EQ(write(BarrierMap::kControlCommand.offset, index(CommandKind::kResume)), tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_THAT(last_warning(), testing::HasSubstr("has had a fault"));
  });
}

INSTANTIATE_TEST_SUITE_P(Engines, Driver,
                         testing::Values(EngineKind::kTlm, EngineKind::kModel, EngineKind::kRtl, EngineKind::kLockstep),
                         [](const auto& engine) { return std::string(name(engine.param)); });

}  // namespace
}  // namespace cbar

// All that a platform has to supply.
uint32_t cbar_read(uintptr_t address) { return cbar::Driver::current->read<uint32_t>(address); }
void cbar_write(uintptr_t address, uint32_t value) {
  EXPECT_EQ(cbar::Driver::current->write(address, value), tlm::TLM_OK_RESPONSE);
}
uint64_t cbar_read64(uintptr_t address) { return uint64_t{cbar_read(address + 4)} << 32 | cbar_read(address); }
void cbar_write64(uintptr_t address, uint64_t value) {
  cbar_write(address, value);
  cbar_write(address + 4, value >> 32);
}
bool cbar_disable_interrupts() { return false; }
void cbar_restore_interrupts(bool /*enabled*/) {}
