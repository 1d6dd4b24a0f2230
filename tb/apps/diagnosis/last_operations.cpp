#include "tb/apps/diagnosis/last_operations.h"

#include <fmt/core.h>

#include <list>

#include "sc_models/ports/names.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

using Kind = Obstacle::Kind;

std::vector<LoggedOperation> last_operations(const Obstacle& obstacle) {
  const BlockRun& holder = *obstacle.block;
  if (obstacle.kind == Kind::kNamed) return holder.log.named[obstacle.id].entries();
  if (obstacle.kind == Kind::kMbarrier) return holder.log.mbarrier(obstacle.id).operations.entries();
  std::list<LoggedOperation> all;
  for (const BlockRun& block : holder.cluster->blocks) {
    const bool of_cluster = obstacle.kind == Kind::kCluster || obstacle.kind == Kind::kStatus;
    const bool in_group = block.environment.rank / block.cluster->launch->request.group == obstacle.id;
    if (!of_cluster && (obstacle.kind != Kind::kGroup || !in_group)) continue;
    for (const LoggedOperation& each : (of_cluster ? block.log.cluster : block.log.group).entries())
      all.push_back(each);
  }
  all.sort([](auto& a, auto& b) { return a.cycle < b.cycle; });
  while (all.size() > BarrierLog::kKept) all.pop_front();
  return {all.begin(), all.end()};
}

std::string describe(const LoggedOperation& operation) {
  std::string text(name(operation.opcode));
  if (is_mbarrier(operation.opcode) && operation.count != 0)
    text += fmt::format(" of {}", with_commas(operation.count));
  if (operation.bytes != 0) text += fmt::format(" with {}", counted(operation.bytes, "byte"));
  return text;
}

}  // namespace

void write_last_operations(const Obstacle& obstacle, std::vector<std::string>& lines) {
  const ClusterRun& cluster = *obstacle.block->cluster;
  const KernelProgram& program = cluster.launch->request.program;
  std::string_view label = "last";
  for (const LoggedOperation& operation : last_operations(obstacle)) {
    lines.push_back(fmt::format("  {:<8} cycle {}: {} by block {}, {}, {}", label, operation.cycle, describe(operation),
                                position(cluster.blocks[operation.rank].environment.id),
                                numbered("warp", ranges_of(operation.warps)),
                                full_location(program.place(operation.tag))));
    label = "";
  }
}

}  // namespace cbar
