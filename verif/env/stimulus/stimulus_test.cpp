// These run on the `tlm` engine, which throws at any input that an SM may not drive.
#include <gmock/gmock.h>

#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/stimulus/random_stimulus.h"

namespace cbar {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr HardwareSizes kSizes{.sms = 4, .links = 4};

StimulusTotals run(std::uint64_t seed, const HardwareSizes& sizes, const StimulusKnobs& knobs) {
  return run_random_stimulus(*make_tlm_engine(sizes, knobs.transfer_every != 0 || knobs.by_registers != 0), seed,
                             knobs);
}

TEST(RandomStimulus, ProgramsWithoutAPlantedFaultRunToTheirEnd) {
  for (const HardwareSizes& sizes : {kSizes, HardwareSizes{1, 1, 8, 2, 2, 2}, HardwareSizes{7, 3, 64, 13, 5, 7}}) {
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      StimulusKnobs knobs = draw_knobs(seed, sizes, false);
      knobs.faulty = knobs.abort_every = knobs.reset_every = 0;
      const StimulusTotals totals = run(seed, sizes, knobs);
      EXPECT_GE(totals.operations, knobs.operations);
      EXPECT_GT(totals.finished, 0U);
      EXPECT_EQ(totals.faulted + totals.aborted + totals.hung, 0U);
    }
  }
}

TEST(RandomStimulus, MostClustersFinishAndEveryOtherFateOccurs) {
  StimulusTotals sum;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    const StimulusKnobs knobs = draw_knobs(seed, kSizes, true);
    if (knobs.faulty == 100) continue;  // Its purpose is a great many tiny clusters that fault.
    const StimulusTotals totals = run(seed, kSizes, knobs);
    for (const auto count : {&StimulusTotals::finished, &StimulusTotals::faulted, &StimulusTotals::aborted,
                             &StimulusTotals::hung, &StimulusTotals::preemptions, &StimulusTotals::resets}) {
      sum.*count += totals.*count;
    }
  }
  EXPECT_GT(sum.finished, sum.faulted + sum.aborted + sum.hung);
  EXPECT_THAT((std::array{sum.faulted, sum.aborted, sum.hung, sum.preemptions, sum.resets}),
              testing::Each(testing::Gt(0U)));
}

class CountingEngine final : public ForwardingEngine {
 public:
  explicit CountingEngine(const HardwareSizes& sizes) : ForwardingEngine(make_tlm_engine(sizes, false)) {}

  void tick(const CycleInputs& inputs) override {
    const std::size_t before = taken.size();
    for (const SmInputs& sm : inputs.sms) {
      if (sm.issue && outputs(sm.sm).issue_ready) taken.push_back(sm.issue->opcode);
    }
    if (taken.size() - before == sizes().sms) ++cycles_of_all_sms;
    inner().tick(inputs);
  }

  std::vector<Opcode> taken;
  unsigned cycles_of_all_sms = 0;
};

// The ranges are between CUTLASS and FlashAttention-3, in docs/programs.md.
TEST(RandomStimulus, ThePipelineMixIsThatOfMatrixKernels) {
  CountingEngine engine(kSizes);
  StimulusKnobs knobs = draw_knobs(1, kSizes, false);
  use_pipeline_mix(kSizes, knobs);
  knobs.abort_every = knobs.reset_every = 0;
  const StimulusTotals totals = run_random_stimulus(engine, 1, knobs);
  EXPECT_EQ(totals.faulted + totals.hung, 0U);
  for (const auto& [opcode, least, most] : {std::tuple(Opcode::kMbarTryWait, 28, 68),
                                            {Opcode::kMbarArrive, 3, 34},
                                            {Opcode::kMbarCompleteTx, 2, 18},
                                            {Opcode::kCollective, 14, 20}}) {
    const auto percent = static_cast<int>(100 * std::ranges::count(engine.taken, opcode) / engine.taken.size());
    EXPECT_THAT(percent, testing::AllOf(testing::Ge(least), testing::Le(most))) << index(opcode);
  }
}

TEST(RandomStimulus, ASoakMakesAllSmsIssueAtOnce) {
  const HardwareSizes sizes{.sms = 16, .links = 16};
  StimulusKnobs knobs = draw_knobs(1, sizes, false);
  knobs.operations = 0;
  knobs.soak = 100'000;
  CountingEngine engine(sizes);
  const StimulusTotals totals = run_random_stimulus(engine, 1, knobs);
  EXPECT_GE(totals.operations, knobs.soak);
  EXPECT_LT(totals.operations, 2 * knobs.soak);
  EXPECT_GT(engine.cycles_of_all_sms, 1000U);
}

// Hides one kind of output.
class ForgetfulEngine final : public ForwardingEngine {
 public:
  explicit ForgetfulEngine(void (*forget)(SmOutputs&))
      : ForwardingEngine(make_tlm_engine(kSizes, false)), forget_(forget) {}

  const SmOutputs& outputs(SmId sm) const override {
    forget_(shown_[index(sm)] = inner().outputs(sm));
    return shown_[index(sm)];
  }

 private:
  void (*forget_)(SmOutputs&);
  mutable std::array<SmOutputs, kSizes.sms> shown_;
};

void expect_failure(void (*forget)(SmOutputs&), const char* message) {
  ForgetfulEngine engine(forget);
  StimulusKnobs knobs = draw_knobs(1, kSizes, false);
  knobs.reset_every = 0;
  knobs.early_offers = 0;  // The engine within would take them.
  EXPECT_THAT([&] { run_random_stimulus(engine, 1, knobs); }, ThrowsMessage<CheckFailure>(HasSubstr(message)));
}

TEST(RandomStimulus, FailsInsteadOfWaitingForEver) {
  expect_failure([](SmOutputs& shown) { shown.wake.reset(); }, "never ends");
  expect_failure([](SmOutputs& shown) { shown.event.reset(); }, "never answers");
  expect_failure([](SmOutputs& shown) { shown.command_ready = false; }, "never becomes ready");
}

}  // namespace
}  // namespace cbar
