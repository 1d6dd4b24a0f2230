#include "tb/env/stimulus/random_stimulus.h"

#include <algorithm>
#include <list>

#include "sc_models/ports/names.h"
#include "tb/env/stimulus/noise.h"
#include "tb/env/stimulus/port_driver.h"
#include "tb/env/stimulus/random_cluster.h"

namespace cbar {
namespace {

// How long a cluster that may hang is left without issuing anything.
constexpr unsigned kTimeout = 200;

// Enough for the hardware to finish what it has been given.
constexpr unsigned kCyclesToRest = 80;

// A mix must find so many new coverage points in so many clocked cycles.
constexpr unsigned kPointsOfAGoodMix = 12;
constexpr unsigned kTicksOfAMix = 600;

class Steering {
 public:
  Steering(StimulusKnobs& knobs, const std::function<std::size_t()>& points_hit)
      : knobs_(knobs), points_hit_(points_hit) {}

  const StimulusKnobs& knobs() const { return knobs_; }

  // Returns whether the mix has changed.
  bool review(const PortDriver& driver, Rng& rng) {
    if (driver.ticks() < next_review_) return false;
    next_review_ = driver.ticks() + kTicksOfAMix;
    if (knobs_.soak != 0 && driver.operations() >= knobs_.operations) {
      draw_soak_mix(rng, driver.engine().sizes(), knobs_);
      if (driver.operations() >= knobs_.operations + knobs_.soak) knobs_.abort_every = 1;  // The last would take long.
      return true;
    }
    if (!points_hit_) return false;
    const std::size_t before = std::exchange(points_, points_hit_());
    if (points_ >= before + kPointsOfAGoodMix) return false;
    draw_mix(rng, driver.engine().sizes(), knobs_);
    return true;
  }

 private:
  StimulusKnobs& knobs_;
  const std::function<std::size_t()>& points_hit_;
  std::uint64_t next_review_ = kTicksOfAMix;
  std::size_t points_ = 0;
};

struct Resident {
  RandomCluster cluster;
  Cycle give_up = kNever;
};

struct Occupant {
  Resident* resident = nullptr;
  unsigned rank = 0;
};

struct StimulusSm {
  std::array<Occupant, kMaxSlots> slots;
  // These may have something to drive. One that has not is taken out until something happens to it.
  WarpMask restless_warps = 0;
  SlotMask restless_slots = 0;
  unsigned last_warp = 0;
};

// The run from one reset to the next.
class StimulusEpoch {
 public:
  StimulusEpoch(PortDriver& driver, Steering& steering, Rng& rng, StimulusTotals& totals)
      : driver_(driver),
        sizes_(driver.engine().sizes()),
        steering_(steering),
        knobs_(steering.knobs()),
        rng_(rng),
        totals_(totals),
        noise_(driver, knobs_, rng),
        floor_(sizes_),
        sms_(sizes_.sms) {}

  // Returns true when the run is over, and false when it is time for a reset.
  bool run() {
    if (knobs_.leap_every != 0 && knobs_.first_cycle == 0) leap();  // Later, some block is nearly always held.
    while (launches_more() || !residents_.empty() || !suspended_.empty()) {
      may_seat_ |= steering_.review(driver_, rng_);
      if (may_seat_) seat_cluster();
      if (next_give_up_ <= driver_.now()) give_up();
      bool restless = may_seat_ || noise_.relaying();
      for (unsigned sm = 0; sm < sizes_.sms; ++sm) restless |= drive(static_cast<SmId>(sm));
      if (noise_.relaying() || (restless && !driver_.settled())) noise_.disturb();
      advance(restless ? 0 : next_give_up_);

      if (restless && rng_.once_in(knobs_.reset_every)) return false;
      if (restless && rng_.once_in(knobs_.pause_every)) pause(rng_.skewed(1, bit(rng_.between(5, 20))));
      if (restless && rng_.once_in(knobs_.leap_every)) leap();
      if (driver_.now() >= rest_at_) {
        rest_at_ = kNever;
        pause(bit(kCountBits));
      }
      if (driver_.settled()) check_progress(restless);
    }
    return true;
  }

  void pause(Cycle cycles) {
    for (const Cycle end = driver_.now() + cycles; driver_.now() < end;) advance(end);
  }

 private:
  bool may_be_held(const Resident& resident) const {
    const auto stands = [&](const BlockSeat& seat) {
      return driver_.tracker().slot(seat.sm, seat.slot).life != SlotLife::kRunning;
    };
    return resident.cluster.faulty() || resident.cluster.fate() != ClusterFate::kRunning ||
           std::ranges::any_of(resident.cluster.seats().blocks, stands);
  }

  // The timers that start next will have to carry far, or wrap. A held block's deadlines last for 2^31 cycles only,
  // which many leaps together must not reach.
  void leap() {
    const bool far = std::ranges::none_of(residents_, [&](const Resident& each) { return may_be_held(each); });
    const Cycle carry = bit(far ? rng_.one_of({31U, 32U, rng_.between(24, 30)}) : rng_.between(8, 23));
    const bool rests = rng_.percent(50);
    const Cycle slack = rests ? 4 * kCyclesToRest : rng_.skewed(1, rng_.one_of({8, 40, 200}));
    pause(2 * carry - (driver_.now() + slack + carry) % (2 * carry));
    rest_at_ = rests ? driver_.now() + slack - kCyclesToRest : kNever;
    if (rests && knobs_.registers && rng_.percent(50)) noise_.arm_watchdog(rng_.between(2, 8) * kCyclesToRest);
  }

  bool launches_more() const { return driver_.operations() < knobs_.operations + knobs_.soak; }

  void check_progress(bool restless) const {
    driver_.check_rest();
    const bool stuck = !restless && !may_seat_ && next_give_up_ == kNever && !residents_.empty();
    if (stuck && std::none_of(sms_.begin(), sms_.end(), is_restless)) {
      throw CheckFailure("a program that keeps to the rules never ends");
    }
  }

  static bool is_restless(const StimulusSm& sm) { return sm.restless_warps != 0 || sm.restless_slots != 0; }

  // A cluster that waits to be restored goes before new ones, which could keep it out for ever.
  void seat_cluster() {
    if (!suspended_.empty()) {
      auto seats = floor_.seat_again(suspended_.front().cluster.seats(), rng_);
      may_seat_ = seats || residents_.empty() || !rng_.once_in(4);
      if (!seats) return;
      suspended_.front().cluster.resume(std::move(*seats), rng_);
      residents_.splice(residents_.end(), suspended_, suspended_.begin());
      return occupy(residents_.back());
    }
    auto seats = launches_more() && residents_.size() < knobs_.clusters ? floor_.seat_new(knobs_, rng_) : std::nullopt;
    may_seat_ = seats.has_value();
    if (!seats) return;
    std::vector<unsigned> warps;
    for (const BlockSeat& seat : seats->blocks) warps.push_back(std::popcount(seat.warps));
    residents_.push_back({RandomCluster(plan_cluster(warps, sizes_, knobs_, rng_), std::move(*seats))});
    occupy(residents_.back());
  }

  void occupy(Resident& resident) {
    unsigned rank = 0;
    for (const BlockSeat& seat : resident.cluster.seats().blocks) {
      sms_[index(seat.sm)].slots[index(seat.slot)] = {&resident, rank++};
    }
    stir(resident);
  }

  void stir(const Resident& resident) {
    for (const BlockSeat& seat : resident.cluster.seats().blocks) {
      sms_[index(seat.sm)].restless_warps |= seat.warps;
      sms_[index(seat.sm)].restless_slots |= bit(seat.slot);
    }
  }

  void stop(Resident& resident, ClusterFate fate) {
    if (resident.cluster.fate() != ClusterFate::kRunning) return;
    resident.cluster.stop(fate, rng_);
    resident.give_up = kNever;
    stir(resident);
  }

  void give_up_in(Resident& resident, Cycle cycles) {
    if (resident.cluster.fate() != ClusterFate::kRunning) return;
    resident.give_up = driver_.now() + cycles;
    next_give_up_ = std::min(next_give_up_, resident.give_up);
  }

  // After a start or an operation.
  void look_ahead(Resident& resident) {
    if (resident.cluster.faulty() && !resident.cluster.frozen()) give_up_in(resident, kTimeout);
    if (resident.cluster.program_issued()) stop(resident, ClusterFate::kFinished);
  }

  void give_up() {
    next_give_up_ = kNever;
    for (Resident& resident : residents_) {
      if (resident.give_up <= driver_.now()) {
        stop(resident, resident.cluster.frozen() ? ClusterFate::kFaulted : ClusterFate::kHung);
      }
      next_give_up_ = std::min(next_give_up_, resident.give_up);
    }
  }

  // Returns whether the SM may have more to drive.
  bool drive(SmId sm) {
    StimulusSm& state = sms_[index(sm)];
    if (!is_restless(state)) return false;
    const SmOutputs& outputs = driver_.engine().outputs(sm);
    const auto tries = [&](bool ready, unsigned rate) { return rng_.percent(ready ? rate : knobs_.early_offers); };
    if (tries(outputs.issue_ready, knobs_.issue_rate)) issue(sm, state);
    if (tries(outputs.command_ready, knobs_.command_rate)) command(sm, state);
    if (!driver_.driven(sm).command && rng_.once_in(knobs_.peek_every)) peek(sm, state);
    return true;
  }

  template <class Input>
  bool offer(SmId sm, Input input) {
    if (rng_.percent(knobs_.garbage)) add_garbage(input, sizes_, rng_);
    return driver_.offer(sm, input);
  }

  void issue(SmId sm, StimulusSm& state) {
    while (state.restless_warps != 0) {
      if ((state.restless_warps & bit(state.last_warp)) == 0 || !rng_.percent(knobs_.same_warp)) {
        state.last_warp = rng_.member(state.restless_warps);
      }
      if (issue_from(sm, static_cast<WarpId>(state.last_warp))) return;
      state.restless_warps &= ~bit(state.last_warp);
    }
  }

  bool issue_from(SmId sm, WarpId warp) {
    const SlotId slot = driver_.tracker().warp(sm, warp).slot;
    const TrackedSlot& tracked = driver_.tracker().slot(sm, slot);
    if (tracked.life != SlotLife::kRunning || (tracked.place.warps & bit(warp)) == 0) return false;
    const auto [resident, rank] = sms_[index(sm)].slots[index(slot)];
    RandomCluster& cluster = resident->cluster;
    const std::optional<Operation> operation = cluster.next_operation(rank, warp);
    if (!operation || driver_.tracker().objection(sm, *operation)) return false;
    if (!offer(sm, *operation)) return true;

    cluster.operation_taken(rank, warp);
    look_ahead(*resident);
    if (rng_.once_in(knobs_.preempt_every)) stop(*resident, ClusterFate::kSuspended);
    if (rng_.once_in(knobs_.thaw_every)) stop(*resident, ClusterFate::kPaused);
    if (rng_.once_in(knobs_.abort_every)) stop(*resident, ClusterFate::kAborted);
    return true;
  }

  void command(SmId sm, StimulusSm& state) {
    while (state.restless_slots != 0) {
      const unsigned slot = rng_.member(state.restless_slots);
      if (state.slots[slot].resident != nullptr && command_from(sm, state.slots[slot])) return;
      state.restless_slots &= ~bit(slot);
    }
  }

  bool command_from(SmId sm, const Occupant& occupant) {
    RandomCluster& cluster = occupant.resident->cluster;
    std::deque<Command>& commands = cluster.commands(occupant.rank);
    if (commands.empty() || driver_.tracker().objection(sm, commands.front())) return false;
    if (&occupant == relayed_) return false;
    if (noise_.relaying() || !rng_.percent(knobs_.by_registers)) {
      if (offer(sm, commands.front())) command_taken(sm, occupant);
      return true;
    }
    ControlOffer relayed{sm, commands.front()};
    if (rng_.percent(knobs_.garbage)) add_garbage(relayed.command, sizes_, rng_);
    noise_.relay(relayed);
    relayed_ = &occupant;
    return true;
  }

  void command_taken(SmId sm, const Occupant& occupant) {
    RandomCluster& cluster = occupant.resident->cluster;
    const Command command = cluster.commands(occupant.rank).front();
    cluster.commands(occupant.rank).pop_front();
    if (command.kind == CommandKind::kFree) cluster.saved_words(occupant.rank) = driver_.words(sm, command.slot);
    if (command.kind == CommandKind::kLoad) driver_.words(sm, command.slot) = cluster.saved_words(occupant.rank);
  }

  void peek(SmId sm, const StimulusSm& state) {
    const auto warp = static_cast<WarpId>(state.last_warp);
    const auto part = static_cast<ContextPart>(rng_.below(kNames<ContextPart>.size()));
    const Command save{.kind = CommandKind::kSave,
                       .slot = driver_.tracker().warp(sm, warp).slot,
                       .part = part,
                       .warp = warp,
                       .item = static_cast<std::uint8_t>(rng_.below(is_of_lane(part) ? sizes_.lanes : kNamedBarriers))};
    const bool running = driver_.tracker().slot(sm, save.slot).life == SlotLife::kRunning;
    if (running && !driver_.tracker().objection(sm, save)) offer(sm, save);
  }

  void advance(Cycle next_input) {
    // A read is counted when it is taken: a request that is held back shows in several cycles.
    for (const SmId sm : driver_.engine().active()) {
      const std::optional<WordRequest>& request = driver_.engine().outputs(sm).memory;
      if (!request || request->write || driver_.stalled(sm, StalledPort::kMemory)) continue;
      const auto [resident, rank] = occupant(sm, request->slot);
      resident->cluster.count_read(rank);
      stir(*resident);
    }
    driver_.advance(next_input);
    if (const std::optional<ControlOffer>& taken = driver_.last_control()) {
      if (relayed_ == nullptr) throw CheckFailure("the registers give a command that nobody wrote");
      command_taken(taken->sm, *relayed_);
      stir(*std::exchange(relayed_, nullptr)->resident);
      noise_.end_relay();
    }
    for (const SmId sm : driver_.engine().active()) observe(sm, driver_.engine().outputs(sm));
  }

  Occupant occupant(SmId sm, SlotId slot) const {
    const Occupant found = sms_[index(sm)].slots.at(index(slot));
    if (found.resident == nullptr) throw CheckFailure("an output names a slot that is free");
    return found;
  }

  void observe(SmId sm, const SmOutputs& outputs) {
    if (outputs.wake) sms_[index(sm)].restless_warps |= outputs.wake->warps;
    if (outputs.commit && outputs.commit->step == UnitStep::kMbarrier) {
      const auto [resident, rank] = occupant(sm, outputs.commit->slot);
      resident->cluster.count_mbarrier_step(rank);
      sms_[index(sm)].restless_warps |= resident->cluster.seats().blocks[rank].warps;
    }
    if (outputs.fault && stops_cluster(outputs)) {
      Resident& resident = *occupant(sm, outputs.fault->slot).resident;
      if (!resident.cluster.faulty()) throw CheckFailure("a program that keeps to the rules faults");
      if (!resident.cluster.frozen()) give_up_in(resident, rng_.skewed(0, 60));
      resident.cluster.note_fault();
      stir(resident);
    }
    if (outputs.event) receive(sm, *outputs.event);
  }

  void receive(SmId sm, const SlotEvent& event) {
    const auto [resident, rank] = occupant(sm, event.slot);
    RandomCluster& cluster = resident->cluster;
    const bool had_id = !cluster.all_answered();
    cluster.receive(rank, event);
    if (had_id && cluster.all_answered()) floor_.release_id(cluster.seats());
    if (event.kind == SlotEventKind::kStarted) look_ahead(*resident);
    stir(*resident);
    if (event.kind != SlotEventKind::kFreed) return;

    floor_.release(cluster.seats().blocks[rank]);
    sms_[index(sm)].slots[index(event.slot)] = {};
    may_seat_ = true;
    if (cluster.all_freed()) retire(*resident);
  }

  void retire(const Resident& resident) {
    const auto found =
        std::find_if(residents_.begin(), residents_.end(), [&](const Resident& other) { return &other == &resident; });
    const ClusterFate fate = resident.cluster.frozen() ? ClusterFate::kFaulted : resident.cluster.fate();
    ++(fate == ClusterFate::kFinished    ? totals_.finished
       : fate == ClusterFate::kSuspended ? totals_.preemptions
       : fate == ClusterFate::kFaulted   ? totals_.faulted
       : fate == ClusterFate::kAborted   ? totals_.aborted
                                         : totals_.hung);
    if (fate == ClusterFate::kSuspended) return suspended_.splice(suspended_.end(), residents_, found);
    residents_.erase(found);
  }

  PortDriver& driver_;
  const HardwareSizes& sizes_;
  Steering& steering_;
  const StimulusKnobs& knobs_;
  Rng& rng_;
  StimulusTotals& totals_;
  PortNoise noise_;
  FloorPlan floor_;
  std::vector<StimulusSm> sms_;
  std::list<Resident> residents_;
  std::list<Resident> suspended_;
  const Occupant* relayed_ = nullptr;  // Its next command is in the registers.
  bool may_seat_ = true;
  Cycle next_give_up_ = kNever;
  Cycle rest_at_ = kNever;  // Then nothing is driven, so that timers cross the carry while the clocks may stop.
};

}  // namespace

StimulusTotals run_random_stimulus(Engine& engine, std::uint64_t seed, StimulusKnobs knobs,
                                   const std::function<std::size_t()>& points_hit) {
  Rng rng(seed);
  PortDriver driver(engine);
  Steering steering(knobs, points_hit);
  StimulusTotals totals;
  while (driver.now() < knobs.first_cycle) driver.advance(knobs.first_cycle);
  while (!StimulusEpoch(driver, steering, rng, totals).run()) {
    driver.reset();
    ++totals.resets;
  }
  while (!driver.settled()) driver.advance(kNever);
  driver.check_rest();
  totals.operations = driver.operations();
  return totals;
}

}  // namespace cbar
