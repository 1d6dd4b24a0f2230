// Decides which clusters are resident. The launch at the front of the waiting list is never overtaken, so small blocks
// cannot starve a large cluster.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "tb/harness/gpu/residency.h"

namespace cbar {

class Dispatcher {
 public:
  Dispatcher(DeviceState& state, Residency& residency);

  LaunchId submit(LaunchRequest request);
  bool preempt(LaunchId id);
  bool resume(LaunchId id);
  bool kill(LaunchId id);
  bool hold(LaunchId id);
  bool release(LaunchId id, const std::function<bool(const BlockRun&)>& is_free);
  bool is_held(LaunchId id) const;

  void handle(SmId sm, const SlotEvent& event);

  // Call it after the cycle's events, if next() or next_move() has come. Returns whether a launch has ended or has
  // become suspended.
  bool run();
  Cycle next() const { return changed_ || !state_->finished.empty() || !state_->faulted.empty() ? 0 : next_start_; }
  Cycle next_move() const { return next_move_; }  // For GpuOptions::preempt_every.

  bool all_ended() const { return open_.empty(); }
  bool awaits_caller() const;  // A launch is suspended or has faulted.

  std::uint32_t launch_count() const { return jobs_.size(); }
  const LaunchRun& launch(LaunchId id) const { return jobs_.at(index(id)).launch; }

  // Those that are resident or saved.
  template <class Visit>
  void for_each_cluster(Visit visit) const {
    for (const Job* job : open_) {
      for (const auto& cluster : job->clusters) {
        if (cluster->state != ClusterState::kEnded) visit(*cluster);
      }
    }
  }

 private:
  struct Job {
    LaunchRun launch;
    std::vector<std::unique_ptr<ClusterRun>> clusters;
    std::vector<ClusterRun*> ended;  // Their storage is used again.
    std::vector<ClusterRun*> saved;
    std::uint64_t resident = 0;
    std::uint64_t turn = 0;  // Among equal priorities, the lowest goes first.

    bool holds = false;  // From hold until release.

    std::uint64_t unplaced() const { return launch.plan.clusters - launch.clusters_begun + saved.size(); }
  };

  Job& job(LaunchId id) { return jobs_.at(index(id)); }
  void review_clusters(Job& job);
  void retire(ClusterRun& cluster);
  bool update_state(Job& job);
  void note_arrival(Job& job);
  Job* front_of_list(unsigned device) const;
  bool place_next(Job& job);
  bool place_cluster(Job& job);
  void make_room(const Job& urgent);
  void evict(ClusterRun& cluster);
  void move_a_cluster();

  DeviceState* state_;
  Residency* residency_;
  Placement placement_;
  std::deque<Job> jobs_;    // By id.
  std::vector<Job*> open_;  // Those that have not ended.
  std::uint64_t turns_ = 0;
  bool changed_ = false;
  Cycle next_start_ = kNever;
  Cycle next_move_ = kNever;
};

}  // namespace cbar
