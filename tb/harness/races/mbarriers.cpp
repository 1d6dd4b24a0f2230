#include "tb/harness/races/mbarriers.h"

#include <algorithm>

#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/reference/mbarrier_rules.h"

namespace cbar {
namespace {

bool in_one_warp(const Access& a, const Access& b) { return a.block == b.block && a.agent == b.agent; }

bool follows(const MbarrierPhase::Step& step, const Access& event) {
  const bool own = in_one_warp(step.event, event) && (step.event.lanes & event.lanes) != 0;
  return own ? step.event.time > event.time : step.before.lanes_seen(event.stamp()) != 0;
}

void clear(MbarrierPhase& phase) {
  phase.local.clear();
  phase.remote.clear();
  phase.steps.clear();
  phase.waits.clear();
}

}  // namespace

bool MbarrierCheck::can_name(const TrackedWarp& warp, std::uint32_t rank, std::uint32_t offset) {
  return rank < warp.block->cluster->blocks.size() && offset % kMbarrierBytes == 0;
}

MbarrierCheck::MbarrierCheck(CheckerState& state, TrackedWarp& warp, std::uint32_t rank, std::uint32_t offset)
    : state_(state),
      warp_(warp),
      owner_(warp.block->cluster->blocks[rank]),
      offset_(offset),
      object_(owner_.mbarriers[offset]) {}

Stamp MbarrierCheck::end_of(std::uint32_t time) const {
  return {owner_.key, agent_of(Actor::kMbarrier, offset_ / kMbarrierBytes), kEveryLane, time};
}

void MbarrierCheck::report(RaceCause cause, const Access& later, const Access* earlier) {
  if (Race* race = state_.findings.add(RaceKind::kPhaseOverrun, later, earlier)) {
    race->cause = cause;
    race->object = owner_.describe_shared(offset_, owner_.cluster->blocks[later.rank]);
  }
}

// To memory, init and inval are writes, and the other operations reads.
void MbarrierCheck::touch(const Access& event, bool repeats_init) {
  Access model = event;
  model.joint = event.use == AccessUse::kMbarrier;
  warp_.order.history().for_each(event.lanes, [&](std::uint32_t lanes, const History& history) {
    AccessCheck check(state_, warp_, history, model, {.repeats_init = repeats_init});
    check.select(&owner_);
    check.add_range(lanes, offset_, kMbarrierBytes);
    check.finish();
  });
}

void MbarrierCheck::set_up(const Operation& operation) {
  const bool init = operation.opcode == Opcode::kMbarInit;
  const std::uint64_t word = apply_to_mbarrier(operation, object_.word).write.value_or(0);
  touch(warp_.event(AccessUse::kMbarrierSetUp, operation.lanes), init && word == object_.word);
  std::uint16_t& words = owner_.shared.line(offset_).mbarriers;
  const std::uint16_t mine = bit(offset_ % kLineBytes / kMbarrierBytes);
  words = init ? words | mine : words & ~mine;
  object_.word = word;
  object_.first = ++object_.open;
  for (MbarrierPhase& phase : object_.phases) clear(phase);
}

void MbarrierCheck::issued(const Operation& operation, Strength strength) {
  const Opcode opcode = operation.opcode;
  const auto lanes = static_cast<std::uint32_t>(operation.lanes);
  if (opcode == Opcode::kMbarInit || opcode == Opcode::kMbarInval) return set_up(operation);
  if (opcode == Opcode::kMbarAddPending) return;
  const Access event = warp_.event(AccessUse::kMbarrier, lanes);
  touch(event);
  if (is_poll(opcode)) return begin_wait(lanes, operation.parity);
  const std::int64_t bytes = operation.value;
  const bool local = &owner_ == warp_.block;
  advance(operation, {event, {}, opcode == Opcode::kMbarCompleteTx ? -bytes : bytes, is_arrival(opcode)},
          [&](MbarrierPhase& phase) {
            warp_.order.release(local ? phase.local : phase.remote, lanes, strength,
                                local ? MemoryScope::kBlock : MemoryScope::kCluster);
          });
}

Access MbarrierCheck::copy_event(AccessUse use, std::uint32_t lanes) const {
  Access event = warp_.event(use, lanes);
  const Stamp phase = end_of(object_.open);
  event.block = phase.block;
  event.agent = phase.agent;
  event.time = phase.time;
  return event;
}

// The completion of a bulk copy publishes the copy, but nothing that its thread did before. That of st.async does.
void MbarrierCheck::complete_copy(std::uint32_t lanes, std::uint32_t bytes, bool releases) {
  touch(copy_event(AccessUse::kMbarrier, lanes));
  advance(Operation{.opcode = Opcode::kMbarCompleteTx, .value = bytes},
          {.event = warp_.event(AccessUse::kMbarrier, lanes), .bytes = -std::int64_t{bytes}, .asynchronous = true},
          [&](MbarrierPhase& phase) {
            warp_.order.release(&owner_ == warp_.block ? phase.local : phase.remote, lanes,
                                releases ? Ordering::kMemory : Ordering::kAnyScope);
          });
}

void MbarrierCheck::arrive_after_copies(std::uint32_t lanes, bool counts) {
  const Access event = warp_.event(AccessUse::kMbarrier, lanes);
  const Operation arrival = {.opcode = Opcode::kMbarArrive, .count = static_cast<std::uint32_t>(std::popcount(lanes))};
  touch(event);
  advance(counts ? std::optional(arrival) : std::nullopt, {.event = event, .arrives = counts, .asynchronous = true},
          [&](MbarrierPhase& phase) { warp_.order.release_copies(phase.local, lanes); });
}

// A step of the phase that the lanes need not come after. Null if they come after its end.
const MbarrierPhase::Step* MbarrierCheck::step_not_before(std::uint32_t time, std::uint32_t lanes) {
  if (time < object_.first || warp_.order.comes_after(end_of(time), lanes)) return nullptr;
  const std::vector<Step>& steps = object_.phase(time).steps;
  const auto found = std::find_if(steps.rbegin(), steps.rend(), [&](const Step& step) {
    return step.asynchronous || !warp_.order.comes_after(step.event.stamp(), lanes);
  });
  return found != steps.rend() ? &*found : nullptr;
}

template <class Release>
void MbarrierCheck::advance(const std::optional<Operation>& operation, Step step, Release release) {
  const std::uint32_t lanes = step.event.lanes;
  if (!MbarrierWord::is_set_up(object_.word)) return;
  const MbarrierOutcome outcome = operation ? apply_to_mbarrier(*operation, object_.word) : MbarrierOutcome{};
  if (outcome.fault) return;
  if (const Step* rival = step_not_before(object_.open - 1, lanes)) {
    report(RaceCause::kEitherPhase, step.event, &rival->event);
  }
  warp_.order.history().for_each(lanes, [&](std::uint32_t, const History& history) {
    step.before = step.before.joined(history[Ordering::kExecution]);
  });
  MbarrierPhase& phase = object_.phase(object_.open);
  release(phase);
  phase.steps.push_back(std::move(step));
  object_.word = outcome.write.value_or(object_.word);
  if (outcome.phase_ended) return end_phase();
  if (const MbarrierWord word = MbarrierWord::decode(object_.word); word.pending == 0 && word.tx < 0) {
    const auto other = std::ranges::find_if(
        phase.steps, [&](const Step& each) { return phase.steps.back().bytes < 0 ? each.arrives : each.bytes < 0; });
    report(RaceCause::kUnexpectedBytes, phase.steps.back().event, other != phase.steps.end() ? &other->event : nullptr);
  }
}

// A step that only keeps the phase open has to come before an arrival, or before bytes that others expect.
void MbarrierCheck::check_extension(const MbarrierPhase& phase, std::size_t step) {
  const Access& event = phase.steps[step].event;
  const Step* arrival = nullptr;
  std::int64_t bytes = 0;
  for (std::size_t i = phase.steps.size(); i-- > 0;) {
    const Step& other = phase.steps[i];
    if (i > step && follows(other, event)) {
      if (other.arrives) return;
    } else if (i != step) {
      bytes += other.bytes;
      if (other.arrives && arrival == nullptr) arrival = &other;
    }
  }
  if (bytes <= 0 && arrival != nullptr) report(RaceCause::kLateExpect, arrival->event, &event);
}

void MbarrierCheck::end_phase() {
  MbarrierPhase& phase = object_.phase(object_.open);
  phase.local.add(end_of(object_.open), Ordering::kMemory);
  for (std::size_t i = 0; i < phase.steps.size(); ++i) {
    if (!phase.steps[i].arrives && phase.steps[i].bytes >= 0) check_extension(phase, i);
  }
  // A warp's products come after its wait, and end together with those of its warpgroup.
  for (const MbarrierPhase::Wait& wait : object_.phase(object_.open - 1).waits) {
    const auto has_seen = [&](Released& released) {
      const Clock& clock = released.history()[Ordering::kExecution];
      return clock.lanes_seen(wait.event.stamp()) != 0 || clock.lanes_seen(wait.next_products) != 0;
    };
    if (!has_seen(phase.local) && !has_seen(phase.remote)) {
      report(RaceCause::kLappedWaiter, phase.steps.back().event, &wait.event);
    }
  }
  clear(object_.phase(++object_.open));
}

// A parity names a phase only for a thread that comes after the end of the one before it.
void MbarrierCheck::begin_wait(std::uint32_t lanes, bool parity) {
  const bool for_open = (object_.open - object_.first) % 2 == (parity ? 1 : 0);
  const std::uint32_t time = for_open ? object_.open : object_.open - 1;
  warp_.requests.set(lanes, {warp_.site, time});
  if (!MbarrierWord::is_set_up(object_.word)) return;
  if (const Step* rival = step_not_before(time - 1, lanes)) {
    report(RaceCause::kStaleParity, warp_.event(AccessUse::kMbarrier, lanes), &rival->event);
  }
}

void MbarrierCheck::passed(std::uint32_t lanes, const TrackedWarp::Request& wait, Strength strength) {
  warp_.note_sync(SyncKind::kMbarrier, lanes);
  if (wait.phase >= object_.open || wait.phase + 1 < object_.first) return;
  MbarrierPhase& phase = object_.phase(object_.open - 1);
  const MbarrierPhase::Wait seen = {warp_.event(AccessUse::kMbarrier, lanes),
                                    warp_.order.stamp(Actor::kProduct, lanes)};
  if (wait.phase + 1 < object_.open) {
    report(RaceCause::kLappedWaiter, phase.steps.back().event, &seen.event);
  } else {
    std::erase_if(phase.waits, [&](const MbarrierPhase::Wait& other) {
      return in_one_warp(other.event, seen.event) && other.event.lanes == lanes;
    });
    phase.waits.push_back(seen);
  }
  warp_.order.acquire(phase.local.history(), lanes, strength, MemoryScope::kBlock);
  if (const History& remote = phase.remote.history(); remote != History{}) {
    warp_.order.acquire(remote, lanes, strength, MemoryScope::kCluster);
  }
}

}  // namespace cbar
