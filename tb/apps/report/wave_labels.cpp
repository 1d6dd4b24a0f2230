#include "tb/apps/report/wave_labels.h"

#include "tb/apps/diagnosis/stalls.h"

namespace cbar {

// A block that is restored may have warps that wait.
void WaveLabels::block_placed(const BlockRun& block, Cycle now) {
  waves_.label_block(block.sm, block.slot, launch_name(*block.cluster->launch), block.cluster->number);
  for (const WarpRun& warp : block.warps) {
    if (!warp.requests.empty()) operation_issued(warp, warp.requests.back().operation, now);
  }
}

void WaveLabels::operation_issued(const WarpRun& warp, const Operation& operation, Cycle /*now*/) {
  const BlockRun& block = *warp.block;
  const KernelProgram& program = block.cluster->launch->request.program;
  const std::uint32_t site = sites_.find(warp, operation);
  Lines& lines = lines_[{&program.code(), operation.tag, site}];
  if (lines.ptx == 0) {
    const SourceLocation source = place_from(program, operation.tag, site);
    lines = {source.ptx_line, cuda_line(source).line};
  }
  waves_.label_warp(block.sm, block.slot, warp.number, lines.ptx, lines.cuda);
}

}  // namespace cbar
