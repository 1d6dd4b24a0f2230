#include "verif/harness/ptx/exercise.h"

#include "verif/harness/ptx/rig.h"

namespace cbar {

bool exercise_ptx(const std::string& text) try {
  const PtxModule module = PtxModule::parse(text, "fuzz.ptx");
  Rig rig(module, module.kernels().empty() ? "" : module.kernels().front().name,
          {.threads = 35, .blocks = 2, .n = 3, .dynamic_shared_bytes = 64});
  const BlockEnvironment& block = rig.blocks[0].environment;
  rig.observe = [&](const WarpStep& step) {
    if (step.kind == StepKind::kCopy) {
      for (const AsyncCopy& copy : step.copies) rig.program.land(copy, block);
    }
    if (step.kind == StepKind::kFault) rig.program.place(step.pc);
    return rig.steps % 3;
  };
  for (int round = 0; round < 3 && !rig.run(200) && !rig.fault; ++round)
    rig.blocks[0].warps[0].prove_polling(block, UINT32_MAX);
  return true;
} catch (const PtxError&) {
  return false;
}

}  // namespace cbar
