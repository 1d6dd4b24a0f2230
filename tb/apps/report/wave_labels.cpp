#include "tb/apps/report/wave_labels.h"

#include "tb/apps/diagnosis/stalls.h"

namespace cbar {

void WaveLabels::block_placed(const BlockRun& block, Cycle /*now*/) {
  waves_.label_block(block.sm, block.slot, launch_name(*block.cluster->launch), block.cluster->number);
}

void WaveLabels::operation_issued(const WarpRun& warp, const Operation& operation, Cycle /*now*/) {
  const BlockRun& block = *warp.block;
  const KernelProgram& program = block.cluster->launch->request.program;
  unsigned& line = lines_[{&program.code(), operation.tag}];
  if (line == 0) line = program.place(operation.tag).ptx_line;
  waves_.label_line(block.sm, block.slot, line);
}

}  // namespace cbar
