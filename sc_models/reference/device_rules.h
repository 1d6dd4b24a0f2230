// The reference rules of a whole device: its slots, its clusters, and the commands that fill and empty them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sc_models/reference/cluster_rules.h"

namespace cbar {

class DeviceRules {
 public:
  DeviceRules(const HardwareSizes& sizes, RuleEffects& effects);
  DeviceRules(const DeviceRules&) = delete;
  DeviceRules& operator=(const DeviceRules&) = delete;

  void reset();

  // What the input breaks of "What the SM must keep to" in docs/interfaces.md; empty if nothing.
  std::string_view misuse(SmId sm, const Operation& operation) const;
  std::string_view misuse(SmId sm, const Command& command) const;

  // These take only inputs without misuse. Operations and requests do nothing in a frozen block.
  void operate(SmId sm, const Operation& operation);
  void command(SmId sm, const Command& command, Cycle now);
  // Returns the word to write back, if there is one.
  std::optional<std::uint64_t> serve(const MbarrierRequest& request, std::uint64_t word, Cycle now);
  void acknowledge(SmId sm, const SlotEvent& event);

  const HardwareSizes& sizes() const { return sizes_; }
  SlotMask occupied(SmId sm) const { return occupied_[index(sm)]; }
  // SMs tend to use the same slots, which this keeps from crowding into a few sets of the host's cache.
  unsigned position(SlotAddress at) const { return index(at.slot) * sizes_.sms + index(at.sm); }
  BlockRules& block(SlotAddress at) { return blocks_[position(at)]; }
  const BlockRules& block(SlotAddress at) const { return blocks_[position(at)]; }
  const BlockRules* owner(SmId sm, WarpId warp) const;  // Null if the warp is in no block.
  // Of a block that has joined, until its whole cluster has left.
  const ClusterRules& cluster_of(const BlockRules& block) const { return clusters_[cluster_position(block)]; }

  void inspect(SlotAddress at, Cycle now, SlotState& state) const;
  ClusterReply cluster_reply(unsigned interconnect, ClusterId id) const;

 private:
  unsigned cluster_position(SmId sm, ClusterId id) const {
    return index(sm) / sizes_.links * sizes_.clusters() + index(id);
  }
  unsigned cluster_position(const BlockRules& block) const {
    return cluster_position(block.address().sm, block.place().cluster);
  }
  std::string_view misplacement(SmId sm, const BlockPlace& place) const;
  std::string_view misnamed_word(const BlockRules& block, const Command& command) const;

  void route(BlockRules& sender, const Operation& operation);
  void spread_fault(const BlockRules& source);
  void join(BlockRules& block);
  void leave(BlockRules& block, SlotStage stage);
  void vacate(BlockRules& block);

  HardwareSizes sizes_;
  RuleEffects& effects_;
  std::vector<BlockRules> blocks_;
  std::vector<ClusterRules> clusters_;
  std::vector<SlotMask> occupied_;
  BlockState scratch_;  // Kept for its storage.
};

}  // namespace cbar
