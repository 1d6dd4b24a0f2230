// The last operations on each barrier of one block, kept for the report of a hang.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sc_models/ports/transactions.h"

namespace cbar {

// Operations that warps of one block have made in a row, at one instruction.
struct LoggedOperation {
  Cycle cycle = 0;  // Of the last.
  Tag tag = 0;
  std::uint32_t warps = 0;  // A bit for each, by its number in the block.
  std::uint32_t count = 0;  // For an mbarrier: the sums of arrivals and of bytes.
  std::uint32_t bytes = 0;
  Opcode opcode{};
  std::uint8_t rank = 0;  // Of the warps' block.
};

class BarrierLog {
 public:
  static constexpr unsigned kKept = 4;

  void add(const LoggedOperation& next) {
    LoggedOperation& last = entries_[(added_ - 1) % kKept];
    const bool continues = added_ != 0 && last.tag == next.tag && last.opcode == next.opcode &&
                           last.rank == next.rank && (last.warps & next.warps) == 0;
    if (!continues) {
      entries_[added_++ % kKept] = next;
      return;
    }
    last.cycle = next.cycle;
    last.warps |= next.warps;
    last.count += next.count;
    last.bytes += next.bytes;
  }

  // The oldest first.
  std::vector<LoggedOperation> entries() const {
    std::vector<LoggedOperation> kept;
    for (auto i = added_ < kKept ? 0 : added_ - kKept; i < added_; ++i) kept.push_back(entries_[i % kKept]);
    return kept;
  }

  void clear() { added_ = 0; }

 private:
  std::uint64_t added_ = 0;
  std::array<LoggedOperation, kKept> entries_{};
};

// What an mbarrier has had in its present phase.
struct PhaseLog {
  std::array<std::uint32_t, kMaxRanks> arrived{};  // The warps of each rank.
  std::array<std::uint32_t, kMaxRanks> sent_bytes{};
  std::uint32_t bytes_landed = 0;
};

struct MbarrierLog {
  BarrierLog operations;
  PhaseLog phase;
};

// Polls of an mbarrier are left out, since they change nothing and a hang has any number of them.
struct BlockLog {
  std::array<BarrierLog, kNamedBarriers> named;
  BarrierLog cluster;
  BarrierLog group;
  std::unordered_map<std::uint32_t, MbarrierLog> mbarriers;  // By address, whichever block the operation came from.

  MbarrierLog mbarrier(std::uint32_t address) const {
    const auto found = mbarriers.find(address);
    return found == mbarriers.end() ? MbarrierLog{} : found->second;
  }

  void clear() {
    for (BarrierLog& log : named) log.clear();
    cluster.clear();
    group.clear();
    mbarriers.clear();
  }
};

}  // namespace cbar
