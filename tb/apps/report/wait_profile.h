// Adds up how long warps wait at each barrier instruction, and whom they wait for.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "tb/apps/report/last_arrivals.h"
#include "tb/apps/report/wait_sites.h"
#include "tb/harness/gpu/observer.h"

namespace cbar {

// Who arrived last, in the rounds that account for the largest share of the waiting.
struct LastArrival {
  std::optional<std::uint32_t> rank;  // None at a barrier within a block.
  std::optional<std::uint32_t> warp;  // None if no warp of the block stands out.
  double share = 0;
};

// The instructions of one line that make one kind of operation.
struct BarrierSite {
  std::string kernel;
  SourceLocation source;
  Opcode opcode{};
  std::uint64_t waits = 0;
  Cycle cycles = 0;  // Summed over warps.
  Cycle longest = 0;
  std::optional<LastArrival> last;
};

class WaitProfile : public GpuObserver {
 public:
  void block_placed(const BlockRun& block, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;
  void copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) override;
  void lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) override;

  // With the most cycles first. Time spent preempted, and waits that have not ended, are left out.
  std::vector<BarrierSite> sites() const;

 private:
  // A warp of a cluster: its rank times kBlockWarps, plus its number.
  using Member = std::uint16_t;
  static constexpr unsigned kBlockWarps = 32;
  static constexpr Member kNobody = kMaxRanks * kBlockWarps;

  struct Tally {
    Opcode opcode{};
    std::uint64_t waits = 0;
    Cycle cycles = 0;
    Cycle longest = 0;
    std::array<Cycle, kNobody + 1> caused{};  // By Member.

    void add(const Tally& other);
  };
  struct KernelTallies {
    KernelProgram program;
    std::vector<std::map<std::uint32_t, Tally>> by_pc;  // And then by own_site.
  };

  struct BlockNotes {
    KernelTallies* kernel = nullptr;
    std::array<Cycle, kBlockWarps> counted{};  // For each warp, so that overlapping waits of its lanes count once.
  };

  BlockNotes& notes(const BlockRun& block) { return slots_[index(block.sm) * kMaxSlots + index(block.slot)]; }
  Tally& count_wait(const WarpRun& warp, const BarrierRequest& request, Member cause, Cycle now);
  static std::optional<LastArrival> usually_last(const Tally& tally, bool spans_blocks);

  std::map<const PtxCode*, KernelTallies> kernels_;
  std::vector<BlockNotes> slots_;
  LastArrivals arrivals_;
  WaitSites sites_;
};

}  // namespace cbar
