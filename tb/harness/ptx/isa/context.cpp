#include "tb/harness/ptx/isa/context.h"

#include <algorithm>

namespace cbar {

void LocalMemory::reset(std::uint32_t stride) {
  stride_ = stride;
  bytes_.assign(std::size_t{stride} * kPtxLanes, 0);
}

void LocalMemory::reserve(std::uint32_t bytes) {
  if (bytes <= stride_) return;
  LocalMemory larger;
  larger.reset(align_to(std::max(bytes, stride_ + stride_ / 2), 16));
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) std::copy_n(at(lane, 0), stride_, larger.at(lane, 0));
  *this = std::move(larger);
}

void PtxRegisters::blend_row(std::uint32_t row, const RegisterRow& values) {
  const RegisterRow& old = file[row];
  RegisterRow blended;
  for (unsigned lane = 0; lane < kPtxLanes; ++lane) {
    blended[lane] = old[lane] ^ ((old[lane] ^ values[lane]) & (0U - has_lane(lanes, lane)));
  }
  file[row] = blended;
}

void PtxContext::trap(std::string cause) const {
  throw ExecutionFault{.kind = ExecutionFault::Kind::kTrap, .lanes = lanes, .message = std::move(cause)};
}

void run_each_lane(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    LaneSources sources{};
    for (unsigned i = 0; i < op.source_count; ++i) sources[i] = context.read(op.sources[i], lane);
    const LaneResult result = op.lane(op, sources);
    context.write(op.destinations[0], lane, result.value);
    if (op.destination_count > 1) context.write(op.destinations[1], lane, result.flag);
  });
}

}  // namespace cbar
