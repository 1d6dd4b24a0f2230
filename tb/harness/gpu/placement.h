// What the SMs have left, and the choice of SMs for a cluster. A plain value, so a copy can try things out.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tb/harness/gpu/residents.h"

namespace cbar {

using ClusterSms = std::array<SmId, kMaxRanks>;  // By rank.

class Placement {
 public:
  explicit Placement(const GpuConfig& config);

  // Takes room for one cluster of a launch on the emptiest SMs of one interconnect. A cluster that was saved keeps
  // away from the SMs that its blocks were on.
  std::optional<ClusterSms> reserve(const LaunchRun& launch, const ClusterRun* saved = nullptr);
  void release(const ClusterRun& cluster);

 private:
  struct Choice {
    ClusterSms sms{};
    std::uint64_t cost = 0;
  };

  std::optional<Choice> choose(const LaunchPlan& plan, const ClusterRun* saved, unsigned first, unsigned count) const;

  const GpuConfig* config_;
  std::vector<SmResources> free_;
};

}  // namespace cbar
