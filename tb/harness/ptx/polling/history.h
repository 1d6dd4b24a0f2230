// What a warp that is suspected of polling has really done. It supplies the facts that a proof cannot compute.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "tb/harness/ptx/environment.h"
#include "tb/harness/ptx/thread_state.h"

namespace cbar {

struct PtxContext;
struct PtxOp;
struct PtxRegisters;
struct PtxWake;

class WarpHistory {
 public:
  // A request's latest results in one lane, and hashes of the latest operands that have had them.
  struct LaneAnswer {
    std::array<std::uint64_t, 2> results{};
    std::array<std::uint32_t, 16> operands{};
    std::uint32_t operands_seen = 0;

    bool is_for(std::uint32_t hash) const;
  };

  struct Answer {
    std::uint32_t lanes = 0;
    std::uint32_t varied = 0;    // lanes that have had different results since the last proof was tried
    std::uint32_t outdated = 0;  // lanes that have not asked since an mbarrier changed
    bool stale = false;          // other memory has changed since
    std::array<LaneAnswer, kPtxLanes> of_lane{};
  };

  static std::uint32_t hash_operands(const PtxOp& op, const PtxRegisters& registers, unsigned lane);

  // Where a branch has gone, or which addresses an access has had, since a proof first asked.
  struct Profile {
    static constexpr std::size_t kMostAddresses = 1U << 14;

    std::uint32_t ran = 0;  // lanes in which its guard has been true
    std::uint32_t skipped = 0;
    std::uint64_t last = 0;  // the cycle in which it last came up
    std::uint64_t last_but_one = 0;

    // Only for an access whose address a proof does not know.
    bool follows_addresses = false;
    std::set<std::uint64_t> addresses;
    bool goes_round = false;  // its first lane has come back to an address, as found by Brent's method
    std::uint64_t moves = 0;
    std::uint64_t latest = 0;
    std::uint64_t mark = 0;
  };

  // Brackets each attempt at a proof. Answers are kept from the first attempt on, and profiles while attempts succeed.
  void begin_proof(const DeviceEnvironment& device);
  void end_proof(bool proved);

  void finish_and_note(std::uint32_t pc, const PtxOp& op, PtxWake& wake);  // writes a request's results
  const Answer* answer(std::uint32_t pc) const;

  bool keeps_profiles() const { return !profiles_.empty(); }
  void note_step(const PtxOp& op, const PtxContext& context, std::uint32_t active_lanes);  // before it runs
  Profile& profile(std::uint32_t pc) { return profiles_[pc]; }
  bool follows_addresses() const;
  void forget_profiles() { profiles_.clear(); }

 private:
  std::map<std::uint32_t, Profile> profiles_;  // by PC
  std::map<std::uint32_t, Answer> answers_;
  std::uint64_t memory_changes_ = 0;  // when a proof was last tried
  std::uint64_t mbarrier_changes_ = 0;
};

}  // namespace cbar
