// A block's context as the words that cross the context port. All engines share this format; docs/interfaces.md has it.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sc_models/ports/block_state.h"

namespace cbar {

// Names one word. Here `warp` counts within the block, so that the name holds in any slot.
struct ContextKey {
  ContextPart part{};
  std::uint8_t warp = 0;
  std::uint8_t item = 0;

  bool operator==(const ContextKey&) const = default;
};

struct ContextWord {
  ContextKey key;
  std::uint64_t data = 0;

  bool operator==(const ContextWord&) const = default;
};

using BlockContext = std::vector<ContextWord>;

// A warp's number within its block, and back.
constexpr unsigned warp_in_block(WarpMask block, WarpId warp) { return std::popcount(block & low_bits(index(warp))); }
WarpId warp_in_sm(WarpMask block, unsigned number);

// The word that a kSave or kRestore command names, in a block that has these warps.
ContextKey context_key(const Command& command, WarpMask block);

// Puts a lane among those of this mask and kind, and keeps the list in the order of its lowest lanes.
void add_syncing_lane(std::vector<SyncState>& syncs, unsigned lane, LaneMask mask, std::uint8_t kind = 0);

std::uint64_t read_context_word(const BlockState& state, ContextKey key);
void write_context_word(BlockState& state, const ContextWord& word);

// Reads a quiet block's context through the context port, asking only for words that can hold something.
class ContextReader {
 public:
  ContextReader(SlotId slot, WarpMask warps);

  bool has_command() const { return !to_ask_.empty(); }
  Command take_command();
  void receive(std::uint64_t data);  // That of each kSaved event, in order.
  bool done() const { return to_ask_.empty() && asked_.empty(); }
  const BlockContext& context() const { return context_; }

 private:
  SlotId slot_;
  WarpMask warps_;
  std::deque<ContextKey> to_ask_;
  std::deque<ContextKey> asked_;
  BlockContext context_;
};

// The commands that put a context into a free slot: kLoad, a kRestore for each word, and kResume.
std::vector<Command> restore_commands(const BlockContext& context, SlotId slot, const BlockPlace& place);

}  // namespace cbar
