#include "tb/env/trace/trace.h"

#include <gmock/gmock.h>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/simulate.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/files/input_error.h"
#include "tb/env/scoreboard/scoreboard.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "tb/env/trace/player.h"

namespace cbar {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr HardwareSizes kSizes{.sms = 4, .links = 4};

Trace parse(const std::string& body) { return parse_trace("cbar-trace 1\n" + body, "t", kSizes); }

ReplayTotals play(const std::string& body) {
  return play_trace(*with_scoreboard(make_tlm_engine(kSizes, true)), parse("launch warps=0-1\n" + body));
}

template <class Error, class Action>
void expect_errors(Action action, std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& each : cases) {
    EXPECT_THAT([&] { action(each.first); }, ThrowsMessage<Error>(HasSubstr(each.second))) << each.first;
  }
}

TEST(TraceText, IsWrittenBackInOneSpelling) {
  const Trace trace = parse(
      "\n  # note\n@0x10\tsm3 offer  red_or warp=2 lanes=0-3,8 aligned=1 # why\r\n"
      "expect wake warps=0x1d\n");
  EXPECT_EQ(format_line(trace.lines.at(0)), "@16 sm3 offer red_or warp=2 lanes=0x10f aligned");
  EXPECT_EQ(format_line(trace.lines.at(1)), "sm0 expect wake warps=0,2-4");
  EXPECT_EQ(trace.lines[1].number, 5U);
}

TEST(TraceText, OtherSizesMeanSeparateParts) {
  EXPECT_TRUE(parse("hardware seed=5").header.setup.assembled);
  const TraceHeader header = parse("hardware sms=40 warps=8\nallow skips").header;
  EXPECT_EQ(header, (TraceHeader{{40, 16, 32, 8, 32, 8}, {.seed = 1}, true}));
  EXPECT_EQ(parse_trace(format_header(header), "t", kSizes).header, header);
}

TEST(TraceText, ErrorsGiveTheLineAndTheCause) {
  expect_errors<InputError>([](const char* text) { parse_trace(text, "t", kSizes); },
                            {{"", "t: is empty"}, {"\nsync", "t:2: this is no trace"}, {"cbar-trace 2", "version 1"}});
  expect_errors<InputError>(parse, {{"\nsyncc warp=0", "t:3: 'syncc' is unknown; did you mean 'sync'?"},
                                    {"sync", "needs warp="},
                                    {"sync warp", "needs a value"},
                                    {"sync warp=64", "expected 0 to 63"},
                                    {"sync warp=1 warp=1", "given twice"},
                                    {"sync warp=1 lane=1", "did you mean 'lanes'?"},
                                    {"sync warp=1 lanes=5-2", "lanes: "},
                                    {"sync warp=1 lanes=0x100000000", "out of range"},
                                    {"sm4 sync warp=0", "expected 0 to 3"},
                                    {"@5", "must follow"},
                                    {"expect sm1 wake warps=0", "out of place"},
                                    {"expect wake warps=none", "empty"},
                                    {"offer reset", "can be offered"},
                                    {"reset\nallow faults", "before the first action"},
                                    {"hardware lanes=24", "8, 16, 32 or 64"},
                                    {"hardware sms=9\nread address=0", "has registers"}});
}

TEST(TracePlayer, EveryKindOfExpectationCanFail) {
  expect_errors<TraceFailure>(
      play, {{"sync warp=0\nexpect wake warps=0", "t:4: the wake never comes"},
             {"cluster_test warp=0\nexpect wake warps=0 result=1", "the result 0"},
             {"cluster_test warp=0\nexpect wake warps=0\nexpect wake warps=0", "t:5: the wake never comes"},
             {"latency cycles=9\nmbar_init warp=0 count=1\nexpect wake warps=0 cycles=5", "cycles after"},
             {"arrive warp=0 count=64\nexpect waiting warps=0", "the lanes 0x0 wait"},
             {"sync warp=0 id=16\nexpect bad_count", "there was the fault {kind=bad_barrier_id"},
             {"sync warp=0 id=16", "t:3: SM 0 reports the fault"},
             {"arrive warp=0 count=96\narrive warp=0 count=96", "the warning {kind=arrived_twice"},
             {"expect quiet", "the event never comes"},
             {"save part=live warp=0\nexpect saved data=1", "the data 0xffffffff"},
             {"poke data=5\nexpect word data=6", "the word is 0x5"},
             {"expect interrupt", "is low"},
             {"read address=0x14 result=1", "holds 0x0"},
             {"read address=0xffc", "gives an error"},
             {"sync warp=0\nsync warp=0", "t:4: the lanes still wait"}});
}

TEST(TracePlayer, RefusesWhatAnSmMayNotDrive) {
  expect_errors<InputError>(play, {{"sync warp=5", "t:3: the warp"},
                                   {"exit warp=0 lanes=0\nsync warp=0 lanes=0", "not live"},
                                   {"sync warp=0 lanes=none", "no live lane"},
                                   {"launch warps=2", "not free"},
                                   {"launch slot=1 cluster=1 warps=1", "another block has"},
                                   {"launch slot=1 warps=2", "this rank already"},
                                   {"launch slot=1 cluster=1 cluster_size=3 group_size=2 warps=2", "does not divide"},
                                   {"launch slot=1 cluster=1 warps=2 data=0x100000000", "has no lane"},
                                   {"free", "not quiet"},
                                   {"save_block", "not quiet"},
                                   {"resume", "not been loaded"},
                                   {"restore_block slot=1 warps=2", "no save_block"}});
}

TEST(TracePlayer, ALoadThatWasLeftOutHarmsNoBlock) {
  constexpr HardwareSizes kLean{.sms = 4, .links = 4, .options = {.contexts = false}};
  const Trace trace = parse_trace(
      "cbar-trace 1\nallow faults\nlaunch warps=0\nmbar_init warp=0 count=1\nwait cycles=50\nload warps=1\n"
      "mbar_arrive warp=0 count=1\n",
      "t", kLean);
  EXPECT_EQ(play_trace(*make_tlm_engine(kLean, true), trace).faults, 1);
}

TEST(TracePlayer, ALaunchThroughTheRegistersForgetsTheEventsOfTheSlotsLastBlock) {
  const char* lonely_rank =
      "quiesce\nfree\nwait cycles=50\nwrite address=0xa4 data=0x01020009\nwrite address=0xa8 data=1\n"
      "write address=0xb0 data=1\nwrite address=0xb8 data=0\nwait cycles=50\nexpect started\n";
  EXPECT_THAT([&] { play(lonely_rank); }, ThrowsMessage<std::runtime_error>(HasSubstr("started")));
}

// Keeps everything that crosses the ports of a unit.
class PinLog final : public ForwardingEngine {
 public:
  struct Entry {
    Cycle cycle;
    SmInputs inputs;
    std::optional<ApbRequest> bus;
    SmOutputs outputs;
    bool operator==(const Entry&) const = default;
  };

  PinLog(std::unique_ptr<Engine> engine, std::vector<Entry>& log) : ForwardingEngine(std::move(engine)), log_(log) {}

  void tick(const CycleInputs& inputs) override {
    for (const SmInputs& driven : inputs.sms) log_.push_back({now(), driven, {}, outputs(driven.sm)});
    if (inputs.bus) log_.push_back({now(), {}, inputs.bus, {}});
    inner().tick(inputs);
  }

 private:
  std::vector<Entry>& log_;
};

class RecordedSeed : public testing::TestWithParam<unsigned> {
 protected:
  // Call inside `simulate`.
  Trace record(bool commands_by_registers = true) {
    StimulusKnobs knobs = draw_knobs(GetParam(), kSizes, true);
    knobs.operations = 1500;
    if (!commands_by_registers) knobs.by_registers = 0;
    totals_ = run_random_stimulus(*recorder_, GetParam(), knobs);
    recorder_->finish();
    Trace trace = read_trace(path_, kSizes);
    std::remove(path_.c_str());
    return trace;
  }

  std::string path_ = testing::TempDir() + "cbar-" + std::to_string(getpid()) + ".trace";
  std::vector<PinLog::Entry> recorded_;
  std::unique_ptr<RecordingEngine> recorder_ =
      with_recorder(std::make_unique<PinLog>(make_model_engine(kSizes, true), recorded_), path_,
                    {.assembled = true, .allow_faults = true});
  StimulusTotals totals_;
};

TEST_P(RecordedSeed, ReplaysCycleForCycle) {
  std::vector<PinLog::Entry> replayed;
  PinLog engine(make_model_engine(kSizes, true), replayed);
  simulate([&] { EXPECT_EQ(play_trace(engine, record()).skipped, 0U); });
  ASSERT_GT(recorded_.size(), 1000U);
  const auto differs = std::mismatch(recorded_.begin(), recorded_.end(), replayed.begin(), replayed.end());
  ASSERT_TRUE(differs.first == recorded_.end()) << "cycle " << differs.first->cycle;
  EXPECT_EQ(replayed.size(), recorded_.size());
}

// The scoreboard refuses an input that an SM may not drive.
TEST_P(RecordedSeed, StaysLegalWithOtherTimingAndLostLines) {
  simulate([&] {
    Trace trace = record(false);  // The registers cannot hold back or skip a command.
    // A race that ends otherwise may leave a cluster waiting, and its later lines are then skipped.
    EXPECT_GT(play_trace(*with_scoreboard(make_tlm_engine(kSizes, true)), trace).operations, totals_.operations / 4);
    std::erase_if(trace.lines, [](const TraceLine& line) {
      const bool restores = line.verb == TraceVerb::kCommand && line.kind == index(CommandKind::kRestore);
      return line.number % 37 == 0 && !restores;
    });
    EXPECT_GT(play_trace(*with_scoreboard(make_tlm_engine(kSizes, true)), trace).skipped, 0U);
  });
}

INSTANTIATE_TEST_SUITE_P(Seeds, RecordedSeed, testing::Range(1U, 13U));

}  // namespace
}  // namespace cbar
