#include "tb/harness/gpu/register_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tb/harness/ptx/syntax/types.h"

namespace cbar {
namespace {

constexpr std::uint32_t kRegisterGrain = 8;
constexpr std::uint32_t kFewestRegisters = 24;
constexpr std::uint32_t kMostRegistersInPool = 256;

// For each thread, as ptxas derives them.
std::optional<std::uint32_t> registers_at_entry(const LaunchRequest& request, std::uint32_t sm_registers) {
  const KernelInfo& kernel = request.program.kernel();
  const std::optional<Dim3> block = kernel.required_block ? kernel.required_block : kernel.max_block;
  if (kernel.max_registers) return align_to(*kernel.max_registers, kRegisterGrain);
  if (!block || !kernel.min_blocks) return std::nullopt;
  const std::uint64_t share = sm_registers / align_to(block->volume(), kWarpLanes) / std::max(*kernel.min_blocks, 1U);
  return std::min<std::uint64_t>(share / kRegisterGrain * kRegisterGrain, kMostRegistersInPool);
}

}  // namespace

// A kernel that states no number is given the benefit of the doubt: the fewest for each warp, and the rest in the pool.
void open_register_pool(BlockRun& block, const GpuConfig& config) {
  const std::optional<std::uint32_t> stated = registers_at_entry(block.cluster->launch->request, config.sm_registers);
  const std::uint32_t all = config.block_registers / kWarpLanes;
  block.registers_stated = stated.has_value();
  block.free_registers = stated ? 0 : all - std::min<std::uint32_t>(all, block.warps.size() * kFewestRegisters);
  for (WarpRun& warp : block.warps) warp.registers = {.held = stated.value_or(kFewestRegisters)};
}

std::string register_request_error(const WarpStep& step, const WarpRun& warp) {
  const std::uint32_t wanted = step.count.value_or(0);
  const std::uint32_t held = warp.registers.held;
  if (!warp.block->registers_stated || (step.increases ? wanted >= held : wanted <= held)) return "";
  return fmt::format("setmaxnreg.{} asks for {} registers a thread, but the warp has {}",
                     step.increases ? "inc" : "dec", wanted, held);
}

bool grant_registers(WarpRun& warp) {
  WarpRegisters& registers = warp.registers;
  const std::uint32_t available = warp.block->free_registers + registers.held;
  if (registers.lanes == 0 || registers.wanted > available) return false;
  warp.block->free_registers = available - registers.wanted;
  registers.held = registers.wanted;
  warp.threads.resume(std::exchange(registers.lanes, 0));
  return true;
}

}  // namespace cbar
