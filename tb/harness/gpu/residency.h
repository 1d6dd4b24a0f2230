// Takes clusters through their stay on the SMs, by commands to the barrier units and the events that answer them:
// launch or restore, run, drain, perhaps save, and free.
#pragma once

#include <span>
#include <vector>

#include "tb/harness/gpu/placement.h"
#include "tb/harness/gpu/sm.h"

namespace cbar {

class Residency {
 public:
  Residency(DeviceState& state, const HardwareSizes& sizes);

  // Makes `cluster` the next one of a launch, reusing its storage.
  void begin(ClusterRun& cluster, LaunchRun& launch);

  // Brings a cluster that is new or saved onto SMs that have room for it.
  void admit(ClusterRun& cluster, const ClusterSms& sms);

  // Has a resident cluster saved, as soon as it can be.
  void evict(ClusterRun& cluster);

  // Ends a hold. The caller has freed all the cluster's slots, or else they have all started.
  void release(ClusterRun& cluster, bool freed);

  // Stops a cluster that runs if it is done or is to be saved or held, or if its launch has faulted or is being killed.
  void review(ClusterRun& cluster);

  // Returns the cluster that has left its SMs with this event, if one has.
  ClusterRun* handle(SmId sm, const SlotEvent& event);

  Sm& sm(SmId id) { return sms_[index(id)]; }
  const Sm& sm(SmId id) const { return sms_[index(id)]; }
  std::span<Sm* const> occupied() const { return occupied_; }  // The SMs that have blocks, in ascending order.

  bool changing() const { return changing_ > 0; }  // A resident cluster is not in the state kRunning.
  bool moving() const { return moving_ > 0; }      // One is being saved or restored.

 private:
  void enter(ClusterRun& cluster, ClusterState state);
  void send_all(ClusterRun& cluster, CommandKind kind, ClusterState state);
  void send_arrival(BlockRun& block);
  void start(ClusterRun& cluster);
  void drained(ClusterRun& cluster);
  void ask_context(const BlockRun& block, ContextReader& reader);
  bool receive_context(BlockRun& block, std::uint64_t word);
  void leave(ClusterRun& cluster);
  Cycle move_context(const BlockRun& block);
  std::vector<ClusterId>& free_ids(const ClusterRun& cluster);

  DeviceState* state_;
  std::vector<Pipe> memory_links_;                // By interconnect.
  std::vector<std::vector<ClusterId>> free_ids_;  // By interconnect.
  std::vector<Sm> sms_;
  std::vector<Sm*> occupied_;
  unsigned changing_ = 0;
  unsigned moving_ = 0;
};

}  // namespace cbar
