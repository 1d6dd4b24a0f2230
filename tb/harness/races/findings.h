// The races of a run, one for each kind and pair of sites, and what the checks need to know of its launches.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/races/tracked.h"

namespace cbar {

class Findings {
 public:
  explicit Findings(const Gpu& gpu) : gpu_(&gpu) {}
  Findings(const Findings&) = delete;

  const Gpu& gpu() const { return *gpu_; }
  Instructions& instructions(LaunchId launch);

  // The narrowest scope that holds the threads of both.
  MemoryScope scope_between(const Access& a, const Access& b) const;

  LaunchOrder precedes = [this](LaunchId earlier, LaunchId later) {
    return gpu_->launch(earlier).statistics.ended <= gpu_->launch(later).statistics.arrived;
  };

  // Returns the race for the caller to complete, or null if there is one like it or there are enough.
  Race* add(RaceKind kind, const Access& later, const Access* earlier = nullptr);
  const std::vector<Race>& races() const { return races_; }

 private:
  using Site = std::pair<const Instructions*, std::uint32_t>;

  BlockKey issuer_of(const Access& access) const;
  RaceEvent describe(const Access& access);
  Site site_of(const Access& access) { return {&instructions(launch_of(access.block)), access.site}; }
  void withdraw_uninitialized(const Access& read);

  const Gpu* gpu_;
  std::map<const PtxCode*, Instructions> instructions_;
  std::set<std::tuple<RaceKind, Site, Site>> known_;
  std::set<Site> uninitialized_;
  std::vector<Race> races_;
};

}  // namespace cbar
