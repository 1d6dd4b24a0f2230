// The C side of the monitor, called as a simulator calls it, on the ports of the model under random stimulus.
#include "tb/env/dpi/dpi.h"

#include <gmock/gmock.h>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/simulate.h"
#include "tb/env/dpi/unit_vectors.h"
#include "tb/env/stimulus/random_stimulus.h"

namespace cbar {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr HardwareSizes kSizes{
    .sms = 3, .links = 3, .lanes = 16, .warps = 13, .slots = 5, .block_warps = 7, .options = {.queue_depth = 2}};

void* open_unit(const std::string& name, int group, bool predict, const HardwareSizes& sizes = kSizes) {
  return cbar_open(name.c_str(), group, predict, sizes.lanes, sizes.warps, sizes.slots, sizes.block_warps,
                   low_bits(kOptionSwitches.size()), sizes.options.queue_depth, sizes.options.sync_masks,
                   vector_width<UnitEdge>(kSizes), vector_width<UnitResponse>(kSizes));
}

template <class Ports>
auto to_vector(Ports ports) {
  std::array<std::uint32_t, 64> words{};
  walk(packing::bit_writer(kSizes, words, vector_width<Ports>(kSizes)), ports);
  return words;
}

std::string check(void* unit, const UnitEdge& edge, const UnitResponse& shown) {
  return cbar_check(unit, to_vector(edge).data(), to_vector(shown).data());
}

// Has a monitor on each unit, and stops the unit's clock as the top does.
class MonitoredModel final : public ForwardingEngine {
 public:
  MonitoredModel(int group, bool predict) : ForwardingEngine(make_model_engine(kSizes, false)) {
    for (unsigned sm = 0; sm < kSizes.sms; ++sm) units_.push_back(open_unit("u" + std::to_string(sm), group, predict));
  }
  ~MonitoredModel() override { std::ranges::for_each(units_, cbar_close); }

  void reset() override {
    for (void* unit : units_) raise(check(unit, {}, {}));
    inner().reset();
  }

  void tick(const CycleInputs& inputs) override {
    for (unsigned sm = 0; sm < kSizes.sms; ++sm) {
      const auto driven = std::ranges::find(inputs.sms, static_cast<SmId>(sm), &SmInputs::sm);
      sample(units_[sm], driven == inputs.sms.end() ? SmInputs{} : *driven, outputs(static_cast<SmId>(sm)));
    }
    inner().tick(inputs);
  }

  void finish(Cycle later = 0) { raise(cbar_finish(units_[0], now() + later)); }

  std::function<void(UnitOutputs&)> tamper = [](UnitOutputs& /*outputs*/) {};
  unsigned stopped_edges = 0;

 private:
  static void raise(const std::string& error) {
    if (!error.empty()) throw CheckFailure(error);
  }

  void sample(void* unit, const SmInputs& in, const SmOutputs& out) {
    const auto time = static_cast<std::uint32_t>(now());
    const bool rings = out.alarm && static_cast<std::int32_t>(time - *out.alarm) >= 0;
    if (out.idle && !in.issue && !in.command && !out.down && !rings) {
      ++stopped_edges;
      return;
    }
    const DownLink link{in.stall_down ? std::nullopt : out.down, out.up_ready && !in.stall_up};
    UnitResponse shown{{out.issue_ready, out.command_ready, out.idle, out.commit, out.waiting, out.alarm, out.wake,
                        out.event, out.fault, out.memory},
                       {out.up, out.down_ready, out.begun}};
    tamper(shown.sm);
    raise(check(unit, {true, {time, in, link}}, shown));
  }

  std::vector<void*> units_;
};

void run_seeds(MonitoredModel& model, unsigned seeds) {
  simulate([&] {
    for (unsigned seed = 1; seed <= seeds; ++seed) {
      StimulusKnobs knobs = draw_knobs(seed, kSizes, false);
      knobs.operations = 300;
      knobs.program_length = std::min(knobs.program_length, 100U);
      run_random_stimulus(model, seed, knobs);
      model.finish();
    }
  });
}

template <class... Words>
auto fails_with(const Words&... words) {
  return testing::ThrowsMessage<CheckFailure>(AllOf(HasSubstr(words)...));
}

void flip_results(UnitOutputs& outputs) {
  if (outputs.wake) outputs.wake->result ^= 2;
}

TEST(Monitor, PassesRightHardwareWhoseClocksStop) {
  MonitoredModel model(0, true);
  run_seeds(model, 40);
  EXPECT_GT(model.stopped_edges, 0);
}

TEST(Monitor, TheScoreboardFindsAWrongResultAndNamesTheInstances) {
  MonitoredModel model(0, false);
  model.tamper = flip_results;
  EXPECT_THAT([&] { run_seeds(model, 1); }, fails_with("result", "SM 2 is u2"));
}

TEST(Monitor, ThePredictorFindsAWrongResultAndNamesThePort) {
  MonitoredModel model(-1, true);
  model.tamper = flip_results;
  EXPECT_THAT([&] { run_seeds(model, 1); }, fails_with("predictor: cycle", "wake is {", "}, not {"));
}

TEST(Monitor, AWakeThatNeverComesIsFoundAtTheEndThoughEveryClockHasStopped) {
  MonitoredModel model(0, false);
  model.tamper = [](UnitOutputs& outputs) { outputs.wake.reset(); };
  simulate([&] {
    const auto give = [&](const SmInputs& inputs) {
      model.tick({.sms = {inputs}});
      while (model.next_activity() != kNever) model.tick({});
    };
    model.reset();
    give({.command = Command{.place = {.cluster_size = 1, .group_size = 1, .warps = 1}, .data = 1}});
    give({.issue = Operation{.opcode = Opcode::kSync, .lanes = 1}});
  });
  EXPECT_THAT([&] { model.finish(2000); }, fails_with("wake", "SM 0 is u0"));
}

TEST(Monitor, AnInputThatBreaksADutyIsNamedOnce) {
  void* unit = open_unit("u", -1, true);
  const UnitEdge issue{true, {.sm = {.issue = Operation{.slot = SlotId{7}}}}};
  EXPECT_EQ(check(unit, {}, {}), "");
  EXPECT_EQ(check(unit, issue, {}), "issue_i: there is no such slot");
  EXPECT_EQ(check(unit, issue, {}), "");
  cbar_close(unit);
}

TEST(Monitor, WrongSizesAndAFileThatCannotBeWrittenAreErrors) {
  const auto first_error = [](const HardwareSizes& sizes) {
    void* unit = open_unit("u", 0, true, sizes);
    std::string error = check(unit, {}, {});
    EXPECT_THAT(cbar_write_coverage(unit, "/nonexistent/c.tsv"), HasSubstr("cannot write '/nonexistent/c.tsv'"));
    cbar_close(unit);
    return error;
  };
  EXPECT_THAT(first_error({.lanes = 4}), HasSubstr("lanes must be"));
  EXPECT_THAT(first_error({}), HasSubstr("not as wide as the sizes"));
}

}  // namespace
}  // namespace cbar
