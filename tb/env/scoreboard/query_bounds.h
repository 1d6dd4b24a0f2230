// The answers that `cluster_test` and `cluster_status` may give. They may lag another SM, but never lead it.
#pragma once

#include <cstdint>
#include <vector>

#include "sc_models/reference/device_rules.h"
#include "tb/env/scoreboard/response_timer.h"

namespace cbar {

// The results that a wake may have: every bit of `least`, and no bit outside `most`.
struct ResultRange {
  std::uint32_t least = 0;
  std::uint32_t most = 0;

  bool contains(std::uint32_t result) const { return is_subset(least, result) && is_subset(result, most); }
};

// A status query is answered between its commit and its wake, so its upper bound moves until then.
struct StatusRange : ResultRange {
  std::uint16_t round = 0;  // The one that the answer describes.
  std::uint32_t complete = 0;
  std::uint16_t live_groups = 0;

  void widen(const ClusterRules& cluster);
  bool contains(std::uint32_t status) const;
};

// Tracks what the hardware around a block must have learnt by now.
class QueryBounds {
 public:
  QueryBounds(const DeviceRules& rules, const ResponseTimer& timer);

  void note_join(const BlockRules& block);
  void note_arrival_or_exit(const BlockRules& block) { news(block).changed = timer_.mark(); }
  // The block has shown that it knows of this many ended rounds.
  void note_rounds(const BlockRules& block, std::uint16_t rounds) { news(block).rounds_shown = rounds; }

  ResultRange test(const BlockRules& block, WarpId warp) const;
  StatusRange status(const BlockRules& block, WarpId warp) const;

 private:
  struct News {
    ResponseTimer::Mark changed{};
    std::uint16_t rounds_shown = 0;
  };

  News& news(const BlockRules& block) { return news_[rules_.position(block.address())]; }
  const News& news(const BlockRules& block) const { return news_[rules_.position(block.address())]; }
  bool is_old(const BlockRules* block) const { return timer_.expired(news(*block).changed); }
  bool knows_round_ended(const BlockRules& block) const;

  const DeviceRules& rules_;
  const ResponseTimer& timer_;
  std::vector<News> news_;
};

}  // namespace cbar
