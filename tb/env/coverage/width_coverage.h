// Samples the points of one unit that show a lost bit or a broken carry: values that differ in one bit alone, counts
// that carry into each bit, and the highest indexes.
#pragma once

#include <array>
#include <vector>

#include "tb/env/coverage/cover_groups.h"

namespace cbar {

// The highest bit that changes when a count grows from `before` to `after`. They must differ.
constexpr unsigned carry_between(std::uint64_t before, std::uint64_t after) {
  return std::bit_width(before ^ after) - 1;
}

class WidthCoverage {
 public:
  WidthCoverage(const HardwareSizes& sizes, const CoverSampler& sample) : sizes_(sizes), sample_(sample) {}

  void see_operation(const Operation& operation, const SmOutputs& outputs);
  void see_command(const Command& command);
  void see_wake(const Wake& wake);
  void see_write(std::uint64_t word) const;
  void see_up(const UpMessage& message) const;
  void see_round(SlotId slot);

 private:
  void see_difference(CoverGroup group, std::uint64_t difference) const;

  const HardwareSizes& sizes_;
  const CoverSampler& sample_;
  std::array<std::vector<SyncState>, kMaxWarps> syncs_;
  std::array<Tag, kMaxWarps> gather_tags_{};
  std::array<std::uint16_t, kMaxSlots> rounds_{};
};

}  // namespace cbar
