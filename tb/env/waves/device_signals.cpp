#include "tb/env/waves/device_signals.h"

#include <algorithm>
#include <utility>

#include "sc_models/ports/mbarrier_word.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/port_signals.h"

namespace cbar {
namespace {

using enum WaveFormat;
using enum Showing;

constexpr std::array kHexFields = {"address", "begun", "data", "group_ranks", "slots", "status"};
constexpr std::array kShownFields = {"issue.opcode", "issue.warp", "wake.valid", "command.kind", "event.kind",
                                     "fault.kind",   "fault.warp", "up.kind",    "down.kind"};

constexpr std::array kSlotStates = {"resident", "frozen"};

constexpr std::array kWarpStates = {
    "exited",    "running",   "arrived",    "cluster_wait", "group_wait", "gathering",  "warp_sync",  "parked",
    "barrier_0", "barrier_1", "barrier_2",  "barrier_3",    "barrier_4",  "barrier_5",  "barrier_6",  "barrier_7",
    "barrier_8", "barrier_9", "barrier_10", "barrier_11",   "barrier_12", "barrier_13", "barrier_14", "barrier_15"};

consteval std::uint64_t warp_state(std::string_view word) {
  return std::find(kWarpStates.begin(), kWarpStates.end(), word) - kWarpStates.begin() + 1;
}

// What the warp waits for; if its lanes differ, the first of these.
std::uint64_t describe(const WarpState& warp) {
  if (warp.live == 0) return warp_state("exited");
  if (warp.named_wait) return warp_state("barrier_0") + index(warp.wait_id);
  if (warp.cluster_wait) return warp_state("cluster_wait");
  if (warp.group_wait) return warp_state("group_wait");
  if (warp.gather.lanes != 0) return warp_state("gathering");
  if (!warp.syncs.empty()) return warp_state("warp_sync");
  if (warp.park.lanes != 0) return warp_state("parked");
  return warp.arrived ? warp_state("arrived") : warp_state("running");
}

// A signal with one bit for each warp of a block.
struct WarpBit {
  const char* part;
  const char* name;
  bool (*is_set)(const WarpState&);
};

constexpr std::array kWarpBits = {
    WarpBit{"lane_gather", "live", [](const WarpState& warp) { return warp.live != 0; }},
    WarpBit{"lane_gather", "gathering", [](const WarpState& warp) { return warp.gather.lanes != 0; }},
    WarpBit{"warp_sync", "syncing", [](const WarpState& warp) { return !warp.syncs.empty(); }},
    WarpBit{"cluster_barrier", "arrived", [](const WarpState& warp) { return warp.arrived; }},
    WarpBit{"cluster_barrier", "owes_wait", [](const WarpState& warp) { return warp.owes_wait; }},
    WarpBit{"cluster_barrier", "cluster_wait", [](const WarpState& warp) { return warp.cluster_wait; }},
    WarpBit{"cluster_barrier", "group_wait", [](const WarpState& warp) { return warp.group_wait; }},
    WarpBit{"parked_waits", "parked", [](const WarpState& warp) { return warp.park.lanes != 0; }}};

// The test is a constant here, so that it is inlined.
template <std::size_t Bit, auto IsSet = kWarpBits[Bit].is_set>
unsigned warp_bit(const WarpState& warp) {
  return unsigned{IsSet(warp)} << Bit;
}

// All that the waves show of a warp, as a number that is not zero: a bit for each of kWarpBits, and above them its
// named barrier.
template <std::size_t... Bit>
std::uint16_t summarize(const WarpState& warp, std::index_sequence<Bit...>) {
  const unsigned barrier = warp.named_wait ? 2 + index(warp.wait_id) % kNamedBarriers : 1;
  return barrier << kWarpBits.size() | (warp_bit<Bit>(warp) | ...);
}

// A kernel may have thousands. The memory port shows them all.
constexpr std::size_t kMostMbarriers = 32;

constexpr unsigned kLineBits = 24;

enum Label : std::uint8_t { kKernel, kCluster, kLine };

WaveScope sm_scope(const WaveScope& side, SmId sm) { return side.child("sm", index(sm)); }
WaveScope slot_scope(const WaveScope& side, SmId sm, SlotId slot) {
  return sm_scope(side, sm).child("slot", index(slot));
}

template <std::size_t Size>
bool is_among(const std::array<const char*, Size>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

void add_port_signal(SignalStore& store, const WaveScope& scope, const char* name, unsigned bits,
                     std::span<const char* const> words) {
  const WaveFormat radix = bits == 64 || is_among(kHexFields, name) ? kHex : kDecimal;
  const Showing showing = is_among(kShownFields, scope.name() + '.' + name) ? kIfUsed : kHidden;
  const std::string vocabulary = name == std::string_view("opcode") ? name : scope.name() + '_' + name;
  store.add(scope, {name, words.empty() ? radix : kText, bits, showing, words, vocabulary});
}

unsigned DeviceSignals::add_side(const std::string& scope, const HardwareSizes& sizes) {
  sizes_ = sizes;
  sms_.resize(sizes.sms);
  for (Sm& sm : sms_) sm.chosen = chosen_.empty();
  for (const SmId sm : chosen_) {
    if (index(sm) >= sizes.sms) {
      throw InputError("there is no SM " + std::to_string(index(sm)) + " to record; the SMs are 0 to " +
                       std::to_string(sizes.sms - 1));
    }
    sms_[index(sm)].chosen = true;
  }
  interconnects_.add_engine(sizes);
  return store_.add_engine(scope);
}

// Null for an SM that is not recorded.
DeviceSignals::Sm* DeviceSignals::find_sm(SmId id) {
  Sm& sm = sms_.at(index(id));
  if (!sm.chosen) return nullptr;
  if (sm.inputs.size == 0) {
    sm.inputs =
        store_.add_to_engines([&](const WaveScope& side) { declare_fields<SmInputs>(store_, sm_scope(side, id)); });
    sm.outputs =
        store_.add_to_engines([&](const WaveScope& side) { declare_fields<SmOutputs>(store_, sm_scope(side, id)); });
    for (unsigned side = 0; side < store_.engines(); ++side) record_port(store_, sm.outputs.on(side), SmOutputs{});
  }
  return &sm;
}

DeviceSignals::Slot& DeviceSignals::find_slot(Sm& sm, SmId id, SlotId slot) {
  std::unique_ptr<Slot>& known = sm.slots.at(index(slot));
  if (known) return *known;
  known = std::make_unique<Slot>();
  sm.slots_used |= bit(slot);
  known->recorded.resize(store_.engines());
  known->labels = store_.add_to_engines([&](const WaveScope& side) {
    const WaveScope scope = slot_scope(side, id, slot);
    store_.add(scope, {"kernel", kText, 0, kIfUsed});
    store_.add(scope, {"cluster", kDecimal, 64, kAlways});
    store_.add(scope, {"line", kDecimal, 32, kIfUsed});
  });
  known->state = store_.add_to_engines([&](const WaveScope& side) {
    const WaveScope scope = slot_scope(side, id, slot);
    store_.add(scope, {"rank", kDecimal, kIdBits, kAlways});
    store_.add(scope.child("context_port"), {"state", kText, 0, kHidden, kSlotStates, "slot_state"});
    store_.add(scope.child("context_port"), {"cluster_id", kDecimal, 16});
    store_.add(scope.child("context_port"), {"warps", kHex, kMaxWarps});
    store_.add(scope.child("cluster_barrier"), {"phase", kDecimal, 1, kIfUsed});
    store_.add(scope.child("cluster_barrier"), {"rounds", kDecimal, 16});
    for (const WarpBit& bit : kWarpBits) store_.add(scope.child(bit.part), {bit.name, kHex, sizes_.block_warps});
  });
  return *known;
}

void DeviceSignals::record_inputs(const CycleInputs& inputs) {
  interconnects_.see_stalls(inputs);
  const auto record = [&](const SignalGroup& group, const auto& value) {
    for (unsigned side = 0; side < store_.engines(); ++side) record_port(store_, group.on(side), value);
  };
  for (const SmInputs& in : inputs.sms) {
    Sm* sm = find_sm(in.sm);
    if (sm == nullptr) continue;
    record(sm->inputs, in);
    sm->driven = true;
  }
  for (const SmId id : driven_) {
    if (const Sm& sm = sms_[index(id)]; !sm.driven) record(sm.inputs, SmInputs{});
  }
  driven_.clear();
  for (const SmInputs& in : inputs.sms) {
    if (std::exchange(sms_[index(in.sm)].driven, false)) driven_.push_back(in.sm);
  }

  if (inputs.bus && bus_request_.size == 0) {
    using Request = std::optional<ApbRequest>;
    bus_request_ = store_.add_to_engines(
        [&](const WaveScope& side) { declare_port<Request>(store_, side.child("registers"), "request"); });
    bus_outputs_ = store_.add_to_engines(
        [&](const WaveScope& side) { declare_fields<BusOutputs>(store_, side.child("registers")); });
  }
  if (bus_request_.size != 0) record(bus_request_, inputs.bus);
}

void DeviceSignals::record_outputs(unsigned side, const Engine& engine) {
  last_side_ = side;
  interconnects_.record(side);
  for (const SmId id : engine.active()) record_sm(side, engine, id);
  if (bus_outputs_.size != 0) record_port(store_, bus_outputs_.on(side), engine.bus());
}

// Also gives a run that does nothing something to show: the chosen SMs, or else the first.
void DeviceSignals::record_reset(unsigned side, const Engine& engine) {
  has_begun_ = true;
  interconnects_.reset(side);
  for (const SmId id : chosen_) find_sm(id);
  find_sm(SmId{});
  for (unsigned number = 0; number < sms_.size(); ++number) {
    const auto id = static_cast<SmId>(number);
    if (sms_[number].inputs.size != 0) record_sm(side, engine, id);
    for (const auto slot : Members<SlotId>(sms_[number].slots_used)) record_slot(side, engine, id, slot);
  }
  record_outputs(side, engine);
}

void DeviceSignals::record_sm(unsigned side, const Engine& engine, SmId id) {
  const SmOutputs& out = engine.outputs(id);
  if (out.fault && !is_warning(out.fault->kind) && !std::exchange(has_faulted_, true)) {
    store_.write({JournalRecord::kMarker,
                  {engine.now(), index(MarkerRole::kFault)},
                  {std::string(name(out.fault->kind)), "", "sm" + std::to_string(index(id))}});
  }
  if (out.up || out.down) interconnects_.see_link(side, id, out);
  const Sm* sm = find_sm(id);
  if (sm == nullptr) return;
  record_port(store_, sm->outputs.on(side), out);
  if (out.memory && out.memory->write && index(out.memory->slot) < sizes_.slots) record_mbarrier(side, id, *out.memory);

  // Only a step changes a slot. Its commit names the slot, except that of a visit.
  SlotMask stepped = out.event ? bit(out.event->slot) : 0;
  if (out.commit && out.commit->step != UnitStep::kVisit) stepped |= bit(out.commit->slot);
  for (const unsigned slot : Members(out.wake ? sm->slots_used & ~stepped : 0)) {
    if ((sm->slots[slot]->warps_in_sm & out.wake->warps) != 0) stepped |= bit(slot);
  }
  for (const auto slot : Members<SlotId>(stepped & low_bits(sizes_.slots))) record_slot(side, engine, id, slot);
}

void DeviceSignals::record_slot(unsigned side, const Engine& engine, SmId id, SlotId slot) {
  Slot& signals = find_slot(sms_[index(id)], id, slot);
  store_.prefetch(signals.state.on(side));
  store_.prefetch(signals.warps[0].state.on(side));
  __builtin_prefetch(&signals.recorded[side].by_barrier);
  __builtin_prefetch(&signals.recorded[side].summaries);
  engine.inspect(id, slot, state_);
  signals.warps_in_sm = state_.place.warps;
  if (!state_.occupied) {
    const auto clear = [&](const SignalGroup& group) {
      for (unsigned field = 0; field < group.size; ++field) store_.set(group.on(side) + field, 0);
    };
    clear(signals.labels);
    for (const Slot::Warp& warp : signals.warps) clear(warp.lines);
    for (const auto& [address, group] : signals.mbarriers) clear(group);
  }

  unsigned next = signals.state.on(side);
  const BlockState& block = state_.block;
  store_.set(next++, index(state_.place.rank));
  store_.set(next++, (state_.occupied ? 1 : 0) + (state_.frozen ? 1 : 0));
  store_.set(next++, index(state_.place.cluster));
  store_.set(next++, state_.place.warps);
  store_.set(next++, block.phase() ? 1 : 0);
  store_.set(next++, block.rounds);
  record_warps(side, id, slot, next);
  record_barriers(side, id, slot);
}

void DeviceSignals::record_barriers(unsigned side, SmId id, SlotId slot) {
  Slot& signals = *sms_[index(id)].slots[index(slot)];
  std::uint32_t open = 0;
  for (unsigned barrier = 0; barrier < kNamedBarriers; ++barrier) {
    if (state_.block.named[barrier].arrivals != 0) open |= bit(barrier);
  }
  for (const unsigned barrier : Members(open & ~signals.barriers_used)) {
    signals.barriers[barrier] = store_.add_to_engines([&](const WaveScope& root) {
      const WaveScope scope = slot_scope(root, id, slot).child("named_barriers").child("id", barrier);
      store_.add(scope, {"arrivals", kDecimal, 7, kIfUsed});
      store_.add(scope, {"target", kDecimal, 7, kIfUsed});
      store_.add(scope, {"waiters", kHex, sizes_.block_warps});
      store_.add(scope, {"sum", kDecimal, 13, kIfUsed});
    });
  }
  signals.barriers_used |= open;

  for (const unsigned barrier : Members(signals.barriers_used)) {
    const NamedState& round = state_.block.named[barrier];
    unsigned next = signals.barriers[barrier].on(side);
    store_.set(next++, round.arrivals);
    store_.set(next++, round.target);
    store_.set(next++, signals.recorded[side].by_barrier[2 + barrier]);
    store_.set(next, round.sum);
  }
}

void DeviceSignals::record_mbarrier(unsigned side, SmId id, const WordRequest& write) {
  std::map<std::uint32_t, SignalGroup>& groups = find_slot(sms_[index(id)], id, write.slot).mbarriers;
  if (!groups.contains(write.address) && groups.size() == kMostMbarriers) return;
  SignalGroup& group = groups[write.address];
  if (group.size == 0) {
    group = store_.add_to_engines([&](const WaveScope& root) {
      const WaveScope scope = slot_scope(root, id, write.slot).child("mbarriers").child("at", write.address);
      store_.add(scope, {"phase", kDecimal, 1, kAlways});
      store_.add(scope, {"pending", kDecimal, 20, kAlways});
      store_.add(scope, {"expected", kDecimal, 20});
      store_.add(scope, {"bytes_owed", kDecimal, 20, kIfUsed});
      store_.add(scope, {"bytes_early", kDecimal, 21, kIfUsed});
    });
  }
  const MbarrierWord word = MbarrierWord::decode(write.data);
  unsigned next = group.on(side);
  for (const int value : {int{word.phase}, word.pending, word.expected, std::max(word.tx, 0), std::max(-word.tx, 0)}) {
    store_.set(next++, value);
  }
}

// The slot's signals of kWarpBits begin at `first_mask`.
void DeviceSignals::record_warps(unsigned side, SmId id, SlotId slot, unsigned first_mask) {
  const std::vector<WarpState>& states = state_.block.warps;
  Slot& signals = *sms_[index(id)].slots[index(slot)];
  for (std::uint8_t& used = signals.warps_used; used < states.size(); ++used) {
    signals.warps.at(used).state = store_.add_to_engines([&](const WaveScope& root) {
      store_.add(slot_scope(root, id, slot),
                 {"warp" + std::to_string(used), kText, 0, kIfUsed, kWarpStates, "warp_state"});
    });
  }
  Recorded& recorded = signals.recorded[side];
  std::array<WarpMask, kWarpBits.size()> flips{};
  unsigned flipped = 0;
  for (unsigned warp = 0, warps = signals.warps_used, live = states.size(); warp < warps; ++warp) {
    const unsigned summary = warp < live ? summarize(states[warp], std::make_index_sequence<kWarpBits.size()>()) : 0;
    const unsigned before = recorded.summaries[warp];
    if (summary == before) continue;
    const unsigned changes = before ^ summary;
    recorded.summaries[warp] = summary;
    recorded.by_barrier[before >> kWarpBits.size()] &= ~bit(warp);
    recorded.by_barrier[summary >> kWarpBits.size()] |= bit(warp);
    store_.set(signals.warps[warp].state.on(side), warp < live ? describe(states[warp]) : 0);
    for (const unsigned mask : Members(changes & low_bits(kWarpBits.size()))) flips[mask] |= bit(warp);
    flipped |= changes;
  }
  for (const unsigned mask : Members(flipped & low_bits(kWarpBits.size()))) {
    store_.set(first_mask + mask, store_.value(first_mask + mask) ^ flips[mask]);
  }
}

DeviceSignals::Slot* DeviceSignals::slot_to_label(SmId id, SlotId slot) {
  Sm* sm = find_sm(id);
  return sm == nullptr ? nullptr : &find_slot(*sm, id, slot);
}

void DeviceSignals::label(SignalGroup group, unsigned which, std::uint64_t value) {
  for (unsigned side = 0; side < store_.engines(); ++side) store_.set(group.on(side) + which, value);
}

void DeviceSignals::label_block(SmId id, SlotId slot, std::string_view kernel, std::uint64_t cluster) {
  const Slot* signals = slot_to_label(id, slot);
  if (signals == nullptr) return;
  label(signals->labels, kKernel, store_.intern(signals->labels.first + kKernel, kernel));
  label(signals->labels, kCluster, cluster);
}

void DeviceSignals::label_warp(SmId id, SlotId slot, unsigned warp, unsigned ptx_line, unsigned cuda_line) {
  Slot* signals = slot_to_label(id, slot);
  if (signals == nullptr) return;
  while (signals->lines_used <= warp) add_lines(*signals, id, slot);
  label(signals->labels, kLine, ptx_line);
  const SignalGroup lines = signals->warps[warp].lines;
  label(lines, 0, saturate(cuda_line, kLineBits));
  label(lines, 1, saturate(ptx_line, kLineBits));
}

void DeviceSignals::add_lines(Slot& signals, SmId id, SlotId slot) {
  const unsigned warp = signals.lines_used++;
  signals.warps.at(warp).lines = store_.add_to_engines([&](const WaveScope& root) {
    const WaveScope scope = slot_scope(root, id, slot).child("lines").child("warp", warp);
    store_.add(scope, {"cuda", kDecimal, kLineBits});
    store_.add(scope, {"ptx", kDecimal, kLineBits});
  });
}

}  // namespace cbar
