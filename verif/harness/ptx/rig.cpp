#include "verif/harness/ptx/rig.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cbar {

std::string test_kernel(std::string_view body, std::string_view declarations) {
  return ".version 9.0\n.target sm_90a\n.address_size 64\n" + std::string(declarations) +
         "\n.visible .entry test(.param .u64 out, .param .u32 n) {"
         " .reg .pred %p<16>; .reg .b16 %h<16>; .reg .b32 %r<32>, %t, %n; .reg .f32 %f<16>; .reg .f64 %fd<16>;"
         " .reg .b64 %rd<16>, %base, %out; ld.param.u64 %base, [out]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x;"
         " mad.wide.u32 %out, %t, 4, %base;\n" +
         std::string(body) + "\n}\n";
}

Rig::Rig(const PtxModule& module, std::string_view kernel, RigShape shape)
    : buffer(device.memory.allocate("out", shape.words * sizeof(std::uint32_t))),
      program(module, module.kernel(kernel), device.memory),
      blocks(shape.blocks),
      launch_{.grid = {shape.blocks},
              .block = {shape.threads},
              .cluster = {shape.blocks},
              .dynamic_shared_bytes = shape.dynamic_shared_bytes,
              .parameters = std::vector<std::uint8_t>(sizeof buffer.address + sizeof shape.n)},
      cluster_(shape.blocks) {
  device.print = [this](std::string_view text) { printed += text; };
  std::memcpy(launch_.parameters.data(), &buffer.address, sizeof buffer.address);
  std::memcpy(launch_.parameters.data() + sizeof buffer.address, &shape.n, sizeof shape.n);
  launch_.parameters.resize(program.kernel().parameter_bytes);
  for (std::uint32_t rank = 0; rank < shape.blocks; ++rank) {
    Block& block = blocks[rank];
    block.shared.resize(program.shared_bytes(shape.dynamic_shared_bytes));
    cluster_[rank].bytes = block.shared;
    block.environment = {.device = &device, .launch = &launch_, .cluster = cluster_, .id = {rank, 0, 0}, .rank = rank};
    block.warps.resize((shape.threads + kPtxLanes - 1) / kPtxLanes);
    for (std::uint32_t i = 0; i < block.warps.size(); ++i) block.warps[i].start(program, block.environment, i);
    waiting_.emplace_back(block.warps.size());
  }
}

bool Rig::run(std::uint64_t limit) {
  const auto finished = [](const Warp& warp) { return warp.finished(); };
  for (limit += steps; steps < limit && !fault;) {
    const std::uint64_t before = steps;
    for (std::uint32_t rank = 0; rank < blocks.size(); ++rank) {
      Block& block = blocks[rank];
      for (std::uint32_t index = 0; index < block.warps.size() && !fault; ++index) {
        if (!block.warps[index].runnable()) continue;
        block.warps[index].step(block.environment, steps++, step_);
        if (step_.kind != StepKind::kOrdinary || observe) serve(rank, index);
        if (step_.kind == StepKind::kExit)
          cluster_[rank].exited = std::all_of(block.warps.begin(), block.warps.end(), finished);
      }
    }
    if (!release_barriers() && steps == before) break;
  }
  return std::all_of(cluster_.begin(), cluster_.end(), [](const BlockSharedMemory& block) { return block.exited; });
}

void Rig::serve(std::uint32_t rank, std::uint32_t index) {
  Warp& warp = blocks[rank].warps[index];
  Waiting& waiting = waiting_[rank][index];
  const std::uint64_t result = observe ? observe(step_) : 0;
  if (step_.kind == StepKind::kFault) {
    fault = step_.fault;
  } else if (step_.kind == StepKind::kNamedSync) {
    waiting.at_barrier |= step_.lanes;
  } else if (step_.kind == StepKind::kClusterWait) {
    waiting.at_cluster |= step_.lanes;
  } else if (step_.kind == StepKind::kWarpSync) {
    waiting.by_mask[step_.mask] |= step_.lanes;
  } else if (blocks_lanes(step_.kind)) {
    warp.resume(step_.lanes, result);
  }
  for (auto& [mask, lanes] : waiting.by_mask) {
    if ((mask & warp.live_lanes() & ~lanes) == 0) warp.resume(std::exchange(lanes, 0));
  }
}

bool Rig::release(std::uint32_t first_rank, std::uint32_t ranks, std::uint32_t Waiting::*lanes) {
  std::uint32_t any = 0;
  for (std::uint32_t rank = first_rank; rank < first_rank + ranks; ++rank) {
    for (std::size_t i = 0; i < waiting_[rank].size(); ++i) {
      if (waiting_[rank][i].*lanes != blocks[rank].warps[i].live_lanes()) return false;
      any |= waiting_[rank][i].*lanes;
    }
  }
  for (std::uint32_t rank = first_rank; rank < first_rank + ranks; ++rank) {
    for (std::size_t i = 0; i < waiting_[rank].size(); ++i)
      blocks[rank].warps[i].resume(std::exchange(waiting_[rank][i].*lanes, 0));
  }
  return any != 0;
}

bool Rig::release_barriers() {
  bool released = release(0, blocks.size(), &Waiting::at_cluster);
  for (std::uint32_t rank = 0; rank < blocks.size(); ++rank) released |= release(rank, 1, &Waiting::at_barrier);
  return released;
}

std::uint32_t Rig::word(std::size_t index) const { return words(index + 1).back(); }

std::vector<std::uint32_t> Rig::words(std::size_t count) const {
  std::vector<std::uint32_t> result(count);
  std::memcpy(result.data(), buffer.bytes.data(), std::min(count * sizeof result[0], buffer.bytes.size()));
  return result;
}

void Rig::set_word(std::size_t index, std::uint32_t value) {
  std::memcpy(&buffer.bytes[index * sizeof value], &value, sizeof value);
  ++device.memory_changes;
}

}  // namespace cbar
