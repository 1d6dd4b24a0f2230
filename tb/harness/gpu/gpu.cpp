#include "tb/harness/gpu/gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "tb/harness/gpu/hang_detector.h"

namespace cbar {
namespace {

const GpuConfig& checked(const GpuConfig& config, const HardwareSizes& has) {
  validate(config);
  const HardwareSizes needs = hardware_sizes(config);
  const bool same_links = has.links == needs.links || (needs.sms <= std::min(has.links, needs.links));
  if (has.sms < needs.sms || !same_links || has.lanes != needs.lanes || has.warps < needs.warps ||
      has.slots < needs.slots || has.block_warps < needs.block_warps) {
    const auto words = [](const HardwareSizes& sizes) {
      return fmt::format("{} SMs, {} on an interconnect, with {} blocks and {} warps of {} lanes, {} in a block",
                         sizes.sms, sizes.links, sizes.slots, sizes.warps, sizes.lanes, sizes.block_warps);
    };
    throw ConfigError(fmt::format("the settings need {}; the engine has {}", words(needs), words(has)));
  }
  return config;
}

}  // namespace

// The parts, and the loop that takes them and the engine through time.
class Gpu::Machine {
 public:
  Machine(Engine& barriers, const GpuConfig& config, GpuOptions options)
      : engine(barriers),
        state(checked(config, barriers.sizes()), std::move(options)),
        residency(state, barriers.sizes()),
        dispatcher(state, residency),
        hangs(state, residency, dispatcher) {
    state.now = engine.now();
  }

  GpuStop advance(Cycle until, const std::optional<ApbRequest>& bus);
  Cycle next_work() const;

  Engine& engine;
  DeviceState state;
  Residency residency;
  Dispatcher dispatcher;
  HangDetector hangs;

 private:
  bool observe();
  Cycle run_sms();
  std::optional<GpuStop> cycle(Cycle until);
  std::optional<GpuStop> skip(Cycle next, Cycle until);
  GpuStop stop_at(GpuFault deadlock);

  CycleInputs inputs_;
  bool was_reset_ = false;
  bool interrupt_ = false;
};

GpuStop Gpu::Machine::advance(Cycle until, const std::optional<ApbRequest>& bus) {
  if (!std::exchange(was_reset_, true)) engine.reset();
  inputs_.bus = bus;
  while (state.now < until) {
    if (const std::optional<GpuStop> stop = cycle(until)) return *stop;
  }
  return GpuStop::kTimeUp;
}

// Does the cycle `now`, and then skips those in which nothing happens.
std::optional<GpuStop> Gpu::Machine::cycle(Cycle until) {
  const std::size_t faults = state.faults.size();
  const bool launch_changed = observe();
  const Cycle sms_next = run_sms();
  if (!inputs_.sms.empty() || inputs_.bus || engine.next_activity() <= state.now) {
    engine.tick(inputs_);
    ++state.now;
  } else {
    // Any reason to stop has to be given before time is skipped.
    const bool stops = launch_changed || state.faults.size() > faults;
    if (const auto stop = skip(stops ? state.now + 1 : sms_next, until)) return stop;
  }

  if (state.faults.size() > faults) return GpuStop::kFault;
  if (launch_changed) return GpuStop::kLaunchChanged;
  if (const bool level = engine.bus().interrupt; std::exchange(interrupt_, level) != level) return GpuStop::kInterrupt;
  if (state.options.detect_hangs && hangs.due()) {
    if (std::optional<GpuFault> deadlock = hangs.look()) return stop_at(*std::move(deadlock));
  }
  return std::nullopt;
}

// Returns whether a launch has ended or has become suspended.
inline bool Gpu::Machine::observe() {
  for (const SmId id : engine.active()) {
    const SmOutputs& outputs = engine.outputs(id);
    residency.sm(id).observe(outputs);
    if (outputs.event) dispatcher.handle(id, *outputs.event);
  }
  return std::min(dispatcher.next(), dispatcher.next_move()) <= state.now && dispatcher.run();
}

// Returns the next cycle in which an SM has something to do.
inline Cycle Gpu::Machine::run_sms() {
  inputs_.sms.clear();
  const std::span<Sm* const> sms = residency.occupied();
  for (Sm* sm : sms) {
    if (sm->next() <= state.now) sm->choose();
  }
  Cycle next = kNever;
  for (std::size_t i = 0; i < sms.size(); ++i) {
    if (sms[i]->next() <= state.now) sms[i]->run(inputs_.sms, *sms[std::min(i + 1, sms.size() - 1)]);
    next = std::min(next, sms[i]->next());
  }
  return next;
}

inline std::optional<GpuStop> Gpu::Machine::skip(Cycle next, Cycle until) {
  next = std::min(next, dispatcher.next());
  const Cycle engine_next = engine.next_activity();
  if (next == kNever && engine_next != kNever && state.options.detect_hangs) {
    if (std::optional<GpuFault> deadlock = hangs.look_at_rest(engine_next)) return stop_at(*std::move(deadlock));
  }
  next = std::min(next, engine_next);
  if (next == kNever) {
    const bool hung = !dispatcher.all_ended() && !dispatcher.awaits_caller();
    if (hung && state.options.detect_hangs) return stop_at(hangs.standstill());
    if (until == kNever) return GpuStop::kIdle;
  }
  state.now = std::max(state.now + 1, std::min({next, dispatcher.next_move(), until}));
  engine.skip_to(state.now);
  return std::nullopt;
}

GpuStop Gpu::Machine::stop_at(GpuFault deadlock) {
  state.faults.push_back(std::move(deadlock));
  return GpuStop::kDeadlock;
}

Cycle Gpu::Machine::next_work() const {
  // Outputs that show now may not have been seen yet.
  Cycle next =
      !was_reset_ || !engine.active().empty() ? state.now : std::min(dispatcher.next(), engine.next_activity());
  for (const Sm* sm : residency.occupied()) next = std::min(next, sm->next());
  return next == kNever ? kNever : std::max(state.now, std::min(next, dispatcher.next_move()));
}

Gpu::Gpu(Engine& engine, const GpuConfig& config, GpuOptions options)
    : machine_(std::make_unique<Machine>(engine, config, std::move(options))) {}

Gpu::~Gpu() = default;

const GpuConfig& Gpu::config() const { return machine_->state.config; }
GlobalMemory& Gpu::memory() { return machine_->state.environment.memory; }
const GlobalMemory& Gpu::memory() const { return machine_->state.environment.memory; }
void Gpu::add_observer(GpuObserver& observer) { machine_->state.observers.push_back(&observer); }
void Gpu::watch_instructions(InstructionObserver& observer) { machine_->state.environment.observer = &observer; }

LaunchId Gpu::submit(LaunchRequest request) { return machine_->dispatcher.submit(std::move(request)); }
bool Gpu::preempt(LaunchId launch) { return machine_->dispatcher.preempt(launch); }
bool Gpu::resume(LaunchId launch) { return machine_->dispatcher.resume(launch); }
bool Gpu::kill(LaunchId launch) { return machine_->dispatcher.kill(launch); }
bool Gpu::hold(LaunchId launch) { return machine_->dispatcher.hold(launch); }
bool Gpu::is_held(LaunchId launch) const { return machine_->dispatcher.is_held(launch); }

bool Gpu::release(LaunchId launch) {
  return machine_->dispatcher.release(launch, [this](const BlockRun& block) {
    SlotState slot;
    machine_->engine.inspect(block.sm, block.slot, slot);
    return !slot.occupied;
  });
}

GpuStop Gpu::run(Cycle until) {
  while (!machine_->dispatcher.all_ended()) {
    const GpuStop stop = advance(until);
    if (stop != GpuStop::kLaunchChanged && stop != GpuStop::kInterrupt) return stop;
  }
  return GpuStop::kIdle;
}

GpuStop Gpu::advance(Cycle until) { return machine_->advance(until, std::nullopt); }
GpuStop Gpu::tick(const std::optional<ApbRequest>& bus) { return machine_->advance(now() + 1, bus); }

std::optional<GpuFault> Gpu::look_for_hang() { return machine_->hangs.look(); }

Cycle Gpu::now() const { return machine_->state.now; }
Cycle Gpu::next_activity() const { return machine_->next_work(); }

std::uint32_t Gpu::launch_count() const { return machine_->dispatcher.launch_count(); }
const LaunchRun& Gpu::launch(LaunchId launch) const { return machine_->dispatcher.launch(launch); }
std::span<const GpuFault> Gpu::faults() const { return machine_->state.faults; }
std::span<const GpuFault> Gpu::warnings() const { return machine_->state.warnings; }

std::vector<const ClusterRun*> Gpu::clusters() const {
  std::vector<const ClusterRun*> all;
  machine_->dispatcher.for_each_cluster([&](const ClusterRun& cluster) { all.push_back(&cluster); });
  std::sort(all.begin(), all.end(), [](const ClusterRun* a, const ClusterRun* b) {
    return std::tie(a->launch->id, a->number) < std::tie(b->launch->id, b->number);
  });
  return all;
}

BlockState Gpu::barrier_state(const BlockRun& block) const {
  SlotState slot;
  const ClusterRun& cluster = *block.cluster;
  const bool in_context = !cluster.resident() || (cluster.state == ClusterState::kFreeing && cluster.evict) ||
                          (cluster.state == ClusterState::kStarting && cluster.restored && !cluster.held);
  if (!in_context) machine_->engine.inspect(block.sm, block.slot, slot);
  slot.block.warps.resize(block.warps.size());
  if (in_context) {
    for (const ContextWord& word : block.context) write_context_word(slot.block, word);
  }
  return slot.block;
}

}  // namespace cbar
