#include "sc_models/tlm/tlm_unit.h"

#include <fmt/core.h>

#include <algorithm>

#include "sc_models/ports/names.h"

namespace cbar {
namespace {

constexpr unsigned kMaxUnserved = 4;

[[noreturn, gnu::noinline]] void refuse(Cycle now, SmId sm, SlotId slot, std::string_view input,
                                        std::string_view reason) {
  throw CheckFailure(fmt::format("cycle {}, SM {}, slot {}: `{}` breaks the protocol of the ports: {}", now, index(sm),
                                 index(slot), input, reason));
}

}  // namespace

void TlmUnit::add_wake(SlotId slot, const Wake& wake) {
  wakes_.push(wake);
  changed_ |= bit(slot);
}

void TlmUnit::add_request(const MbarrierRequest& request) {
  accesses_.push({request});
  memory_.push({.slot = request.holder.slot, .address = request.operation.address});
}

void TlmUnit::freeze(SlotId slot) {
  block(slot).freeze();
  changed_ |= bit(slot);
}

std::optional<SmId> TlmUnit::tick(const SmInputs& inputs, Cycle now) {
  outputs_.wake.reset();
  outputs_.event.reset();
  outputs_.fault.reset();
  outputs_.commit.reset();
  take_memory_inputs(inputs);
  if (inputs.issue && outputs_.issue_ready) operation_ = inputs.issue;
  if (inputs.command && outputs_.command_ready) command_ = inputs.command;
  const std::optional<SmId> sender = step(now);
  if (!drains_.empty()) finish_drains();
  show_outputs();
  return sender;
}

void TlmUnit::take_memory_inputs(const SmInputs& inputs) {
  if (inputs.word) {
    if (answered_ == accesses_.size()) throw CheckFailure(fmt::format("SM {}: a word answers no read", index(sm_)));
    std::optional<std::uint64_t>& word = accesses_[answered_++].word;
    if (!word) word = inputs.word;
  }
  if (outputs_.memory && !inputs.stall_memory) memory_.pop();
}

std::optional<SmId> TlmUnit::step(Cycle now) {
  if (alarm_ <= now) {
    // A visit's wake must show at once: until it has, the warp counts as parked.
    if (wakes_.empty() && events_.empty()) visit(now);
    refresh_alarm();
    return std::nullopt;
  }
  served_last_ = answered_ != 0 && !(served_last_ && (operation_ || command_));
  if (served_last_) return serve(now);
  if (operation_) {
    operate(*operation_, now);
    operation_.reset();
  } else if (command_) {
    command(*command_, now);
    command_.reset();
  }
  return std::nullopt;
}

void TlmUnit::operate(const Operation& operation, Cycle now) {
  if (const auto reason = rules_->misuse(sm_, operation); !reason.empty()) {
    refuse(now, sm_, operation.slot, name(operation.opcode), reason);
  }
  outputs_.commit = {.step = UnitStep::kOperation, .slot = operation.slot, .dropped = block(operation.slot).frozen()};
  changed_ |= bit(operation.slot);
  rules_->operate(sm_, operation);
}

[[gnu::noinline]] void TlmUnit::command(const Command& command, Cycle now) {
  if (const auto reason = rules_->misuse(sm_, command); !reason.empty()) {
    refuse(now, sm_, command.slot, name(command.kind), reason);
  }
  outputs_.commit = {.step = UnitStep::kCommand, .slot = command.slot};
  changed_ |= bit(command.slot);
  rules_->command(sm_, command, now);
}

[[gnu::noinline]] SmId TlmUnit::serve(Cycle now) {
  const auto [request, word] = accesses_.pop();
  --answered_;
  const SlotId slot = request.holder.slot;
  const std::uint32_t address = request.operation.address;
  outputs_.commit = {UnitStep::kMbarrier, slot, request.origin, block(slot).frozen()};
  changed_ |= bit(slot);
  if (const auto written = rules_->serve(request, word.value_or(0), now)) {
    memory_.push({true, slot, address, *written});
    // The reads of the accesses behind are ahead of this write.
    for (Access& later : accesses_) {
      if (later.request.holder.slot == slot && later.request.operation.address == address) later.word = written;
    }
  }
  return request.sender;
}

[[gnu::noinline]] void TlmUnit::visit(Cycle now) {
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) {
    BlockRules& owner = block(slot);
    for (const WarpId warp : Members<WarpId>(owner.held() ? 0 : owner.parked())) {
      const ParkedWait& park = owner.parked_wait(warp);
      if (park.due() > now) continue;
      add_wake(slot, {bit(warp), park.lanes, park.passed() ? 1U : 0U});
      owner.unpark(warp);
      outputs_.commit = {.step = UnitStep::kVisit};
      return;
    }
  }
}

bool TlmUnit::has_work_for(SlotId slot) const {
  const WarpMask warps = block(slot).place().warps;
  return std::any_of(wakes_.begin(), wakes_.end(), [&](const Wake& wake) { return (wake.warps & warps) != 0; }) ||
         std::any_of(memory_.begin(), memory_.end(), [&](const WordRequest& word) { return word.slot == slot; }) ||
         std::any_of(accesses_.begin(), accesses_.end(),
                     [&](const Access& access) { return access.request.holder.slot == slot; });
}

[[gnu::noinline]] void TlmUnit::finish_drains() {
  const auto done =
      std::find_if(drains_.begin(), drains_.end(), [&](const SlotEvent& event) { return !has_work_for(event.slot); });
  if (done == drains_.end()) return;
  events_.push(*done);
  drains_.erase(done);
}

void TlmUnit::show_outputs() {
  if (!events_.empty()) {
    const SlotEvent event = events_.pop();
    refresh_levels();  // While the slot still has its warps.
    rules_->acknowledge(sm_, event);
    changed_ |= bit(event.slot);
    outputs_.event = event;
  }
  // Waiting for the events keeps a block's wakes behind its `started`.
  if (!wakes_.empty() && events_.empty()) outputs_.wake = wakes_.pop();
  outputs_.memory.reset();
  if (!memory_.empty()) outputs_.memory = memory_.front();
  refresh_levels();

  outputs_.command_ready = !command_;
  outputs_.issue_ready = !operation_ && !command_ && unserved_ < kMaxUnserved;
  outputs_.idle = outputs_.issue_ready && !outputs_.commit && !outputs_.wake && !outputs_.event && wakes_.empty() &&
                  memory_.empty() && accesses_.empty() && drains_.empty();
}

void TlmUnit::refresh_levels() {
  WarpMask parked = 0;
  for (const SlotId slot : Members<SlotId>(changed_)) {
    const BlockRules& changed = block(slot);
    outputs_.waiting = (outputs_.waiting & ~changed.place().warps) | changed.waiting();
    parked |= changed.parked();
  }
  changed_ = 0;
  if (parked != 0) refresh_alarm();
}

[[gnu::noinline]] void TlmUnit::refresh_alarm() {
  alarm_ = kNever;
  for (const SlotId slot : Members<SlotId>(rules_->occupied(sm_))) alarm_ = std::min(alarm_, block(slot).next_due());
  outputs_.alarm.reset();
  if (alarm_ != kNever) outputs_.alarm = static_cast<std::uint32_t>(alarm_);
}

}  // namespace cbar
