// What the interconnect knows about one cluster: where its blocks are, and which have arrived, exited or left.
#pragma once

#include <array>

#include "sc_models/ports/messages.h"
#include "sc_models/ports/probes.h"

namespace cbar {

class ClusterEntry {
 public:
  RankMask joined() const { return joined_; }
  unsigned link(unsigned rank) const { return links_[rank]; }
  SlotId slot(unsigned rank) const { return slots_[rank]; }

  // Returns whether the cluster is now whole.
  bool join(const UpMessage& message, unsigned link) {
    if (joined_ == 0) {
      cluster_size_ = message.cluster_size;
      group_size_ = message.group_size;
      phase_ = message.phase;
    }
    joined_ |= bit(message.rank);
    links_[index(message.rank)] = link;
    slots_[index(message.rank)] = message.slot;
    record(message);
    return joined_ == all_ranks();
  }

  // Returns whether that was the last block.
  bool leave(Rank rank) {
    left_ |= bit(rank);
    return left_ == all_ranks();
  }

  void record(const UpMessage& message) {
    if (message.arrived) arrived_ |= bit(message.rank);
    if (message.group_arrived) group_arrived_ |= bit(message.rank);
    if (message.exited) exited_ |= bit(message.rank);
  }

  // Ends the round if nobody is missing, and says whether it did.
  bool open_cluster() {
    if (arrived_ == 0 || !is_subset(all_ranks(), arrived_ | exited_)) return false;
    phase_ = !phase_;
    arrived_ = 0;
    return true;
  }

  // The same for the group of `rank`. Returns the ranks to release.
  RankMask open_group(Rank rank) {
    if (group_arrived_ == 0) return 0;
    const RankMask group = group_ranks(index(rank) / group_size_);
    if (!is_subset(group, group_arrived_ | exited_)) return 0;
    const RankMask released = group_arrived_ & group;
    group_arrived_ &= ~group;
    return released;
  }

  // The answer to a query about the round `phase`. `begun` has the ranks whose `begun` wire is high.
  std::uint32_t status(bool phase, RankMask begun) const {
    constexpr unsigned kSomeShift = 16;
    const bool is_over = phase != phase_;
    const RankMask begun_round = (phase_ ? ~begun : begun) & joined_ & ~exited_;
    const RankMask done = is_over ? all_ranks() : arrived_ | exited_;
    const RankMask untouched = is_over ? 0 : ~(arrived_ | begun_round);
    const std::uint32_t some = groups_within(all_ranks()) & ~groups_within(untouched);
    return some << kSomeShift | groups_within(done);
  }

  ClusterReply reply(RankMask begun) const {
    return {.valid = joined_ != 0,
            .phase = phase_,
            .cluster_size = cluster_size_,
            .group_size = group_size_,
            .joined = joined_,
            .arrived = arrived_,
            .group_arrived = group_arrived_,
            .exited = exited_,
            .exited_groups = groups_within(exited_),
            .status = status(phase_, begun),
            .links = links_,
            .slots = slots_};
  }

 private:
  RankMask all_ranks() const { return low_bits(cluster_size_); }
  RankMask group_ranks(unsigned group) const { return low_bits(group_size_) << (group * group_size_); }

  // The groups that have all their ranks in `ranks`.
  std::uint16_t groups_within(RankMask ranks) const {
    std::uint16_t groups = 0;
    for (unsigned group = 0; group * group_size_ < cluster_size_; ++group) {
      if (is_subset(group_ranks(group), ranks)) groups |= bit(group);
    }
    return groups;
  }

  bool phase_ = false;
  std::uint8_t cluster_size_ = 0;
  std::uint8_t group_size_ = 0;
  RankMask joined_ = 0;
  RankMask arrived_ = 0;
  RankMask group_arrived_ = 0;
  RankMask exited_ = 0;
  RankMask left_ = 0;
  std::array<std::uint8_t, kMaxRanks> links_{};
  std::array<SlotId, kMaxRanks> slots_{};
};

}  // namespace cbar
