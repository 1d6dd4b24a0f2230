// Tells a loop that waits for someone else from one that is only long.
#pragma once

#include <array>
#include <cstdint>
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
};

// The lanes will never exit or leave their loops, however much time passes, as long as shared and global memory stay
// as they are and the barrier hardware repeats its answers.
struct PollingProof {
  std::vector<PolledObject> polled;  // empty for a loop that nothing can end
  bool writes = false;               // the loop changes memory, a count of its polls perhaps, which others may see
  bool synchronizes = false;         // the loop arrives at a barrier or an mbarrier, so it may release other warps
};

// The results that a warp's requests have had while memory stayed as it is. It is kept only for warps that have been
// suspected of polling.
struct AnswerLog {
  struct Entry {
    std::uint32_t pc = 0;
    std::uint32_t lanes = 0;
    std::uint32_t varied = 0;  // lanes that have had different results since the last proof was tried
    std::array<std::array<std::uint64_t, 2>, 32> results{};
  };

  bool recording = false;
  std::uint64_t memory_changes = 0;  // when it was last cleared
  std::vector<Entry> entries;
};

}  // namespace cbar
