// Tells a loop that waits for someone else from one that is only long.
#pragma once

#include <array>
#include <cstdint>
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
};

// The lanes will never exit or leave their loops, however much time passes, as long as shared and global memory stay
// as they are and the barrier hardware repeats its answers.
struct PollingProof {
  std::vector<PolledObject> polled;          // empty for a loop that nothing can end
  std::vector<const std::uint8_t*> changed;  // the bytes that the loop changes, a count of its polls perhaps
  bool stale = false;                        // it rests on an answer from before memory last changed
  bool synchronizes = false;  // the loop arrives at a barrier or an mbarrier, so it may release other warps
};

// The results that a warp's requests have had since an mbarrier last changed. It is kept only for warps that have been
// suspected of polling.
struct AnswerLog {
  struct Entry {
    std::uint32_t pc = 0;
    std::uint32_t lanes = 0;
    std::uint32_t varied = 0;  // lanes that have had different results since the last proof was tried
    bool stale = false;        // other memory has changed since
    std::array<std::array<std::uint64_t, 2>, 32> results{};
  };

  bool recording = false;
  std::uint64_t memory_changes = 0;  // when a proof was last tried
  std::uint64_t mbarrier_changes = 0;
  std::vector<Entry> entries;
};

}  // namespace cbar
