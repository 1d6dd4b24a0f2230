#include "tb/apps/regress/shrink.h"

#include <gmock/gmock.h>

#include "tb/apps/regress/trial_result.h"

namespace cbar {
namespace {

using testing::HasSubstr;

constexpr const char* kTwoClusters = R"(cbar-trace 1
allow skips
@10 sm0 launch slot=0 cluster=1 warps=0
@10 sm1 launch slot=0 cluster=2 rank=0 cluster_size=2 warps=0
@11 sm2 launch slot=0 cluster=2 rank=1 cluster_size=2 warps=0 item=7
@20 sm0 sync warp=0
@21 sm1 stall_up cycles=3
@22 sm1 sync warp=0
@23 sm1 red_or warp=0 id=3 value=99
@24 sm2 exit warp=0
)";

std::string shrunk(const std::function<bool(const std::string&)>& fails, unsigned tries = 200) {
  const Trace trace = shrink_trace(
      parse_trace(kTwoClusters, "t", {}), [&](const Trace& each) { return fails(format_trace(each)); }, tries);
  return format_trace(trace).substr(format_header(trace.header).size());
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

TEST(Shrink, ACommandThroughTheRegistersBecomesALineOfItsSm) {
  const char* through_registers = R"(cbar-trace 1
allow skips
@10 write address=0xa0 data=0x102
@12 write address=0xa4 data=0x1010000
@14 write address=0xa8 data=0x4
@16 write address=0xb8 data=0
@30 sm1 sync warp=2
)";
  const Trace trace = shrink_trace(
      parse_trace(through_registers, "t", {.sms = 2, .links = 2}), [](const Trace&) { return true; }, 1);
  ASSERT_EQ(trace.lines.size(), 2U);
  EXPECT_THAT(format_line(trace.lines[0]), testing::AllOf(HasSubstr("@16 sm1 launch slot=2"), HasSubstr("warps=2")));
}

TEST(Shrink, KeepsAWholeClusterAndOnlyTheFieldsThatMatter) {
  EXPECT_EQ(shrunk([](auto& text) { return has(text, "cluster_size=2") && has(text, "red_or warp=0 id=3"); }),
            "sm1 launch slot=0 cluster=2 rank=0 cluster_size=2 warps=0\n"
            "sm2 launch slot=0 cluster=2 rank=1 cluster_size=2 warps=0\n"
            "sm1 red_or warp=0 id=3\n");
}

TEST(Shrink, TakesABlockOutOfAClusterThatDoesNotMatter) {
  EXPECT_EQ(shrunk([](auto& text) { return has(text, "sm1 launch"); }), "sm1 launch slot=0 warps=0 cluster=32\n");
}

TEST(Shrink, KeepsCyclesThatMatter) {
  EXPECT_EQ(shrunk([](auto& text) { return has(text, "@21 sm1 stall_up"); }), "@21 sm1 stall_up cycles=3\n");
}

TEST(Shrink, RemovesALineThatOnlyAnOmittedOperandNeeded) {
  const auto fails = [](auto& text) {
    return has(text, "red_or") && (has(text, "stall_up") || !has(text, "value=99"));
  };
  EXPECT_THAT(shrunk(fails), testing::Not(HasSubstr("stall_up")));
}

TEST(Shrink, StopsWhenItsTriesAreSpent) {
  unsigned calls = 0;
  EXPECT_THAT(shrunk([&](auto&) { return ++calls == 0; }, 5), HasSubstr("@24 sm2 exit"));
  EXPECT_EQ(calls, 5U);
}

TEST(FailureCause, LeavesOutNumbersAndRecordsButNotSignals) {
  const auto cause = [](const char* message) { return failure_cause({.message = message}); };
  EXPECT_EQ(cause("cycle 12 on SM 3: wake is {warps=0x1f {a}} or 0xab\nmore"), "cycle # on SM #: wake is {} or #");
  EXPECT_NE(cause("stage1 differs"), cause("stage2 differs"));
}

}  // namespace
}  // namespace cbar
