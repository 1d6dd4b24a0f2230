#include "tb/env/stimulus/port_driver.h"

#include <fmt/core.h>

#include <algorithm>

#include "sc_models/reference/port_duties.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

// Idle hardware is clocked for a while before time is skipped, to show that it holds its state.
constexpr unsigned kIdleTicks = 24;

// Hardware that is active for this long with nothing to show for it is going round in circles.
constexpr unsigned kSilentTicks = 4096;

}  // namespace

PortDriver::PortDriver(Engine& engine) : engine_(engine), tracker_(engine.sizes()), words_(engine.sizes()) { reset(); }

void PortDriver::reset() {
  engine_.reset();
  tracker_ = PortTracker(engine_.sizes());
  sms_.assign(engine_.sizes().sms, {});
  for (unsigned sm = 0; sm < sms_.size(); ++sm) sms_[sm].inputs.sm = static_cast<SmId>(sm);
  inputs_ = {};
  busy_until_ = 0;
  idle_ticks_ = silent_ticks_ = 0;
}

bool PortDriver::offer(SmId sm, const Operation& operation) {
  sms_[index(sm)].inputs.issue = operation;
  idle_ticks_ = 0;
  if (!engine_.outputs(sm).issue_ready) return false;
  tracker_.accept(sm, operation);
  ++operations_;
  silent_ticks_ = 0;
  return true;
}

bool PortDriver::offer(SmId sm, const Command& command) {
  sms_[index(sm)].inputs.command = command;
  idle_ticks_ = 0;
  if (!engine_.outputs(sm).command_ready) return false;
  accept(sm, command);
  return true;
}

void PortDriver::accept(SmId sm, const Command& command) {
  tracker_.accept(sm, command);
  if (places_block(command, tracker_.sizes().options)) words(sm, command.slot).clear();
  silent_ticks_ = 0;
}

void PortDriver::stall(SmId sm, StalledPort port, Cycle cycles) {
  sms_[index(sm)].stalled_until[index(port)] = now() + cycles;
  busy_until_ = std::max(busy_until_, now() + cycles);
}

void PortDriver::begin_transfer(const ApbRequest& request) {
  inputs_.bus = request;
  silent_ticks_ = 0;
}

bool PortDriver::idle() const { return idle_ticks_ >= kIdleTicks && !in_flight(); }

bool PortDriver::in_flight() const { return transferring() || busy_until_ > now(); }

void PortDriver::complete_inputs(Sm& sm) {
  const Cycle cycle = now();
  SmInputs& inputs = sm.inputs;
  for (unsigned port = 0; port < kStallInputs.size(); ++port)
    inputs.*kStallInputs[port] = sm.stalled_until[port] > cycle;
  if (!sm.answers.empty() && sm.answers.front().due <= cycle) {
    inputs.word = sm.answers.front().word;
    sm.answers.pop_front();
  }

  const std::optional<WordRequest>& request = engine_.outputs(inputs.sm).memory;
  if (!request || inputs.stall_memory) return;
  std::uint64_t& word = words(inputs.sm, request->slot)[request->address];
  if (request->write) {
    word = request->data;
    return;
  }
  const Cycle due = std::max(cycle + sm.latency, sm.answers.empty() ? 0 : sm.answers.back().due + 1);
  sm.answers.push_back({due, word});
  busy_until_ = std::max(busy_until_, due + 1);
}

void PortDriver::tick() {
  inputs_.sms.clear();
  for (Sm& sm : sms_) {
    complete_inputs(sm);
    const SmInputs nothing{.sm = sm.inputs.sm};
    if (sm.inputs != nothing) inputs_.sms.push_back(sm.inputs);
    sm.inputs = nothing;
  }
  const bool idle = !in_flight() && inputs_.sms.empty() && engine_.next_activity() > now();
  idle_ticks_ = idle ? idle_ticks_ + 1 : 0;
  silent_ticks_ = busy_until_ > now() ? 0 : silent_ticks_ + 1;

  last_control_ = taken_control(engine_, inputs_);
  if (last_control_) {
    const std::string_view duty = broken_duty(tracker_, last_control_->sm, last_control_->command);
    if (!duty.empty()) throw InputError(fmt::format("the CONTROL registers give a command, but {}", duty));
    accept(last_control_->sm, last_control_->command);
  }

  const bool transfer_ends = inputs_.bus && inputs_.bus->enable && engine_.bus().ready;
  if (transfer_ends) last_transfer_ = engine_.bus();
  engine_.tick(inputs_);
  ++ticks_;
  if (transfer_ends) inputs_.bus.reset();
  if (inputs_.bus) inputs_.bus->enable = true;

  for (const SmId sm : engine_.active()) {
    const SmOutputs& outputs = engine_.outputs(sm);
    tracker_.observe(sm, outputs);
    if (outputs.wake || outputs.event) silent_ticks_ = 0;
  }
}

void PortDriver::advance(Cycle next_input) {
  last_control_.reset();
  if (idle()) {
    const Cycle target = std::min(next_input, engine_.next_activity());
    if (target > now() && target != kNever) return engine_.skip_to(target);
  }
  tick();
}

bool PortDriver::settled() const {
  return silent_ticks_ > kSilentTicks || (idle_ticks_ != 0 && !in_flight() && engine_.next_activity() == kNever);
}

void PortDriver::check_rest() const {
  if (transferring()) throw CheckFailure("the register bus never becomes ready");
  for (const Sm& sm : sms_) {
    const SmOutputs& outputs = engine_.outputs(sm.inputs.sm);
    if (!outputs.issue_ready || !outputs.command_ready) {
      throw CheckFailure(fmt::format("SM {} never becomes ready again", index(sm.inputs.sm)));
    }
  }
  tracker_.check_answered();
}

}  // namespace cbar
