#include "tb/apps/cosim/device_status.h"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <sstream>

#include "tb/apps/cosim/clock.h"
#include "tb/apps/cosim/report.h"
#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

constexpr const char* kHelp =
    "monitor jobs              Each job's last launch, with its state and its fault\n"
    "monitor barriers [JOB]    Who has arrived and who waits, in each block that is resident or saved\n"
    "monitor registers [NAME]  The registers that are not zero, or all whose names begin so, with their fields\n"
    "monitor time              The cycles of the processor and the device\n";

std::map<unsigned, const JobRecord*> last_launches(CosimPlatform& platform) {
  std::map<unsigned, const JobRecord*> jobs;
  for (const JobRecord& record : platform.jobs()) jobs[record.job] = &record;
  return jobs;
}

std::string list_jobs(CosimPlatform& platform, const Gpu& gpu) {
  std::string text;
  for (const auto& [number, job] : last_launches(platform)) text += describe_job(gpu, *job) + '\n';
  return text.empty() ? "no job has been launched\n" : text;
}

// One line for the warps, numbered within the block, of which something holds.
template <class Holds>
std::string list_warps(const BlockState& state, std::string_view what, Holds holds) {
  WarpMask warps = 0;
  for (unsigned warp = 0; warp < state.warps.size(); ++warp) warps |= holds(state.warps[warp]) ? bit(warp) : 0;
  return warps != 0 ? fmt::format("    {}: {}\n", what, numbered("warp", ranges_of(warps))) : "";
}

std::string describe_lanes(const BlockRun& block, unsigned number, const WarpState& warp) {
  std::string text;
  const auto add = [&](LaneMask lanes, const std::string& where) {
    text += fmt::format("    warp {}, {}: {}\n", number, numbered("lane", ranges_of(lanes)), where);
  };
  if (warp.gather.lanes != 0)
    add(warp.gather.lanes, "gathering for " + barrier_name(warp.gather.opcode, warp.gather.id));
  for (const SyncState& sync : warp.syncs) add(sync.lanes, fmt::format("in a warp sync with mask {:#x}", sync.mask));
  if (warp.park.lanes == 0) return text;
  const std::optional<MbarrierWord> word = read_mbarrier(block, warp.park.address);
  add(warp.park.lanes,
      "parked at " + mbarrier_name(block, warp.park.address) + (word ? ", which " + mbarrier_state(*word) : ""));
  return text;
}

std::string describe_block(const BlockRun& block, const BlockState& state) {
  std::string text = fmt::format("  rank {}, SM {}, slot {}, after {}\n", block.environment.rank, index(block.sm),
                                 index(block.slot), counted(state.rounds, "cluster round"));
  for (unsigned id = 0; id < kNamedBarriers; ++id) {
    const NamedState& named = state.named[id];
    if (named.arrivals == 0) continue;
    text += fmt::format("    barrier {}: {} of {} warps have arrived\n", id, named.arrivals,
                        named.target != 0 ? std::to_string(named.target) : "all live");
    text += list_warps(state, fmt::format("waiting at barrier {}", id),
                       [&](const WarpState& warp) { return warp.named_wait && index(warp.wait_id) == id; });
  }
  text += list_warps(state, "arrived at the cluster barrier", [](const WarpState& warp) { return warp.arrived; });
  text += list_warps(state, "waiting at the cluster barrier", [](const WarpState& warp) { return warp.cluster_wait; });
  text += list_warps(state, "waiting at the group barrier", [](const WarpState& warp) { return warp.group_wait; });
  text += list_warps(state, "exited", [](const WarpState& warp) { return warp.live == 0; });
  for (unsigned warp = 0; warp < state.warps.size(); ++warp) text += describe_lanes(block, warp, state.warps[warp]);
  return text;
}

std::string list_barriers(CosimPlatform& platform, const Gpu& gpu, const std::string& only) {
  std::string text;
  for (const auto& [number, job] : last_launches(platform)) {
    for (const ClusterRun* cluster : gpu.clusters()) {
      if (cluster->launch->id != job->launch || (!only.empty() && only != std::to_string(number))) continue;
      text += fmt::format("job {} ({}), cluster {}, {}\n", number, job->kernel, cluster->number,
                          cluster->resident() ? fmt::format("id {}", index(cluster->id)) : "saved");
      for (const BlockRun& block : cluster->blocks) text += describe_block(block, gpu.barrier_state(block));
    }
  }
  return text.empty() ? "no cluster is resident or saved\n" : text;
}

template <class Map>
std::string list_registers(Processor& processor, const std::string& prefix) {
  std::string text;
  for (const RegisterInfo& info : Map::kRegisters) {
    for (std::uint32_t offset = info.offset; offset < info.offset + info.count * info.stride(); offset += 4) {
      const std::string name = register_name(Map::kRegisters, offset);
      std::uint32_t value = 0;
      processor.peek(Map::kBase + offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
      if (prefix.empty() ? value == 0 : strncasecmp(name.c_str(), prefix.c_str(), prefix.size()) != 0) continue;
      text += fmt::format("{:<24} {:#010x}  {}\n", name, value, describe_fields(info, value));
    }
  }
  return text;
}

}  // namespace

std::string device_status(const std::string& command, CosimPlatform& platform, const Gpu& gpu) {
  std::string verb, argument;
  std::istringstream(command) >> verb >> argument;
  Processor& processor = platform.processor;
  if (verb == "jobs") return list_jobs(platform, gpu);
  if (verb == "barriers") return list_barriers(platform, gpu, argument);
  if (verb == "registers") {
    const std::string text =
        list_registers<BarrierMap>(processor, argument) + list_registers<DispatcherMap>(processor, argument) +
        list_registers<SystemMap>(processor, argument) + list_registers<ClintMap>(processor, argument);
    return text.empty() ? "no register has such a name\n" : text;
  }
  if (verb != "time") return kHelp;
  return fmt::format("the processor is in cycle {}, after {}; the device has reached cycle {}\n",
                     with_commas(processor.cycles()), counted(processor.instructions(), "instruction"),
                     with_commas(std::max(gpu.now(), current_cycle())));
}

}  // namespace cbar
