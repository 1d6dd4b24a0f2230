#include "tb/apps/report/wait_profile.h"

#include <algorithm>
#include <list>
#include <numeric>
#include <tuple>
#include <utility>

#include "tb/apps/diagnosis/wording.h"

namespace cbar {

void WaitProfile::block_placed(const BlockRun& block, Cycle now) {
  arrivals_.block_placed(block, now);
  const KernelProgram& program = block.cluster->launch->request.program;
  KernelTallies& kernel = kernels_.try_emplace(&program.code(), KernelTallies{program}).first->second;
  kernel.by_pc.resize(program.size());
  slots_.resize(std::max<std::size_t>(slots_.size(), (index(block.sm) + 1) * kMaxSlots));
  notes(block).kernel = &kernel;
  notes(block).counted.fill(now);
}

void WaitProfile::block_left(const BlockRun& block, bool preempted, Cycle now) {
  arrivals_.block_left(block, preempted, now);
  if (!preempted) return;
  for (const WarpRun& warp : block.warps) {
    for (const BarrierRequest& request : warp.requests) {
      if (waits_for_others(request.operation.opcode)) count_wait(warp, request, kNobody, now);
    }
  }
}

void WaitProfile::operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) {
  arrivals_.operation_issued(warp, operation, now);
}

void WaitProfile::copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) {
  arrivals_.copy_started(warp, signal, now, due);
}

[[gnu::flatten]] void WaitProfile::lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result,
                                               Cycle now) {
  if (!waits_for_others(request.operation.opcode)) return;
  const std::optional<Arrival> last = arrivals_.awaited(warp, request.operation, result, now);
  Member cause = kNobody;
  if (last && !last->by_copy) {
    cause = (is_named(request.operation.opcode) ? 0 : last->rank * kBlockWarps) + last->number;
  }
  ++count_wait(warp, request, cause, now).waits;
}

WaitProfile::Tally& WaitProfile::count_wait(const WarpRun& warp, const BarrierRequest& request, Member cause,
                                            Cycle now) {
  BlockNotes& own = notes(*warp.block);
  Tally& tally = own.kernel->by_pc[request.operation.tag][sites_.find(warp, request.operation)];
  const Cycle since = std::max(request.since, std::exchange(own.counted[warp.number], now));
  const Cycle cycles = now - std::min(now, since);
  tally.opcode = request.operation.opcode;
  tally.cycles += cycles;
  tally.longest = std::max(tally.longest, cycles);
  tally.caused[cause] += cycles;
  return tally;
}

void WaitProfile::Tally::add(const Tally& other) {
  waits += other.waits;
  cycles += other.cycles;
  longest = std::max(longest, other.longest);
  std::transform(caused.begin(), caused.end(), other.caused.begin(), caused.begin(), std::plus());
}

std::optional<LastArrival> WaitProfile::usually_last(const Tally& tally, bool spans_blocks) {
  std::array<Cycle, kMaxRanks> by_rank{};
  for (unsigned member = 0; member < kNobody; ++member) by_rank[member / kBlockWarps] += tally.caused[member];
  const Cycle known = std::accumulate(by_rank.begin(), by_rank.end(), Cycle{0});
  if (known == 0) return std::nullopt;

  const auto rank = static_cast<std::uint32_t>(std::max_element(by_rank.begin(), by_rank.end()) - by_rank.begin());
  const auto* warps = &tally.caused[rank * kBlockWarps];
  const auto warp = static_cast<std::uint32_t>(std::max_element(warps, warps + kBlockWarps) - warps);
  const auto share = [&](Cycle cycles) { return static_cast<double>(cycles) / static_cast<double>(known); };
  if (!spans_blocks) return LastArrival{std::nullopt, warp, share(warps[warp])};
  if (2 * warps[warp] > known) return LastArrival{rank, warp, share(warps[warp])};
  return LastArrival{rank, std::nullopt, share(by_rank[rank])};
}

std::vector<BarrierSite> WaitProfile::sites() const {
  // An unrolled loop has many instructions for one line.
  struct Line {
    SourceLocation source;
    Tally tally;
  };
  std::map<std::tuple<std::string, std::string, std::string, Opcode>, Line> lines;
  for (const auto& [code, kernel] : kernels_) {
    for (std::uint32_t pc = 0; pc < kernel.by_pc.size(); ++pc) {
      for (const auto& [site, tally] : kernel.by_pc[pc]) {
        const SourceLocation source = place_from(kernel.program, pc, site);
        const std::tuple key(kernel.program.kernel().plain_name, source.ptx_file, nested_location(source),
                             tally.opcode);
        lines.try_emplace(key, Line{source}).first->second.tally.add(tally);
      }
    }
  }

  std::list<BarrierSite> sites;
  for (const auto& [key, line] : lines) {
    const Opcode opcode = std::get<Opcode>(key);
    sites.push_back({std::get<0>(key), line.source, opcode, line.tally.waits, line.tally.cycles, line.tally.longest,
                     usually_last(line.tally, !is_named(opcode))});
  }
  sites.sort([](auto& a, auto& b) { return a.cycles > b.cycles; });
  return {sites.begin(), sites.end()};
}

}  // namespace cbar
