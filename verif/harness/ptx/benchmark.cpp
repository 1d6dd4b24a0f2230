// The speed of the executor alone, on the corpus's `ring` with as many warps as the default device holds.
#include <cstdio>
#include <ctime>

#include "verif/harness/ptx/rig.h"

int main() {
  cbar::Rig rig(cbar::PtxModule::load(CBAR_SOURCE_DIR "/verif/silicon/ptx/block.ptx"), "ring",
                {.threads = 256, .blocks = 128, .words = 128 * 256, .n = 2000});
  const std::clock_t start = std::clock();
  if (!rig.run(UINT32_MAX)) return 1;
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::printf("%.1f million warp instructions a second\n", static_cast<double>(rig.steps) / seconds / 1e6);
}
