// The checker knows the barriers' rules by itself, so hardware that breaks them shows as a race in a correct kernel.
#include <gtest/gtest.h>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "tb/harness/races/race_checker.h"
#include "verif/harness/gpu/rig.h"

namespace cbar {
namespace {

// Completes a block's barrier at every second warp.
class EarlyRelease final : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  void tick(const CycleInputs& inputs) override {
    CycleInputs changed = inputs;
    for (SmInputs& sm : changed.sms) {
      if (!sm.issue || sm.issue->opcode != Opcode::kSync) continue;
      sm.issue->has_count = true;
      sm.issue->count = 2 * kWarpLanes;
    }
    inner().tick(changed);
  }
};

std::size_t races_of_ring(Rig& rig) {
  const RaceChecker checker(rig.gpu);
  rig.run(corpus_kernel("block", {.name = "ring", .block = 256, .n = 4}));
  return std::ranges::count(checker.races(), RaceKind::kDataRace, &Race::kind);
}

TEST(EarlyRelease, ShowsAsARaceInACorrectKernel) {
  const GpuConfig config;
  Rig sound;
  Rig faulty(std::make_unique<EarlyRelease>(make_model_engine(hardware_sizes(config), false)), config, {});
  EXPECT_EQ(races_of_ring(sound), 0U);
  EXPECT_GT(races_of_ring(faulty), 0U);
}

}  // namespace
}  // namespace cbar
