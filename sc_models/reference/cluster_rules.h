// The rules that span the blocks of a cluster. Everything is worked out from the blocks, so nothing here can lag.
#pragma once

#include <array>
#include <span>

#include "sc_models/reference/block_rules.h"

namespace cbar {

// The two bits that a status word has for each group.
inline constexpr unsigned kSomeArrivedShift = 16;
constexpr std::uint32_t none_missing_bit(unsigned group) { return 1U << group; }
constexpr std::uint32_t some_arrived_bit(unsigned group) { return 1U << (kSomeArrivedShift + group); }

class ClusterRules {
 public:
  // Whether a block with this place can be one of the cluster's.
  bool admits(const BlockPlace& place) const;
  void join(BlockRules& block);
  bool formed() const { return joined_ != 0 && joined_ == low_bits(size_); }

  // Of a cluster that has formed, by rank.
  std::span<BlockRules* const> blocks() const { return {blocks_.data(), size_}; }
  unsigned groups() const { return size_ / group_size_; }
  std::span<BlockRules* const> group(unsigned number) const {
    return blocks().subspan(number * group_size_, group_size_);
  }
  unsigned group_of(const BlockRules& block) const { return index(block.place().rank) / group_size_; }

  // Opens the barriers that an arrival or an exit in this block has completed.
  void settle(const BlockRules& block);

  std::uint32_t open_round_status() const;
  std::uint32_t complete_round_status() const;
  ClusterReply reply(unsigned links) const;

 private:
  RankMask joined_ = 0;
  std::uint8_t size_ = 0;
  std::uint8_t group_size_ = 0;
  std::array<BlockRules*, kMaxRanks> blocks_{};
};

}  // namespace cbar
