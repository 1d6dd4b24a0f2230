// What is known of a loop that waits for someone else.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace cbar {

// Something that a polling loop reads and another thread could change.
struct PolledObject {
  enum class Kind : std::uint8_t { kGlobal, kShared, kMbarrier, kClusterStatus };

  Kind kind = Kind::kGlobal;
  std::uint32_t rank = 0;     // kShared and kMbarrier
  std::uint64_t address = 0;  // global, or an offset into that block's shared memory
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;
  std::span<const std::uint8_t> bytes;  // kGlobal and kShared
  bool contended = false;               // polling loops change it, as they do a semaphore
  std::vector<std::uint32_t> callers;   // the PCs of the calls that lead to `pc`, the outermost first
};

// What polling loops write to a byte: operands that are the same in every round, what they have just polled, or values
// that may never repeat.
enum class Change : std::uint8_t { kRepeating, kRelayed, kFree };
using ChangedBytes = std::map<const std::uint8_t*, Change>;

// The lanes will never exit or leave their loops, however much time passes, as long as what they poll stays as it is
// and the barrier hardware repeats its answers.
struct PollingProof {
  std::vector<PolledObject> polled;  // empty for a loop that nothing can end
  ChangedBytes changed;              // a count of its polls, perhaps
  bool stale = false;                // it rests on an answer from before memory last changed
  bool synchronizes = false;         // the loop arrives at a barrier or an mbarrier, so it may release other warps
  bool assumes = false;              // that branches or addresses go on as they have been seen to
  bool brief = true;                 // a round is a few instructions, and fetches no work

  // Since these cycles the warp has twice run each instruction that it assumes of or that arrives, and each that
  // writes.
  std::uint64_t repeated_since = UINT64_MAX;
  std::uint64_t rewritten_since = UINT64_MAX;
};

}  // namespace cbar
