#include "verif/hardware/rules/rules_test.h"

#include "tb/env/scoreboard/scoreboard.h"

namespace cbar {

std::unique_ptr<Engine> make_checked_engine(EngineKind kind, const HardwareSizes& sizes) {
  auto engine = make_engine({.kind = kind, .sizes = sizes});
  return has_rtl(kind) ? std::move(engine) : with_scoreboard(std::move(engine));
}

std::string take_fault_names(PortBench& bench) {
  std::string names;
  for (const Fault& fault : bench.take_faults()) names += (names.empty() ? "" : " ") + std::string(name(fault.kind));
  return names;
}

void Rules::TearDown() {
  if (HasFailure()) return;
  // Long enough for the scoreboard to miss whatever is still owed.
  pass(2'000);
  EXPECT_EQ(faults(), "");
}

INSTANTIATE_TEST_SUITE_P(, Rules, testing::ValuesIn(kAllEngines),
                         [](const auto& test) { return std::string(name(test.param)); });

}  // namespace cbar
