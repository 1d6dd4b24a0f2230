// The adapters around the Verilated RTL, as parts and as the assembled top. The barrier rules have their own suites.
#include "tb/env/rtl/rtl_engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cbar {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr SmId kSm{0};
constexpr SlotId kSlot{1};
constexpr WarpMask kBlock = 0b11;
constexpr Cycle kTimeout = 50;

class RtlEngine : public testing::TestWithParam<bool> {
 protected:
  RtlEngine() : engine_(make_rtl_engine(built_rtl_sizes(GetParam()), {.assembled = GetParam()})) { engine_->reset(); }

  // Returns the number of ticks that it took.
  template <class Output>
  Cycle tick_until(std::optional<Output> SmOutputs::*output) {
    Cycle ticks = 0;
    for (; !(engine_->outputs(kSm).*output) && ticks < kTimeout; ++ticks) engine_->tick({});
    return ticks;
  }

  void launch() {
    const Command command{.kind = CommandKind::kLaunch,
                          .slot = kSlot,
                          .place = {.cluster_size = 1, .group_size = 1, .warps = kBlock},
                          .data = all_lanes()};
    engine_->tick({{{.sm = kSm, .command = command}}});
    ASSERT_LT(tick_until(&SmOutputs::event), kTimeout);
  }

  void vote(unsigned warp, LaneMask votes) {
    const Operation operation{.opcode = Opcode::kRedPopc,
                              .slot = kSlot,
                              .warp = static_cast<WarpId>(warp),
                              .id = BarrierId{5},
                              .tag = 0xABCDEF,
                              .lanes = all_lanes(),
                              .mask = votes};
    engine_->tick({{{.sm = kSm, .issue = operation}}});
  }

  LaneMask all_lanes() const { return engine_->sizes().all_lanes(); }

  std::unique_ptr<Engine> engine_;
};

TEST_P(RtlEngine, ShowsTheDefaultOutputsAfterResetWhateverItStartedWith) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const auto engine = make_rtl_engine(engine_->sizes(), {.assembled = GetParam(), .seed = seed});
    engine->reset();
    for (const SmId sm : engine->active()) EXPECT_EQ(engine->outputs(sm), SmOutputs{});
    EXPECT_EQ(engine->next_activity(), kNever);
  }
}

TEST_P(RtlEngine, WakesABlockThreeCyclesAfterItsLastArrival) {
  launch();
  vote(0, 0b101);
  vote(1, 0b100);
  EXPECT_EQ(1 + tick_until(&SmOutputs::wake), 3);
  EXPECT_EQ(engine_->outputs(kSm).wake, (Wake{kBlock, all_lanes(), 3}));
}

TEST_P(RtlEngine, InspectsAnOpenRound) {
  launch();
  vote(1, 0b11);
  tick_until(&SmOutputs::commit);
  SlotState state;
  engine_->inspect(kSm, kSlot, state);
  EXPECT_EQ(state.block.named[5],
            (NamedState{.arrivals = 1, .reduction = Reduction::kPopc, .sum = 2, .tag = 0xABCDEF, .seen = 0b10}));
  EXPECT_THAT(state.block.warps,
              testing::ElementsAre(WarpState{.live = all_lanes()},
                                   WarpState{.live = all_lanes(), .named_wait = true, .wait_id = BarrierId{5}}));
  engine_->inspect(kSm, SlotId{0}, state);
  EXPECT_EQ(state, SlotState{});
}

TEST_P(RtlEngine, NamesAFailedAssertionWithItsFileAndLine) {
  launch();
  vote(0, 0);
  EXPECT_THAT([&] { vote(0, 0); }, ThrowsMessage<CheckFailure>(AllOf(ContainsRegex("cbar_unit_checker.sv:[0-9]+"),
                                                                     HasSubstr("sm_holds_stopped_lanes"))));
}

TEST_P(RtlEngine, RefusesASizeThatItWasNotBuiltForAndNamesTheOption) {
  const std::pair<unsigned HardwareSizes::*, const char*> options[] = {
      {&HardwareSizes::lanes, "CBAR_RTL_LANES"},
      {&HardwareSizes::warps, "CBAR_RTL_WARPS"},
      {&HardwareSizes::slots, "CBAR_RTL_SLOTS"},
      {&HardwareSizes::block_warps, "CBAR_RTL_BLOCK_WARPS"}};
  for (const auto& [size, option] : options) {
    HardwareSizes sizes = engine_->sizes();
    sizes.*size *= 2;
    EXPECT_THAT([&] { make_rtl_engine(sizes, {.assembled = GetParam()}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(option)));
  }
}

INSTANTIATE_TEST_SUITE_P(, RtlEngine, testing::Bool(), [](const auto& info) { return info.param ? "Top" : "Parts"; });

TEST(RtlTop, RefusesAnotherNumberOfSms) {
  HardwareSizes sizes = built_rtl_sizes(true);
  sizes.sms = sizes.links = sizes.sms % kMaxLinks + 1;
  EXPECT_THAT([&] { make_rtl_engine(sizes, {.assembled = true}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("CBAR_RTL_TOP_SMS")));
}

TEST(RtlParts, ServeManyInterconnectsAndLeaveIdleUnitsAlone) {
  HardwareSizes sizes = built_rtl_sizes(false);
  sizes.sms = 40;
  sizes.links = 7;
  const auto engine = make_rtl_engine(sizes, {});
  engine->reset();
  const Command launch{.place = {.cluster_size = 1, .group_size = 1, .warps = 1}, .data = 1};
  engine->tick({{{.sm = SmId{38}, .command = launch}}});
  while (!engine->outputs(SmId{38}).event && engine->now() < kTimeout) {
    for (const SmId sm : engine->active()) EXPECT_EQ(sm, SmId{38});
    engine->tick({});
  }
  EXPECT_EQ(engine->outputs(SmId{38}).event, SlotEvent{SlotEventKind::kStarted});
}

}  // namespace
}  // namespace cbar
