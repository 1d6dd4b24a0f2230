#include "tb/env/waves/interconnect_signals.h"

#include <utility>

namespace cbar {

void InterconnectSignals::add_engine(const HardwareSizes& sizes) {
  links_ = sizes.links;
  engines_.emplace_back();
}

void InterconnectSignals::reset(unsigned engine) {
  for (const auto& [id, entry] : std::exchange(engines_[engine], {}).entries) show(engine, id);
}

void InterconnectSignals::see_link(unsigned engine, SmId sm, const SmOutputs& out) {
  engines_[engine].transfers.push_back(
      {sm, out.up_ready ? out.up : std::nullopt, out.down_ready ? out.down : std::nullopt});
}

void InterconnectSignals::see_stalls(const CycleInputs& inputs) {
  for (EngineState& state : engines_) {
    for (Transfer& transfer : state.transfers) {
      for (const SmInputs& in : inputs.sms) {
        if (in.sm == transfer.sm && in.stall_up) transfer.up.reset();
        if (in.sm == transfer.sm && in.stall_down) transfer.down.reset();
      }
    }
  }
}

void InterconnectSignals::record(unsigned engine) {
  EngineState& state = engines_[engine];
  for (const auto& [sm, up, down] : state.transfers) {
    if (up) take_up(engine, sm, *up);
    if (!down) continue;
    for (const auto slot : Members<SlotId>(down->slots)) {
      const auto member = state.members.find({sm, slot});
      if (member != state.members.end()) take_down(engine, member->second, *down);
    }
  }
  state.transfers.clear();
}

void InterconnectSignals::take_up(unsigned engine, SmId sm, const UpMessage& message) {
  if (message.kind != UpKind::kJoin && message.kind != UpKind::kArrive) return;
  const EntryId id{index(sm) / links_, message.cluster};
  Entry& entry = engines_[engine].entries[id];
  const auto rank = static_cast<RankMask>(bit(index(message.rank) % kMaxRanks));
  if (message.kind == UpKind::kJoin) {
    if (entry.joined == 0) entry = {message.cluster_size, message.group_size, message.phase};
    entry.joined |= rank;
    engines_[engine].members[{sm, message.slot}] = {id, message.rank, message.phase};
  }
  if (message.arrived) entry.arrived |= rank;
  if (message.group_arrived) entry.group_arrived |= rank;
  if (message.exited) entry.exited |= rank;
  show(engine, id);
}

void InterconnectSignals::take_down(unsigned engine, Member& member, const DownMessage& message) {
  if (message.kind != DownKind::kRelease && message.kind != DownKind::kDrained) return;
  Entry& entry = engines_[engine].entries[member.entry];
  if (message.opened && std::exchange(member.phase, !member.phase) == entry.phase) {
    entry.phase = !entry.phase;
    entry.arrived = 0;
  }
  entry.group_arrived &= ~(message.group_ranks & bit(index(member.rank) % kMaxRanks));
  if (message.kind == DownKind::kDrained) entry = {};
  show(engine, member.entry);
}

void InterconnectSignals::show(unsigned engine, EntryId id) {
  using enum WaveFormat;
  SignalGroup& signals = signals_[id];
  if (signals.size == 0) {
    signals = store_.add_to_engines([&](const WaveScope& top) {
      const WaveScope scope = top.child("interconnect", id.first).child("cluster", index(id.second));
      store_.add(scope, {"size", kDecimal, 8});
      store_.add(scope, {"group_size", kDecimal, 8});
      store_.add(scope, {"arrived", kHex, kMaxRanks, Showing::kIfUsed});
      store_.add(scope, {"missing", kHex, kMaxRanks});
      store_.add(scope, {"exited", kHex, kMaxRanks});
      store_.add(scope, {"groups", kHex, kMaxRanks});
      store_.add(scope, {"group_arrived", kHex, kMaxRanks, Showing::kIfUsed});
      store_.add(scope, {"phase", kDecimal, 1, Showing::kIfUsed});
    });
  }
  const Entry& entry = engines_[engine].entries[id];
  const std::uint64_t missing = entry.joined & ~entry.arrived & ~entry.exited;
  std::uint64_t groups = 0;
  for (unsigned rank = 0; entry.group_size != 0 && rank < std::min(entry.size, kMaxRanks); rank += entry.group_size) {
    if (is_subset(low_bits(entry.group_size) << rank, entry.arrived | entry.exited))
      groups |= bit(rank / entry.group_size);
  }
  unsigned next = signals.on(engine);
  for (const std::uint64_t value :
       std::initializer_list<std::uint64_t>{entry.size, entry.group_size, entry.arrived, missing, entry.exited, groups,
                                            entry.group_arrived, entry.phase}) {
    store_.set(next++, value);
  }
}

}  // namespace cbar
