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
  const unsigned barrier = warp.named_wait ? 2 + index(warp.wait_id) : 1;
  return barrier << kWarpBits.size() | (warp_bit<Bit>(warp) | ...);
}

// A kernel may have thousands. The memory port shows them all.
constexpr std::size_t kMostMbarriers = 32;

enum Label : std::uint8_t { kKernel, kCluster, kLine, kLabels };

WaveScope& sm_scope(WaveScope& side, SmId sm) { return side.child("sm", static_cast<int>(sm)); }
WaveScope& slot_scope(WaveScope& side, SmId sm, SlotId slot) {
  return sm_scope(side, sm).child("slot", static_cast<int>(slot));
}

template <std::size_t Size>
bool is_among(const std::array<const char*, Size>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

void add_port_signal(SignalStore& store, WaveScope& scope, const char* name, unsigned bits,
                     std::span<const char* const> words) {
  const WaveFormat radix = bits == 64 || is_among(kHexFields, name) ? kHex : kDecimal;
  const Showing showing = is_among(kShownFields, scope.name + '.' + name) ? kIfUsed : kHidden;
  store.add(scope, {name, words.empty() ? radix : kText, bits, showing, words});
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
  sides_.push_back(&store_.root().child(scope));
  return sides_.size() - 1;
}

template <class Declare>
DeviceSignals::Group DeviceSignals::declare(Declare declare_in_side) {
  const unsigned first = store_.size();
  for (WaveScope* side : sides_) declare_in_side(*side);
  return {first, static_cast<unsigned>((store_.size() - first) / sides_.size())};
}

// Null for an SM that is not recorded.
DeviceSignals::Sm* DeviceSignals::find_sm(SmId id) {
  Sm& sm = sms_.at(index(id));
  if (!sm.chosen) return nullptr;
  if (sm.slots.empty()) {
    sm.slots.resize(kMaxSlots);
    sm.inputs = declare([&](WaveScope& side) { declare_fields<SmInputs>(store_, sm_scope(side, id)); });
    sm.outputs = declare([&](WaveScope& side) { declare_fields<SmOutputs>(store_, sm_scope(side, id)); });
    for (unsigned side = 0; side < sides_.size(); ++side) record_port(store_, sm.outputs.on(side), SmOutputs{});
  }
  return &sm;
}

DeviceSignals::Slot& DeviceSignals::find_slot(Sm& sm, SmId id, SlotId slot) {
  std::unique_ptr<Slot>& known = sm.slots.at(index(slot));
  if (known) return *known;
  known = std::make_unique<Slot>();
  known->labels = declare([&](WaveScope& side) {
    WaveScope& scope = slot_scope(side, id, slot);
    store_.add(scope, {"kernel", kText, 0, kIfUsed});
    store_.add(scope, {"cluster", kDecimal, 64, kAlways});
    store_.add(scope, {"line", kDecimal, 32, kIfUsed});
  });
  known->state = declare([&](WaveScope& side) {
    WaveScope& scope = slot_scope(side, id, slot);
    store_.add(scope, {"rank", kDecimal, kIdBits, kAlways});
    store_.add(scope.child("context_port"), {"state", kText, 0, kHidden, kSlotStates});
    store_.add(scope.child("context_port"), {"cluster_id", kDecimal, 16});
    store_.add(scope.child("context_port"), {"warps", kHex, kMaxWarps});
    store_.add(scope.child("cluster_barrier"), {"phase", kDecimal, 1, kIfUsed});
    store_.add(scope.child("cluster_barrier"), {"rounds", kDecimal, 16});
    for (const WarpBit& bit : kWarpBits) store_.add(scope.child(bit.part), {bit.name, kHex, sizes_.block_warps});
  });
  return *known;
}

void DeviceSignals::record_inputs(const CycleInputs& inputs) {
  const auto record = [&](const Group& group, const auto& value) {
    for (unsigned side = 0; side < sides_.size(); ++side) record_port(store_, group.on(side), value);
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
    bus_request_ = declare([&](WaveScope& side) { declare_port<Request>(store_, side.child("registers"), "request"); });
    bus_outputs_ = declare([&](WaveScope& side) { declare_fields<BusOutputs>(store_, side.child("registers")); });
  }
  if (bus_request_.size != 0) record(bus_request_, inputs.bus);
}

void DeviceSignals::record_outputs(unsigned side, const Engine& engine) {
  last_side_ = side;
  for (const SmId id : engine.active()) record_sm(side, engine, id);
  if (bus_outputs_.size != 0) record_port(store_, bus_outputs_.on(side), engine.bus());
}

// Also gives a run that does nothing something to show: the chosen SMs, or else the first.
void DeviceSignals::record_reset(unsigned side, const Engine& engine) {
  has_begun_ = true;
  for (const SmId id : chosen_) find_sm(id);
  find_sm(SmId{});
  for (unsigned number = 0; number < sms_.size(); ++number) {
    const auto id = static_cast<SmId>(number);
    const auto& slots = sms_[number].slots;
    if (!slots.empty()) record_sm(side, engine, id);
    for (unsigned slot = 0; slot < slots.size(); ++slot) {
      if (slots[slot]) record_slot(side, engine, id, static_cast<SlotId>(slot));
    }
  }
  record_outputs(side, engine);
}

void DeviceSignals::record_sm(unsigned side, const Engine& engine, SmId id) {
  const SmOutputs& out = engine.outputs(id);
  if (out.fault && !is_warning(out.fault->kind) && !first_fault_) first_fault_ = {engine.now(), id, out.fault->kind};
  const Sm* sm = find_sm(id);
  if (sm == nullptr) return;
  record_port(store_, sm->outputs.on(side), out);
  if (out.memory && out.memory->write && index(out.memory->slot) < sizes_.slots) record_mbarrier(side, id, *out.memory);

  // Only a step changes a slot. Its commit names the slot, except that of a visit.
  SlotMask stepped = out.event ? bit(out.event->slot) : 0;
  if (out.commit && out.commit->step != UnitStep::kVisit) stepped |= bit(out.commit->slot);
  for (unsigned slot = 0; out.wake && slot < sizes_.slots; ++slot) {
    if (sm->slots[slot] && (sm->slots[slot]->warps_in_sm & out.wake->warps) != 0) stepped |= bit(slot);
  }
  for (const auto slot : Members<SlotId>(stepped & low_bits(sizes_.slots))) record_slot(side, engine, id, slot);
}

void DeviceSignals::record_slot(unsigned side, const Engine& engine, SmId id, SlotId slot) {
  Slot& signals = find_slot(sms_[index(id)], id, slot);
  engine.inspect(id, slot, state_);
  signals.warps_in_sm = state_.place.warps;
  if (!state_.occupied) {
    for (unsigned label = 0; label < kLabels; ++label) store_.set(signals.labels.on(side) + label, 0);
    for (const auto& [address, group] : signals.mbarriers) {
      for (unsigned field = 0; field < group.size; ++field) store_.set(group.on(side) + field, 0);
    }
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
    signals.barriers[barrier] = declare([&](WaveScope& root) {
      WaveScope& scope = slot_scope(root, id, slot).child("named_barriers").child("id", static_cast<int>(barrier));
      store_.add(scope, {"arrivals", kDecimal, 7, kIfUsed});
      store_.add(scope, {"target", kDecimal, 7, kIfUsed});
      store_.add(scope, {"waiters", kHex, sizes_.block_warps});
      store_.add(scope, {"sum", kDecimal, 13, kIfUsed});
    });
  }
  signals.barriers_used |= open;

  for (const unsigned barrier : Members(signals.barriers_used)) {
    WarpMask waiters = 0;
    WarpMask self = 1;
    for (const WarpState& warp : state_.block.warps) {
      if (warp.named_wait && index(warp.wait_id) == barrier) waiters |= self;
      self <<= 1;
    }
    const NamedState& round = state_.block.named[barrier];
    unsigned next = signals.barriers[barrier].on(side);
    store_.set(next++, round.arrivals);
    store_.set(next++, round.target);
    store_.set(next++, waiters);
    store_.set(next, round.sum);
  }
}

void DeviceSignals::record_mbarrier(unsigned side, SmId id, const WordRequest& write) {
  std::map<std::uint32_t, Group>& groups = find_slot(sms_[index(id)], id, write.slot).mbarriers;
  if (!groups.contains(write.address) && groups.size() == kMostMbarriers) return;
  Group& group = groups[write.address];
  if (group.size == 0) {
    group = declare([&](WaveScope& root) {
      WaveScope& scope =
          slot_scope(root, id, write.slot).child("mbarriers").child("at", static_cast<int>(write.address));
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
  std::vector<Group>& groups = signals.warps;
  while (groups.size() < states.size()) {
    groups.push_back(declare([&](WaveScope& root) {
      store_.add(slot_scope(root, id, slot), {"warp" + std::to_string(groups.size()), kText, 0, kIfUsed, kWarpStates});
    }));
  }
  signals.summaries.resize(sides_.size());
  std::array<WarpMask, kWarpBits.size()> flips{};
  unsigned flipped = 0;
  for (unsigned warp = 0, warps = groups.size(), live = states.size(); warp < warps; ++warp) {
    const unsigned summary = warp < live ? summarize(states[warp], std::make_index_sequence<kWarpBits.size()>()) : 0;
    const unsigned changes = std::exchange(signals.summaries[side][warp], summary) ^ summary;
    if (changes == 0) continue;
    store_.set(groups[warp].on(side), warp < live ? describe(states[warp]) : 0);
    for (const unsigned mask : Members(changes & low_bits(kWarpBits.size()))) flips[mask] |= bit(warp);
    flipped |= changes;
  }
  for (const unsigned mask : Members(flipped & low_bits(kWarpBits.size()))) {
    store_.set(first_mask + mask, store_.value(first_mask + mask) ^ flips[mask]);
  }
}

void DeviceSignals::label_block(SmId id, SlotId slot, std::string_view kernel, std::uint64_t cluster) {
  label(id, slot, kKernel, store_.intern(kernel));
  label(id, slot, kCluster, cluster);
}

void DeviceSignals::label_line(SmId id, SlotId slot, unsigned line) { label(id, slot, kLine, line); }

void DeviceSignals::label(SmId id, SlotId slot, unsigned which, std::uint64_t value) {
  Sm* sm = find_sm(id);
  if (sm == nullptr) return;
  const Group labels = find_slot(*sm, id, slot).labels;
  for (unsigned side = 0; side < sides_.size(); ++side) store_.set(labels.on(side) + which, value);
}

}  // namespace cbar
