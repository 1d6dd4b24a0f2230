#include "tb/apps/regress/trial.h"

#include <fmt/core.h>

#include <optional>

#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/simulate.h"
#include "tb/apps/regress/journal.h"
#include "tb/env/coverage/coverage.h"
#include "tb/env/files/input_error.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "tb/env/trace/player.h"

namespace cbar {
namespace {

// Many times what any seed needs. An engine that never comes to rest would otherwise run for ever.
constexpr std::uint64_t kTicksOfASeed = 10'000'000;

// One seed in so many has link stages of its own.
constexpr std::uint64_t kSeedsToVary = 5;

class TickLimitReached : public std::runtime_error {
 public:
  TickLimitReached() : std::runtime_error("the run does not come to an end") {}
};

// Lets the parent process see the run go on.
class PulseEngine final : public ForwardingEngine {
 public:
  PulseEngine(std::unique_ptr<Engine> engine, ChildPulse& pulse, std::uint64_t limit, std::uint64_t& operations)
      : ForwardingEngine(std::move(engine)), pulse_(pulse), limit_(limit), operations_(operations) {}

  void reset() override {
    if (limit_ == 0) throw TickLimitReached();  // The first reset is known not to return.
    inner().reset();
  }

  void tick(const CycleInputs& inputs) override {
    pulse_.cycle.store(now(), std::memory_order_relaxed);
    pulse_.ticks.store(++ticks_, std::memory_order_relaxed);
    if (ticks_ >= limit_) throw TickLimitReached();
    for (const SmInputs& driven : inputs.sms) operations_ += driven.issue && outputs(driven.sm).issue_ready ? 1 : 0;
    inner().tick(inputs);
  }

 private:
  ChildPulse& pulse_;
  std::uint64_t limit_;
  std::uint64_t& operations_;
  std::uint64_t ticks_ = 0;
};

std::string describe(const ReplayTotals& totals) {
  return fmt::format("operations {}, expectations met {}, faults {}, lines skipped {}", totals.operations,
                     totals.expectations, totals.faults, totals.skipped);
}

// What the child process does.
class TrialRun {
 public:
  TrialRun(const Trial& trial, ChildPulse& pulse) : trial_(trial), pulse_(pulse), result_{.seed = trial.seed} {}

  TrialResult run() {
    try {
      build();
      drive();
      finish();
    } catch (const std::exception& error) {
      fail(TrialStatus::kBadInput, error);
    }
    return result_;
  }

 private:
  void fail(TrialStatus status, const std::exception& error) {
    result_.status = status;
    result_.message = error.what();
  }

  void build() {
    const TestBench& bench = *trial_.bench;
    TraceHeader header{trial_.seed % 2 == 0 ? bench.full_top.value_or(bench.top) : bench.top,
                       {.assembled = true, .seed = trial_.seed, .allow_faults = true}};
    // The top's links, and the RTL's options, are fixed when it is built. So some seeds do without the top.
    if (trial_.bench->has_parts && trial_.seed % kSeedsToVary == 0) {
      header.sizes = draw_hardware(trial_.seed, header.sizes, !has_rtl(trial_.engine));
      header.setup.assembled = false;
    }
    knobs_ = draw_knobs(trial_.seed, header.sizes, header.setup.assembled);
    knobs_.soak = trial_.soak * header.sizes.sms;
    header.setup.clock_gating = knobs_.clock_gating;
    if (trial_.trace != nullptr) header = trial_.trace->header;
    if (!trial_.waves.path.empty()) waves_.emplace(trial_.waves);

    engine_ = trial_.bench->make_engine({.kind = trial_.engine,
                                         .sizes = header.sizes,
                                         .assembled = header.setup.assembled,
                                         .seed = header.setup.seed,
                                         .clock_gating = header.setup.clock_gating,
                                         .waves = waves_ ? &*waves_ : nullptr,
                                         .coverage_file = trial_.rtl_coverage});
    const bool random = trial_.trace == nullptr;
    if (random) engine_ = with_coverage(std::move(engine_), knobs_.clock_gating, hits_);
    const std::uint64_t limit =
        std::min(trial_.stop_at_tick, random ? kTicksOfASeed + 2 * knobs_.soak : Trial::kUnlimited);
    engine_ = std::make_unique<PulseEngine>(std::move(engine_), pulse_, limit, result_.operations);
    if (trial_.record.empty()) return;
    auto recorder = with_recorder(std::move(engine_), trial_.record, header.setup);
    recorder_ = recorder.get();
    engine_ = std::move(recorder);
  }

  void drive() {
    try {
      simulate([&] {
        if (trial_.trace != nullptr) {
          result_.message = describe(play_trace(*engine_, *trial_.trace));
        } else {
          run_random_stimulus(*engine_, trial_.seed, knobs_, [&] { return hits_.size(); });
        }
      });
    } catch (const CheckFailure& error) {
      fail(TrialStatus::kMismatch, error);
    } catch (const TraceFailure& error) {
      fail(TrialStatus::kUnmet, error);
    } catch (const InputError& error) {
      fail(TrialStatus::kBadInput, error);
    } catch (const TickLimitReached& error) {
      fail(TrialStatus::kHung, error);
    } catch (const std::exception& error) {
      fail(TrialStatus::kCrashed, error);
    }
  }

  void finish() {
    result_.cycle = engine_->now();
    result_.ticks = pulse_.ticks;
    // A failing seed proves nothing about what it has touched.
    if (result_.status == TrialStatus::kPassed) result_.coverage = hits_.to_hex();
    if (recorder_ != nullptr) recorder_->finish();
    if (waves_ && result_.status != TrialStatus::kPassed)
      waves_->mark(result_.cycle, name(result_.status), result_.message);
    if (waves_) waves_->close();
  }

  const Trial& trial_;
  ChildPulse& pulse_;
  TrialResult result_;
  StimulusKnobs knobs_;
  CoverageHits hits_;
  std::optional<Waves> waves_;
  std::unique_ptr<Engine> engine_;
  RecordingEngine* recorder_ = nullptr;
};

}  // namespace

std::unique_ptr<ChildProcess> start_trial(const Trial& trial) {
  return std::make_unique<ChildProcess>([&](ChildPulse& pulse) { return to_json_line(TrialRun(trial, pulse).run()); },
                                        trial.timeout);
}

TrialResult result_of(const ChildProcess& ended, std::uint64_t seed) {
  if (ended.state() == ChildProcess::State::kReturned) return result_from_json(ended.returned());
  const bool hung = ended.state() == ChildProcess::State::kHung;
  const Cycle cycle = ended.pulse().cycle;
  std::string message = hung ? fmt::format("the engine hangs in cycle {}", cycle)
                             : fmt::format("the engine crashes in cycle {}: {}", cycle, ended.cause_of_death());
  if (!ended.printed().empty()) message += '\n' + ended.printed();
  return {seed, hung ? TrialStatus::kHung : TrialStatus::kCrashed, message, cycle, ended.pulse().ticks};
}

TrialResult run_trial(const Trial& trial) {
  // A process that dies would leave half-written files behind, so the run that finds out writes none.
  Trial scout = trial;
  scout.record.clear();
  scout.waves = {};
  const std::unique_ptr<ChildProcess> child = start_trial(scout);
  child->wait();
  TrialResult result = result_of(*child, trial.seed);
  if (trial.record.empty() && trial.waves.path.empty()) return result;

  Trial writer = trial;
  if (child->state() != ChildProcess::State::kReturned) writer.stop_at_tick = result.ticks;
  // It is known to end, and writing waves can take long.
  if (result.ticks != 0) writer.timeout = ChildProcess::Duration::max();
  const std::unique_ptr<ChildProcess> second = start_trial(writer);
  second->wait();
  const TrialResult written = result_of(*second, trial.seed);
  return written.status == TrialStatus::kBadInput ? written : result;
}

}  // namespace cbar
