#include "tb/harness/gpu/device_state.h"

#include <array>
#include <utility>

namespace cbar {
namespace {

// In the order of ExecutionFault::Kind.
constexpr std::array kExecutionKinds = {FaultKind::kBadAddress, FaultKind::kTrap, FaultKind::kExitedBlockAccess,
                                        FaultKind::kMbarrierInvalid};

// The warp that has waited longest on the operation's named barrier, at another instruction.
std::optional<WarpSite> other_site(const BlockRun& block, const Operation& operation) {
  std::optional<WarpSite> site;
  Cycle earliest = kNever;
  for (const WarpRun& warp : block.warps) {
    for (const auto& [other, since] : warp.requests) {
      if (!is_named(other.opcode) || other.id != operation.id || other.tag == operation.tag || since >= earliest)
        continue;
      earliest = since;
      site = {warp.number, other.tag, warp.threads.callers(other.lanes, other.tag)};
    }
  }
  return site;
}

}  // namespace

DeviceState::DeviceState(const GpuConfig& settings, GpuOptions chosen)
    : config(settings), options(std::move(chosen)), random(options.seed) {
  if (options.loosely_timed) config.detailed = 0;
  environment.print = options.print;
  environment.sms = config.sms;
  environment.warps_per_sm = config.sm_warps;
  environment.clock_mhz = config.clock_mhz;
}

GpuFault DeviceState::locate(FaultKind kind, const WarpRun& warp, std::uint32_t lanes, std::uint32_t pc) const {
  const BlockRun& block = *warp.block;
  GpuFault fault{.kind = kind,
                 .cycle = now,
                 .launch = block.cluster->launch->id,
                 .cluster = block.cluster->position,
                 .block = block.environment.id,
                 .rank = block.environment.rank,
                 .sm = block.sm,
                 .slot = block.slot,
                 .warp = warp.number,
                 .lanes = lanes,
                 .pc = pc,
                 .callers = warp.threads.callers(lanes, pc)};
  if (warp.last_unawaited && warp.last_unawaited->tag == pc) fault.operation = warp.last_unawaited;
  if (lanes == 0 && fault.operation) fault.lanes = fault.operation->lanes;  // The unit saw a posted arrival without.
  for (const BarrierRequest& request : warp.requests) {
    if (request.operation.tag == pc && (request.operation.lanes & lanes) != 0) fault.operation = request.operation;
  }
  if (kind == FaultKind::kDifferentSites && fault.operation) fault.other = other_site(block, *fault.operation);
  return fault;
}

void DeviceState::report(FaultKind kind, const WarpRun& warp, std::uint32_t lanes, std::uint32_t pc, std::string detail,
                         bool tolerated) {
  LaunchRun& launch = *warp.block->cluster->launch;
  if (launch.state == LaunchState::kFaulted || launch.state == LaunchState::kKilling) return;
  if ((is_warning(kind) || tolerated) && !options.strict) {
    const KernelInfo& kernel = launch.request.program.kernel();
    for (std::size_t i = 0; i < warnings.size(); ++i) {
      if (warnings[i].kind == kind && warnings[i].pc == pc && warned_kernels[i]->name == kernel.name) return;
    }
    warnings.push_back(locate(kind, warp, lanes, pc));
    warnings.back().detail = std::move(detail);
    warned_kernels.push_back(&kernel);
    return;
  }
  faults.push_back(locate(kind, warp, lanes, pc));
  faults.back().detail = std::move(detail);
  launch.state = LaunchState::kFaulted;
  faulted.push_back(launch.id);
}

void DeviceState::report(const ExecutionFault& fault, const WarpRun& warp, std::uint32_t pc) {
  const std::size_t earlier = faults.size();
  report(kExecutionKinds[index(fault.kind)], warp, fault.lanes, pc, fault.message);
  if (faults.size() > earlier) faults.back().cause = fault.cause;
}

[[gnu::noinline]] void DeviceState::report(const ExecutionWarning& warning, const WarpRun& warp) {
  report(kExecutionKinds[index(warning.kind)], warp, warning.lanes, warning.pc, std::string(warning.message), true);
}

}  // namespace cbar
