#include "sc_models/ports/context.h"

#include <algorithm>

namespace cbar {
namespace {

constexpr unsigned kOpenShift = 16;  // Of the open barriers in the kBlock word.

// Calls `field(member, lowest bit, width)` for each member of the state that the word holds.
template <class Block, class Field>
void word_layout(Block& block, ContextKey key, Field field) {
  if (key.part == ContextPart::kBlock) return field(block.rounds, 0, 16);
  if (key.part == ContextPart::kSeen) return field(block.named.at(key.item).seen, 0, 64);
  if (key.part == ContextPart::kNamed) {
    auto& named = block.named.at(key.item);
    field(named.target, 0, 7);
    field(named.arrivals, 7, 7);
    field(named.reduction, 14, 2);
    field(named.sum, 16, 13);
    field(named.aligned, 29, 1);
    return field(named.tag, 32, kTagBits);
  }
  auto& warp = block.warps.at(key.warp);
  switch (key.part) {
    case ContextPart::kLive:
      return field(warp.live, 0, 64);
    case ContextPart::kFlags:
      field(warp.wait_id, 0, 4);
      field(warp.named_wait, 4, 1);
      field(warp.arrived, 5, 1);
      field(warp.owes_wait, 6, 1);
      field(warp.cluster_wait, 7, 1);
      return field(warp.group_wait, 8, 1);
    case ContextPart::kGathered:
      return field(warp.gather.lanes, 0, 64);
    case ContextPart::kGather:
      field(warp.gather.opcode, 0, 5);
      field(warp.gather.id, 8, 4);
      field(warp.gather.target, 16, 7);
      field(warp.gather.aligned, 24, 1);
      return field(warp.gather.tag, 32, kTagBits);
    case ContextPart::kVotes:
      return field(warp.gather.votes, 0, 64);
    case ContextPart::kParked:
      return field(warp.park.lanes, 0, 64);
    case ContextPart::kPark:
      field(warp.park.address, 0, kAddressBits);
      field(warp.park.passed, 24, 1);
      return field(warp.park.remaining, 32, kCountBits);
    default:  // Warp syncs are a list, which has no fixed layout.
      return;
  }
}

SyncState sync_of_lane(const BlockState& state, ContextKey key) {
  for (const SyncState& sync : state.warps.at(key.warp).syncs) {
    if ((sync.lanes & bit(key.item)) != 0) return sync;
  }
  return {};
}

// The parts of a word that are worked out from the state instead of being stored in it.
std::uint64_t derived_bits(const BlockState& state, ContextKey key) {
  std::uint64_t data = 0;
  if (key.part == ContextPart::kBlock) {
    for (unsigned id = 0; id < kNamedBarriers; ++id) {
      if (state.named[id].arrivals != 0) data |= bit(kOpenShift + id);
    }
  } else if (key.part == ContextPart::kSyncing) {
    for (const SyncState& sync : state.warps.at(key.warp).syncs) data |= sync.lanes;
  } else if (is_of_lane(key.part)) {
    const SyncState sync = sync_of_lane(state, key);
    data = key.part == ContextPart::kSyncMask ? sync.mask : sync.kind;
  }
  return data;
}

// The words that can hold something, given that this one does.
std::vector<ContextKey> dependent_keys(const ContextWord& word) {
  const std::uint8_t warp = word.key.warp;
  std::vector<ContextKey> keys;
  switch (word.key.part) {
    case ContextPart::kBlock:
      for (const auto id : Members<std::uint8_t>(word.data >> kOpenShift)) {
        keys.push_back({ContextPart::kNamed, 0, id});
        keys.push_back({ContextPart::kSeen, 0, id});
      }
      return keys;
    case ContextPart::kLive:
      return {{ContextPart::kGathered, warp}, {ContextPart::kSyncing, warp}, {ContextPart::kParked, warp}};
    case ContextPart::kGathered:
      return {{ContextPart::kGather, warp}, {ContextPart::kVotes, warp}};
    case ContextPart::kSyncing:
      for (const auto lane : Members<std::uint8_t>(word.data)) keys.push_back({ContextPart::kSyncMask, warp, lane});
      return keys;
    case ContextPart::kSyncMask:
      return {{ContextPart::kSyncKind, warp, word.key.item}};
    case ContextPart::kParked:
      return {{ContextPart::kPark, warp}};
    default:
      return keys;
  }
}

Command word_command(CommandKind kind, SlotId slot, WarpMask warps, const ContextWord& word) {
  return {.kind = kind,
          .slot = slot,
          .part = word.key.part,
          .warp = warp_in_sm(warps, word.key.warp),
          .item = word.key.item,
          .data = word.data};
}

}  // namespace

WarpId warp_in_sm(WarpMask block, unsigned number) {
  for (; number > 0; --number) block &= block - 1;
  return static_cast<WarpId>(lowest_bit(block));
}

ContextKey context_key(const Command& command, WarpMask block) {
  return {command.part, static_cast<std::uint8_t>(warp_in_block(block, command.warp)), command.item};
}

void add_syncing_lane(std::vector<SyncState>& syncs, unsigned lane, LaneMask mask, std::uint8_t kind) {
  const SyncState added{mask, bit(lane), kind};
  if (std::ranges::none_of(syncs, [&](const SyncState& sync) { return sync.meets(added); })) syncs.push_back(added);
  for (SyncState& sync : syncs) sync.lanes = sync.meets(added) ? sync.lanes | added.lanes : sync.lanes & ~added.lanes;
  std::erase_if(syncs, [](const SyncState& sync) { return sync.lanes == 0; });
  std::ranges::sort(syncs, {}, [](const SyncState& sync) { return lowest_bit(sync.lanes); });
}

std::uint64_t read_context_word(const BlockState& state, ContextKey key) {
  std::uint64_t data = derived_bits(state, key);
  word_layout(state, key, [&](auto member, unsigned shift, unsigned width) {
    data |= (static_cast<std::uint64_t>(member) & low_bits(width)) << shift;
  });
  return data;
}

void write_context_word(BlockState& state, const ContextWord& word) {
  if (word.key.part == ContextPart::kSyncMask) {
    add_syncing_lane(state.warps.at(word.key.warp).syncs, word.key.item, word.data);
  } else if (word.key.part == ContextPart::kSyncKind) {
    const LaneMask mask = sync_of_lane(state, word.key).mask;
    if (mask != 0)
      add_syncing_lane(state.warps[word.key.warp].syncs, word.key.item, mask, word.data & low_bits(kSyncKindBits));
  }
  word_layout(state, word.key, [&]<class Member>(Member& member, unsigned shift, unsigned width) {
    member = static_cast<Member>(word.data >> shift & low_bits(width));
  });
}

ContextReader::ContextReader(SlotId slot, WarpMask warps) : slot_(slot), warps_(warps), to_ask_{{ContextPart::kBlock}} {
  for (int warp = 0; warp < std::popcount(warps); ++warp) {
    to_ask_.push_back({ContextPart::kLive, static_cast<std::uint8_t>(warp)});
    to_ask_.push_back({ContextPart::kFlags, static_cast<std::uint8_t>(warp)});
  }
}

Command ContextReader::take_command() {
  asked_.push_back(to_ask_.front());
  to_ask_.pop_front();
  return word_command(CommandKind::kSave, slot_, warps_, {asked_.back()});
}

void ContextReader::receive(std::uint64_t data) {
  const ContextWord word{asked_.front(), data};
  asked_.pop_front();
  if (data == 0) return;
  context_.push_back(word);
  for (const ContextKey key : dependent_keys(word)) to_ask_.push_back(key);
}

std::vector<Command> restore_commands(const BlockContext& context, SlotId slot, const BlockPlace& place) {
  std::vector<Command> commands{{.kind = CommandKind::kLoad, .slot = slot, .place = place}};
  for (const ContextWord& word : context) {
    commands.push_back(word_command(CommandKind::kRestore, slot, place.warps, word));
  }
  commands.push_back({.kind = CommandKind::kResume, .slot = slot});
  return commands;
}

}  // namespace cbar
