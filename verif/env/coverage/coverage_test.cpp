#include "tb/env/coverage/coverage.h"

#include <gmock/gmock.h>

#include <set>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/simulate.h"
#include "tb/env/trace/player.h"

namespace cbar {
namespace {

using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

// The points that a trace hits on the model, without those of the groups that are about timing.
std::vector<std::string> points_hit(const std::string& lines) {
  const HardwareSizes sizes{.sms = 2, .links = 2};
  CoverageHits hits;
  const auto engine = with_coverage(make_model_engine(sizes, true), true, hits);
  simulate([&] { play_trace(*engine, parse_trace("cbar-trace 1\nallow faults\n" + lines, "t", sizes)); });

  const std::vector<std::string> points = coverage_points();
  std::vector<std::uint64_t> counts(points.size());
  CoverageHits::from_hex(hits.to_hex()).add_to(counts);
  std::vector<std::string> hit;
  for (std::size_t point = 0; point < points.size(); ++point) {
    const std::string group = points[point].substr(0, points[point].find('.'));
    if (counts[point] != 0 && group != "step_pair" && group != "offer" && group != "clock")
      hit.push_back(points[point]);
  }
  return hit;
}

TEST(Coverage, NamesAreUnique) {
  const std::vector<std::string> points = coverage_points();
  EXPECT_EQ(std::set(points.begin(), points.end()).size(), points.size());
}

TEST(Coverage, ATraceHitsItsOwnPointsAndNoOthers) {
  EXPECT_THAT(points_hit("launch warps=0-1\nred_or warp=0 id=7 mask=1\nred_or warp=1 id=7"),
              UnorderedElementsAre("command.launch.healthy", "block.some_warps.whole_warps.alone", "up.join.taken",
                                   "join.running.even", "down.start.taken", "operation.red_or.all_lanes",
                                   "outcome.red_or.silent", "outcome.red_or.wakes", "answer.red_or.nonzero",
                                   "named_round.red_or.all_warps.some_warps", "named_id.7.all_warps",
                                   "operation_pair.named.named.same_block", "link.0.up", "link.0.down",
                                   "load.operations.1", "load.wakes.1"));
}

TEST(Coverage, ARemoteFaultIsCrossedWithTheOperationThatCausedIt) {
  EXPECT_THAT(points_hit("sm0 launch rank=0 cluster_size=2 warps=0\nsm1 launch rank=1 cluster_size=2 warps=0\n"
                         "sm0 mbar_drop warp=0 rank=1\nwait cycles=50\nsm0 sync warp=0\nsm0 abort"),
              IsSupersetOf({"mbarrier_fault.mbarrier_invalid.mbar_drop.remote", "outcome.sync.dropped",
                            "command.abort.frozen"}));
}

}  // namespace
}  // namespace cbar
