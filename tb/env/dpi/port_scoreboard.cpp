#include "tb/env/dpi/port_scoreboard.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tb/env/scoreboard/scoreboard.h"

namespace cbar {

// Shows after each tick what has been put into `next`.
class PortScoreboard::SampledEngine final : public Engine {
 public:
  explicit SampledEngine(const HardwareSizes& sizes) : next(sizes.sms), sizes_(sizes), shown_(sizes.sms) {
    for (unsigned sm = 0; sm < sizes.sms; ++sm) all_.push_back(static_cast<SmId>(sm));
  }

  const HardwareSizes& sizes() const override { return sizes_; }
  Cycle now() const override { return now_; }
  void reset() override { shown_ = next = std::vector<SmOutputs>(sizes_.sms); }
  std::span<const SmId> active() const override { return all_; }
  const SmOutputs& outputs(SmId sm) const override { return shown_[index(sm)]; }
  const BusOutputs& bus() const override { return bus_; }
  Cycle next_activity() const override { return kNever; }
  void skip_to(Cycle cycle) override { now_ = cycle; }
  void inspect(SmId /*sm*/, SlotId /*slot*/, SlotState& /*state*/) const override {
    throw std::logic_error("a monitor sees only ports");
  }

  void tick(const CycleInputs& /*inputs*/) override {
    ++now_;
    shown_ = next;
    for (SmOutputs& idle : next) idle = {.begun = idle.begun, .waiting = idle.waiting, .alarm = idle.alarm};
  }

  std::vector<SmOutputs> next;

 private:
  HardwareSizes sizes_;
  std::vector<SmId> all_;
  std::vector<SmOutputs> shown_;
  BusOutputs bus_;
  Cycle now_ = 0;
};

void PortScoreboard::add_unit(const std::string& name, const HardwareSizes& sizes) {
  if (names_.size() == kMaxLinks || sizes != sizes_) {
    throw std::invalid_argument("a scoreboard takes up to 16 units of one size; give each interconnect its own Group");
  }
  names_.push_back(name);
  std::ranges::sort(names_, {}, [](const std::string& each) { return std::pair(each.size(), each); });
}

void PortScoreboard::sample(const std::string& name, const UnitEdge& edge, const UnitResponse& shown) {
  const UnitStimulus& in = edge.stimulus;
  if (!edge.running) state_ = State::kInReset;
  if (!edge.running || state_ == State::kOff) return;
  state_ == State::kInReset ? start(in.time) : advance_to(in.time);

  const auto sm = static_cast<SmId>(std::ranges::find(names_, name) - names_.begin());
  if ((clocked_ & bit(sm)) != 0) fail("time_i must grow by one in each cycle");
  clocked_ |= bit(sm);
  inputs_.sms.emplace_back(in.sm).sm = sm;
  // A unit sees its link through any stall, so of the down messages it knows only those that it takes.
  sampled_->next[index(sm)] = {.issue_ready = shown.sm.issue_ready,
                               .command_ready = shown.sm.command_ready,
                               .up_ready = in.link.up_ready,
                               .down_ready = shown.link.down_ready,
                               .idle = shown.sm.idle,
                               .begun = shown.link.begun,
                               .waiting = shown.sm.waiting,
                               .alarm = shown.sm.alarm,
                               .wake = shown.sm.wake,
                               .event = shown.sm.event,
                               .fault = shown.sm.fault,
                               .commit = shown.sm.commit,
                               .memory = shown.sm.memory,
                               .up = shown.link.message,
                               .down = shown.link.down_ready ? in.link.message : std::nullopt};
}

// The units may be busy in the cycle that has not ended, so that one is not taken for idle.
void PortScoreboard::finish(std::uint32_t time) {
  if (state_ == State::kChecking) advance_to(time);
  state_ = State::kOff;
}

void PortScoreboard::start(std::uint32_t time) {
  if (!checked_) {
    HardwareSizes sizes = sizes_;
    sizes.sms = names_.size();
    auto sampled = std::make_unique<SampledEngine>(sizes);
    sampled_ = sampled.get();
    checked_ = with_coverage(with_scoreboard(std::move(sampled)), false, hits_);
  }
  cycle_ = time;
  sampled_->skip_to(cycle_ - 1);  // From 0, this wraps and the first tick wraps back.
  checked_->reset();
  clocked_ = 0;
  inputs_ = last_inputs_ = {};
  state_ = State::kChecking;
}

void PortScoreboard::advance_to(std::uint32_t time) {
  const Cycle cycle = cycle_ + static_cast<std::uint32_t>(time - cycle_);
  try {
    if (cycle_ < cycle) close_cycle();
    if (cycle_ < cycle) close_cycle();  // All are idle from this one on.
    if (cycle_ < cycle) checked_->skip_to(cycle - 1);
  } catch (const CheckFailure& failure) {
    fail(failure.what());
  }
  cycle_ = cycle;
}

void PortScoreboard::close_cycle() {
  checked_->tick(last_inputs_);
  std::swap(last_inputs_, inputs_);
  inputs_.sms.clear();
  clocked_ = 0;
  ++cycle_;
}

void PortScoreboard::fail(const std::string& message) {
  state_ = State::kOff;
  std::string text = message;
  for (unsigned sm = 0; sm < names_.size(); ++sm) text += fmt::format("\n  SM {} is {}", sm, names_[sm]);
  throw CheckFailure(text);
}

}  // namespace cbar
