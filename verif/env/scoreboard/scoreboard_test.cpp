// Each check of the scoreboard fails when an engine's outputs are tampered with, and none when they are only late.
#include "tb/env/scoreboard/scoreboard.h"

#include <gmock/gmock.h>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/simulate.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/scoreboard/response_timer.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {
namespace {

using testing::HasSubstr;

constexpr HardwareSizes kSizes{.sms = 2, .links = 2};
constexpr Cycle kLongEnough = 3 * ResponseTimer::kQuietCycles;

using Tampering = std::function<void(SmOutputs&)>;

// Lets a test change what SM 0 shows.
class Tamperer : public ForwardingEngine {
 public:
  Tamperer(std::unique_ptr<Engine> engine, const Tampering& tampering)
      : ForwardingEngine(std::move(engine)), tampering_(tampering) {}

  std::span<const SmId> active() const override { return kBoth; }
  const SmOutputs& outputs(SmId sm) const override { return sm == kBoth[0] ? shown_ : inner().outputs(sm); }
  Cycle next_activity() const override { return shown_.wake ? now() : inner().next_activity(); }

  void tick(const CycleInputs& inputs) override {
    inner().tick(inputs);
    shown_ = inner().outputs(kBoth[0]);
    if (tampering_) tampering_(shown_);
  }

 private:
  static constexpr std::array kBoth{SmId{0}, SmId{1}};

  const Tampering& tampering_;
  SmOutputs shown_;
};

// Rank 0 of a cluster of two blocks of two warps is on the SM that is tampered with.
class Checks : public testing::Test {
 protected:
  explicit Checks(std::unique_ptr<Engine> engine = make_tlm_engine(kSizes, false))
      : bench_(with_scoreboard(std::make_unique<Tamperer>(std::move(engine), tampering_))) {}

  // What the scoreboard says while `action` runs and for some time after.
  std::string failure(const Tampering& tampering, const std::function<void()>& action) {
    tampering_ = tampering;
    try {
      action();
      bench_.pass(kLongEnough);
    } catch (const CheckFailure& failure) {
      return failure.what();
    }
    return "";
  }

  std::string failure(const Tampering& tampering, const Op& op) {
    return failure(tampering, [&] { block_[0].run(op); });
  }

  template <class Item>
  static Tampering lose(std::optional<Item> SmOutputs::*port) {
    return [port](SmOutputs& shown) { (shown.*port).reset(); };
  }

  template <class Item, class Value>
  static Tampering change(std::optional<Item> SmOutputs::*port, Value Item::*field, std::type_identity_t<Value> value) {
    return [=](SmOutputs& shown) {
      if (auto& item = shown.*port) *item.*field = value;
    };
  }

  // Shows the item with each commit.
  template <class Item>
  static Tampering forge(std::optional<Item> SmOutputs::*port, const Item& item) {
    return [=](SmOutputs& shown) {
      if (shown.commit) shown.*port = item;
    };
  }

  static Tampering answer(std::uint32_t result) { return change(&SmOutputs::wake, &Wake::result, result); }

  Tampering tampering_;
  PortBench bench_;
  BenchCluster cluster_ = bench_.launch({.blocks = 2});
  BenchBlock block_ = cluster_[0];
};

const Op kLoneSync = Op::sync(0).count(32);

TEST_F(Checks, EarlyWakeIsReportedWithItsPlaceAndBothValues) {
  const Cycle cycle = bench_.engine().now() + 1;
  EXPECT_EQ(failure(forge(&SmOutputs::wake, Wake{0b10, kWholeWarp}), [&] { block_[1].run(Op::sync(0)); }),
            "scoreboard: cycle " + std::to_string(cycle) +
                ", SM 0, slot 0, warp 1: lanes are woken early\n"
                "  expected: no wake of lanes 0xffffffff\n"
                "  seen:     {warps=0x2 lanes=0xffffffff result=0}");
}

TEST_F(Checks, DuplicatedWake) {
  const Tampering repeat = [last = std::optional<Wake>()](SmOutputs& shown) mutable {
    if (!shown.wake) shown.wake = last;
    last = shown.wake;
  };
  EXPECT_THAT(failure(repeat, kLoneSync), HasSubstr("lanes are woken that do not wait"));
}

TEST_F(Checks, WakeOfTooFewLanes) {
  EXPECT_THAT(failure(change(&SmOutputs::wake, &Wake::lanes, kLowHalf), kLoneSync), HasSubstr("leaves out some lanes"));
}

TEST_F(Checks, WakeOfNoLane) {
  EXPECT_THAT(failure(change(&SmOutputs::wake, &Wake::lanes, 0), kLoneSync), HasSubstr("names no live lane"));
}

TEST_F(Checks, WakeOfNoWarp) {
  EXPECT_THAT(failure(change(&SmOutputs::wake, &Wake::warps, 0), kLoneSync), HasSubstr("names no warp"));
}

TEST_F(Checks, WakeOfAWarpOutsideAnyBlock) {
  EXPECT_THAT(failure(change(&SmOutputs::wake, &Wake::warps, 0x101), kLoneSync), HasSubstr("in no running block"));
}

TEST_F(Checks, WrongResult) { EXPECT_THAT(failure(answer(3), Op::popc(0, 0x3).count(32)), HasSubstr("wrong result")); }

TEST_F(Checks, LostWake) { EXPECT_THAT(failure(lose(&SmOutputs::wake), kLoneSync), HasSubstr("a wake is overdue")); }

TEST_F(Checks, EngineThatHasLostAWakeIsNotLeftAlone) {
  tampering_ = lose(&SmOutputs::wake);
  block_[0].run(kLoneSync);
  EXPECT_NE(bench_.engine().next_activity(), kNever);
}

TEST_F(Checks, LostWakeWhileAnotherSmStaysBusy) {
  const auto keep_busy = [&] {
    block_[0].queue(kLoneSync);
    cluster_[1][0].run(Op::init(MbarrierWord::kLimit));
    for (Cycle count = 0; count < ResponseTimer::kBusyCycles; ++count)
      cluster_[1][0].queue(Op::mbar_arrive().by_copy());
    bench_.pass(3 * ResponseTimer::kBusyCycles / 2);
    ADD_FAILURE() << "the wake is not missed while the other SM is busy";
  };
  EXPECT_THAT(failure(lose(&SmOutputs::wake), keep_busy), HasSubstr("a wake is overdue"));
}

TEST_F(Checks, DrainThatOvertakesAWake) {
  const auto leave = [&] {
    block_[0].queue(kLoneSync);
    bench_.quiesce(cluster_);
  };
  EXPECT_THAT(failure(lose(&SmOutputs::wake), leave), HasSubstr("drained before its wake"));
}

TEST_F(Checks, LostCommit) {
  EXPECT_THAT(failure(lose(&SmOutputs::commit), Op::sync(0)), HasSubstr("the commit of an operation is overdue"));
}

TEST_F(Checks, CommitOfAnotherSlot) {
  EXPECT_THAT(failure(change(&SmOutputs::commit, &Commit::slot, SlotId{1}), kLoneSync), HasSubstr("oldest input"));
}

TEST_F(Checks, LostEvent) {
  tampering_ = lose(&SmOutputs::event);
  EXPECT_THROW(bench_.launch({}), CheckFailure);
  EXPECT_THAT(failure({}, [] {}), HasSubstr("an event is overdue"));
}

TEST_F(Checks, EventThatIsNotDue) {
  EXPECT_THAT(failure(forge(&SmOutputs::event, SlotEvent{SlotEventKind::kQuiet}), kLoneSync), HasSubstr("is not due"));
}

TEST_F(Checks, WrongSavedWord) {
  const Tampering flip = [](SmOutputs& shown) {
    if (shown.event && shown.event->kind == SlotEventKind::kSaved) shown.event->data ^= 1;
  };
  EXPECT_THAT(failure(flip, [&] { bench_.preempt(cluster_); }), HasSubstr("an event has wrong data"));
}

TEST_F(Checks, WrongSavedTimeOut) {
  block_[0].run(Op::init(1));
  block_[0].run(Op::try_wait(0, 5'000));
  const Tampering lengthen = [](SmOutputs& shown) {
    if (shown.event && shown.event->data >> 32 != 0) shown.event->data += std::uint64_t{10} << 32;
  };
  EXPECT_THAT(failure(lengthen, [&] { bench_.preempt(cluster_); }), HasSubstr("an event has wrong data"));
}

TEST_F(Checks, WrongFault) {
  EXPECT_THAT(failure(change(&SmOutputs::fault, &Fault::kind, FaultKind::kBadCount), Op::sync(16)),
              HasSubstr("expected: {kind=bad_barrier_id"));
}

TEST_F(Checks, ExtraWarning) {
  EXPECT_THAT(failure(forge(&SmOutputs::fault, Fault{FaultKind::kArrivedTwice}), kLoneSync),
              HasSubstr("expected: none"));
}

TEST_F(Checks, LostFault) {
  EXPECT_THAT(failure(lose(&SmOutputs::fault), Op::sync(16)), HasSubstr("a fault or warning is overdue"));
}

TEST_F(Checks, FaultThatFreezesAnotherCluster) {
  bench_.launch_block(1)[0].run(Op::sync(16));
  EXPECT_THAT(failure(change(&SmOutputs::commit, &Commit::dropped, true), kLoneSync), HasSubstr("no fault or abort"));
}

TEST_F(Checks, FaultThatDoesNotFreezeItsOwnBlock) {
  block_[1].run(Op::sync(16));
  EXPECT_THAT(failure(change(&SmOutputs::commit, &Commit::dropped, false), kLoneSync),
              HasSubstr("in a frozen cluster"));
}

TEST_F(Checks, FaultThatNeverFreezesTheRestOfItsCluster) {
  cluster_[1][0].run(Op::sync(16));
  bench_.pass(kLongEnough);
  EXPECT_THAT(failure(change(&SmOutputs::commit, &Commit::dropped, false), kLoneSync),
              HasSubstr("in a frozen cluster"));
}

TEST_F(Checks, WrongMbarrierWrite) {
  EXPECT_THAT(failure(change(&SmOutputs::memory, &WordRequest::data, 0), Op::init(1)), HasSubstr("write is wrong"));
}

TEST_F(Checks, LostMbarrierWrite) {
  const Tampering lose_writes = [](SmOutputs& shown) {
    if (shown.memory && shown.memory->write) shown.memory.reset();
  };
  EXPECT_THAT(failure(lose_writes, Op::init(1)), HasSubstr("an mbarrier write is overdue"));
}

TEST_F(Checks, ReadOfTheWrongWord) {
  EXPECT_THAT(failure(change(&SmOutputs::memory, &WordRequest::address, 8), Op::init(1)), HasSubstr("the wrong word"));
}

TEST_F(Checks, ReadWithoutAnOperation) {
  EXPECT_THAT(failure(forge(&SmOutputs::memory, WordRequest{}), kLoneSync), HasSubstr("serves no operation"));
}

TEST_F(Checks, LostRemoteOperation) {
  const auto arrive = [&] { cluster_[1][0].run(Op::mbar_arrive().to_rank(0)); };
  EXPECT_THAT(failure(lose(&SmOutputs::memory), arrive), HasSubstr("an mbarrier step is overdue"));
}

TEST_F(Checks, MbarrierStepOfAnotherOrigin) {
  EXPECT_THAT(failure(change(&SmOutputs::commit, &Commit::origin, Rank{1}), Op::init(1)), HasSubstr("no operation"));
}

TEST_F(Checks, ParkedWaitThatPassesInAnOpenPhase) {
  block_[0].run(Op::init(1));
  EXPECT_THAT(failure(answer(1), Op::try_wait(0, 100)), HasSubstr("a parked wait ends wrongly"));
}

TEST_F(Checks, ParkedWaitThatGivesUpEarly) {
  block_[1].run(Op::init(1));
  block_[1].run(Op::try_wait(0, 100));
  EXPECT_THAT(failure(forge(&SmOutputs::wake, Wake{0b10, 1}), Op::sync(0)), HasSubstr("a parked wait ends wrongly"));
}

TEST_F(Checks, ParkedWaitThatNeverEnds) {
  block_[0].run(Op::init(1));
  EXPECT_THAT(failure(lose(&SmOutputs::wake), Op::try_wait(0, 100)), HasSubstr("the end of a parked wait is overdue"));
}

TEST_F(Checks, StatusThatLeads) {
  EXPECT_THAT(failure(answer(0x20000), Op::cluster_status()), HasSubstr("impossible answer"));
}

TEST_F(Checks, StatusThatMissesAnArrivalOnItsOwnSm) {
  block_[1].run(Op::cluster_arrive());
  EXPECT_THAT(failure(answer(0), Op::cluster_status()), HasSubstr("impossible answer"));
}

TEST_F(Checks, StatusThatContradictsItself) {
  cluster_[1].run_all(Op::cluster_arrive());
  EXPECT_THAT(failure(answer(0b10), Op::cluster_status()), HasSubstr("impossible answer"));
}

TEST_F(Checks, StatusMayLagAnotherSmButNotForEver) {
  cluster_[1].run_all(Op::cluster_arrive());
  EXPECT_EQ(failure(answer(0), Op::cluster_status()), "");
  EXPECT_THAT(failure(answer(0), Op::cluster_status()), HasSubstr("impossible answer"));
}

TEST_F(Checks, TestThatLeads) {
  block_.run_all(Op::cluster_arrive());
  EXPECT_THAT(failure(answer(1), Op::cluster_test()), HasSubstr("impossible answer"));
}

TEST_F(Checks, TestMayLagButNotGoBack) {
  cluster_.run_all(Op::cluster_arrive());
  tampering_ = answer(0);
  EXPECT_EQ(block_[0].run(Op::cluster_test()), 0);
  tampering_ = {};
  EXPECT_EQ(block_[1].run(Op::cluster_test()), 1);
  EXPECT_THAT(failure(answer(0), Op::cluster_test()), HasSubstr("impossible answer"));
}

TEST_F(Checks, WrongWaitingWarps) {
  EXPECT_THAT(failure([](SmOutputs& shown) { shown.waiting = 0; }, Op::sync(0)), HasSubstr("`waiting` is wrong"));
}

TEST_F(Checks, ReadyThatStaysLow) {
  EXPECT_THAT(failure([](SmOutputs& shown) { shown.issue_ready = false; }, kLoneSync), HasSubstr("`issue_ready`"));
}

TEST_F(Checks, CommitOfASlotThatDoesNotExist) {
  const Tampering misplace = change(&SmOutputs::commit, &Commit::slot, SlotId{32});
  EXPECT_THAT(failure(misplace, kLoneSync), HasSubstr("a commit names no slot"));
}

TEST_F(Checks, WakesThatComeLaterThanTheirCommitsPass) {
  const Tampering delay = [line = std::deque<std::optional<Wake>>(40)](SmOutputs& shown) mutable {
    line.push_back(std::exchange(shown.wake, line.front()));
    line.pop_front();
  };
  const auto run_slowly = [&] {
    for (const Op& op : {Op::popc(0, 1), Op::cluster_arrive(), Op::cluster_status(), Op::cluster_wait()}) {
      cluster_.run_all(op);
      // The engine does not know of the delayed wakes, so give it something to do until they are out.
      while (block_.stopped() != 0) cluster_[1][0].run(Op::cluster_test());
    }
  };
  EXPECT_EQ(failure(delay, run_slowly), "");
  EXPECT_EQ(cluster_.stopped(), 0);
}

class LinkChecks : public Checks {
 protected:
  LinkChecks() : Checks(make_model_engine(kSizes, false)) {}

  std::string failure_under_stall(bool SmInputs::*stall, const Tampering& tampering, const Op& op) {
    bench_.stalls(block_.sm).*stall = true;
    block_[0].queue(op);
    bench_.pass(ResponseTimer::kBusyCycles / 16);
    return failure(tampering, [] {});
  }
};

TEST_F(LinkChecks, WithdrawnMemoryRequest) {
  EXPECT_THAT(failure_under_stall(&SmInputs::stall_memory, lose(&SmOutputs::memory), Op::init(1)),
              HasSubstr("an offer changes"));
}

TEST_F(LinkChecks, ChangedUpMessage) {
  EXPECT_THAT(
      failure_under_stall(&SmInputs::stall_up, change(&SmOutputs::up, &UpMessage::phase, true), Op::cluster_status()),
      HasSubstr("an offer changes"));
}

TEST_F(LinkChecks, WithdrawnDownMessage) {
  EXPECT_THAT(failure_under_stall(&SmInputs::stall_down, lose(&SmOutputs::down), Op::cluster_status()),
              HasSubstr("an offer changes"));
}

TEST_F(LinkChecks, InputThatBreaksTheProtocol) {
  block_[0].run(Op::sync(0));
  EXPECT_THAT(failure({}, Op::cluster_test()), HasSubstr("a lane has exited or is stopped"));
}

TEST(RandomStimulus, RaisesNoAlarmOnTheTlmEngine) {
  constexpr HardwareSizes kOdd{.sms = 3, .links = 3, .lanes = 64, .warps = 11, .slots = 5, .block_warps = 7};
  simulate([&] {
    for (std::uint64_t seed = 1; seed <= 40; ++seed) {
      const HardwareSizes sizes = seed % 2 == 0 ? HardwareSizes{} : kOdd;
      const auto engine = with_scoreboard(make_tlm_engine(sizes, true));
      EXPECT_GT(run_random_stimulus(*engine, seed, draw_knobs(seed, sizes, true)).operations, 0);
    }
  });
}

}  // namespace
}  // namespace cbar
