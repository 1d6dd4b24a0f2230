// The memory, the barrier hardware and the warp's profile, as one attempt at a proof sees them. It gives the results of
// accesses and requests, and gathers what they poll and change into a PollingProof.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "tb/harness/ptx/isa/memory.h"
#include "tb/harness/ptx/polling/history.h"
#include "tb/harness/ptx/polling/path.h"
#include "tb/harness/ptx/polling/proof.h"

namespace cbar {

class Evidence {
 public:
  // `others` are the bytes that polling loops are known to change. With `trusts_profiles`, an access to an unknown
  // address keeps to the addresses that it has had.
  Evidence(WarpHistory& history, const ChangedBytes& others, std::span<const MbarrierStep> failing,
           bool trusts_profiles)
      : history_(history), others_(others), failing_(failing), trusts_profiles_(trusts_profiles) {}

  // Each runs an instruction whose sources have `doubt`, and leaves memory as it was. False if that cannot be done.
  bool access(Path& path, const PtxOp& op, PtxContext& context, Doubt doubt);
  bool answer(Path& path, const PtxOp& op, PtxContext& context, Doubt doubt);

  // The ways that an instruction has gone, for a guard that depends on nothing but loads.
  bool has_profile(Doubt guard) const;
  WarpHistory::Profile& assume_profile(std::uint32_t pc, Doubt guard);

  // Whether the paths so far took a byte for steady that they were then found to change. They have to be run again.
  bool is_outdated() const { return outdated_; }
  void start_again();
  PollingProof proof(const PtxCode& code);

  bool lost_polled_address = false;
  bool profiles_may_help = false;

 private:
  bool access_by_profile(Path& path, const PtxOp& op, const PtxContext& context, Doubt doubt);
  bool is_failing(const Path& path, const PtxOp& op, PtxContext& context) const;
  Change change_by(std::uint8_t causes);
  WarpHistory::Profile& expect_repeats(std::uint32_t pc);
  std::optional<Change> change_at(const PtxTarget& place, std::uint32_t bytes) const;
  void note_change(const PtxTarget& place, std::uint32_t bytes, Change change);
  Doubt note_load(const Path& path, const PtxOp& op, const PtxTarget& place, std::uint32_t lanes);
  void note_polled(const Path& path, PolledObject object);
  void note_request(const Path& path, const PtxOp& op, PtxContext& context, std::uint32_t steady);
  std::uint8_t cause_of(const Path& load);

  WarpHistory& history_;
  const ChangedBytes& others_;
  std::span<const MbarrierStep> failing_;
  bool trusts_profiles_;
  bool outdated_ = false;
  PollingProof proof_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>, std::size_t> polled_numbers_;
  std::map<std::vector<std::uint32_t>, std::uint8_t> load_causes_;
  std::map<const std::uint8_t*, std::uint8_t> contended_causes_;
  std::uint8_t assumed_causes_ = 0;
  std::uint8_t searching_causes_ = 0;  // loads whose addresses hold different values
};

}  // namespace cbar
