// What lockstep notices, and how it words it.
#include "tb/env/engines/lockstep.h"

#include <gmock/gmock.h>

#include "verif/env/engines/tampered_model.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class Lockstep : public testing::Test {
 protected:
  // The message of the failure that an operation leads to.
  static std::string failure_of(const BenchWarp& warp, const Op& op) {
    try {
      warp.run(op);
    } catch (const CheckFailure& failure) {
      return failure.what();
    }
    return "no failure";
  }

  Tampering rtl;
  PortBench bench{make_lockstep(make_model_engine({}, false), std::make_unique<TamperedModel>(rtl))};
  BenchCluster cluster = bench.launch({.first_sm = 3});
  BenchBlock block = cluster[0];
};

TEST_F(Lockstep, StopsInTheFirstWrongCycleAndNamesTheSmTheSignalAndBothValues) {
  rtl.outputs = [](SmOutputs& out) {
    if (out.wake) out.wake->warps = 1;
  };
  EXPECT_EQ(failure_of(block[0], Op::sync(0)), "no failure");
  const Cycle wake = bench.engine().now() + 3;
  EXPECT_EQ(failure_of(block[1], Op::sync(0)), "model and RTL disagree in cycle " + std::to_string(wake) +
                                                   " on SM 3: wake.warps is 0x3 in the model and 0x1 in the RTL");
  EXPECT_EQ(bench.engine().now(), wake);
}

TEST_F(Lockstep, ShowsEachSidesOwnValueOfEveryLevel) {
  const auto failure_with = [&](auto member, std::uint64_t value) {
    rtl.outputs = [=](SmOutputs& out) { out.*member = value; };
    return failure_of(block[0], Op::exit().from(0));
  };
  EXPECT_THAT(failure_with(&SmOutputs::waiting, bit(63)),
              EndsWith("waiting is 0x0 in the model and 0x8000000000000000 in the RTL"));
  EXPECT_THAT(failure_with(&SmOutputs::begun, 5), EndsWith("begun is 0 in the model and 5 in the RTL"));
  EXPECT_THAT(failure_with(&SmOutputs::alarm, 7), EndsWith("alarm is none in the model and 7 in the RTL"));
  EXPECT_THAT(failure_with(&SmOutputs::down_ready, 0), EndsWith("down_ready is 1 in the model and 0 in the RTL"));
}

TEST_F(Lockstep, ShowsAllOfAnOutputThatOnlyOneSideHas) {
  rtl.outputs = [](SmOutputs& out) { out.wake.reset(); };
  EXPECT_THAT(failure_of(block[0], Op::cluster_test()),
              EndsWith("wake is {warps=0x1 lanes=0xffffffff result=0} in the model and none in the RTL"));
}

TEST_F(Lockstep, NamesEnumeratorsWithWords) {
  rtl.outputs = [](SmOutputs& out) {
    if (out.up) out.up->kind = UpKind::kLeave;
  };
  EXPECT_THAT(failure_of(block[0], Op::cluster_status()),
              EndsWith("up.kind is query in the model and leave in the RTL"));
}

TEST_F(Lockstep, FindsWrongStateThatNoOutputShows) {
  rtl.state = [](SlotState& state) { state.block.named[7].arrivals = 2; };
  EXPECT_THAT(failure_of(block[0], Op::sync(7)),
              EndsWith("on SM 3: slot[0].block.named[7].arrivals is 1 in the model and 2 in the RTL"));
}

TEST_F(Lockstep, ComparesTheStateAfterAScan) {
  block[0].run(Op::init(1));
  block[0].run(Op::try_wait(0, 100));
  rtl.state = [](SlotState& state) { state.block.warps[0].park.lanes = 1; };
  EXPECT_THAT([&] { bench.pass(200); }, testing::ThrowsMessage<CheckFailure>(HasSubstr("warps[0].park.lanes is 0x0")));
}

TEST_F(Lockstep, ComparesTheBus) {
  rtl.bus.interrupt = true;
  EXPECT_THAT(failure_of(block[0], Op::sync(0)), EndsWith("on the bus: interrupt is 0 in the model and 1 in the RTL"));
}

TEST_F(Lockstep, ComparesWhenTheClockMayStop) {
  rtl.always_idle = true;
  EXPECT_THAT(failure_of(block[0], Op::sync(0)), HasSubstr("on when the clock must run: the next cycle is "));
}

TEST_F(Lockstep, ComparesTheOutputsAfterAReset) {
  rtl.outputs = [](SmOutputs& out) { out.idle = false; };
  bench.reset();
  EXPECT_THAT([&] { bench.pass(1); },
              testing::ThrowsMessage<CheckFailure>(HasSubstr("on SM 0: idle is 1 in the model")));
}

}  // namespace
}  // namespace cbar
