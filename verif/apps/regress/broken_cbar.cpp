// `regress` and `replay` on an engine with a planted bug, which the variable CBAR_PLANT names: wrong, crash, hang,
// reset or reset_crash. Without it the engine is sound. Only some seeds meet the bug.
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/apps/cli/regress_commands.h"
#include "tb/env/engines/lockstep.h"
#include "tb/env/scoreboard/scoreboard.h"

namespace cbar {
namespace {

class BrokenEngine final : public ForwardingEngine {
 public:
  BrokenEngine(std::unique_ptr<Engine> engine, std::string plant)
      : ForwardingEngine(std::move(engine)), plant_(std::move(plant)) {}

  void reset() override {
    if (plant_ == "reset_crash") std::abort();
    inner().reset();
  }

  const SmOutputs& outputs(SmId sm) const override {
    static const SmOutputs kNotReset{.waiting = 5};
    return plant_ == "reset" ? kNotReset : inner().outputs(sm);
  }

  void tick(const CycleInputs& inputs) override {
    changed_ = inputs;
    for (SmInputs& driven : changed_.sms) {
      if (!driven.issue || !outputs(driven.sm).issue_ready) continue;
      Operation& operation = *driven.issue;
      if (operation.opcode != Opcode::kRedPopc || operation.id != BarrierId{11} || driven.sm != SmId{2}) continue;
      if (plant_ == "wrong") operation.mask ^= 1;
      if (plant_ == "crash") std::abort();
      if (plant_ == "hang") pause();
    }
    inner().tick(changed_);
  }

 private:
  std::string plant_;
  CycleInputs changed_;
};

std::unique_ptr<Engine> make_broken_engine(const EngineOptions& options) {
  std::unique_ptr<Engine> engine = make_tlm_engine(options.sizes, options.assembled);
  const std::string plant = std::getenv("CBAR_PLANT") != nullptr ? std::getenv("CBAR_PLANT") : "";
  engine = std::make_unique<BrokenEngine>(std::move(engine), plant);
  if (options.waves != nullptr) engine = options.waves->record(std::move(engine), "tlm");
  if (plant == "reset") engine = make_lockstep(make_tlm_engine(options.sizes, options.assembled), std::move(engine));
  return with_scoreboard(std::move(engine));
}

}  // namespace
}  // namespace cbar

int main(int argc, char** argv) {
  const cbar::TestBench bench = {cbar::make_broken_engine, {.sms = 4, .links = 4}};
  const std::array commands = {cbar::regress_command(bench), cbar::replay_command(bench)};
  return cbar::run_command_line({.name = "broken_cbar"}, commands, argc, argv);
}
