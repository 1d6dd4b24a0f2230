#include "tb/harness/gpu/unrolling.h"

#include <algorithm>

#include "tb/harness/gpu/lowering.h"

namespace cbar {
namespace {

constexpr unsigned kLongestUnrolled = 32;  // Instructions in a trip.

// Around the loop of whole groups stand copies for the trips that are left over. Each test is a sum, a comparison and
// a branch.
constexpr unsigned kTripCountTests = 4;
constexpr unsigned kSlotsForEachTest = 3;

class Loop {
 public:
  Loop(const PtxCode& code, const std::vector<ValueFlow>& flow, std::vector<Selection>& chosen, std::uint32_t begin)
      : code_(code), flow_(flow), chosen_(chosen), begin_(begin), end_(flow[begin].loop_end) {}

  void unroll(const GpuConfig& config) {
    if (!is_simple()) return;
    const std::vector<bool> counts = find_counting();
    if (!counts.back()) return;
    for (std::uint32_t pc = begin_; pc <= end_; ++pc) {
      chosen_[pc].unrolled = counts[pc - begin_] ? Unrolled::kInEachGroup : Unrolled::kInEachTrip;
    }
    chosen_[end_].op.recurrence = recurrence();
    chosen_[begin_].preheader.instructions += kTripCountTests * kSlotsForEachTest;
    chosen_[begin_].preheader.cycles +=
        kTripCountTests * (2 * config.alu_latency + config.guard_latency + config.branch_latency);
  }

 private:
  // One short basic block of arithmetic, with loads or with stores. If it had both, they might overlap.
  bool is_simple() const {
    unsigned instructions = 0;
    bool loads = false;
    bool stores = false;
    for (std::uint32_t pc = begin_; pc < end_; ++pc) {
      const PtxOp& op = code_.ops[pc];
      const bool transfers = op.effect == PtxEffect::kLoad || op.effect == PtxEffect::kStore;
      if (chosen_[pc + 1].starts_block || (op.statement != nullptr && op.statement->stays_rolled)) return false;
      if (!chosen_[pc].op.floats() && !transfers) return false;
      instructions += chosen_[pc].instructions;
      if (transfers && op.addresses[0].space != PtxSpace::kGlobal && !chosen_[pc].op.floats())
        (op.effect == PtxEffect::kLoad ? loads : stores) = true;
    }
    return instructions <= kLongestUnrolled && !(loads && stores) && code_.ops[end_].guarded();
  }

  bool is_counter(std::uint32_t pc) const {
    return is_add(code_.ops[pc]) && has_constant(code_.ops[pc]) && std::ranges::count(flow_[pc].inputs, pc) != 0;
  }

  // For each instruction, whether it only steps counters or tests them. A special register is no bound.
  std::vector<bool> find_counting() const {
    std::vector<bool> counts;
    for (std::uint32_t pc = begin_; pc <= end_; ++pc) {
      const auto counted = [&](std::uint32_t input) {
        return input < begin_ || (input < pc ? counts[input - begin_] : is_counter(input));
      };
      const bool is_copy = chosen_[pc].instructions == 0 && code_.ops[pc].source_count > 0;
      const bool may_count = is_copy || is_add(code_.ops[pc]) || chosen_[pc].compares || pc == end_;
      counts.push_back(may_count && std::ranges::all_of(flow_[pc].inputs, counted));
    }
    return counts;
  }

  // The longest way from a result of one trip to a result that the next needs.
  unsigned recurrence() const {
    std::vector<unsigned> depths;  // One more than the cycles. Zero if no earlier trip is needed.
    unsigned longest = 1;
    for (std::uint32_t pc = begin_; pc <= end_; ++pc) {
      unsigned depth = 0;
      for (const std::uint32_t input : flow_[pc].inputs) {
        if (input >= begin_) depth = std::max(depth, input < pc ? depths[input - begin_] : is_counter(input) ? 0 : 1);
      }
      if (depth != 0 && chosen_[pc].instructions != 0) depth += chosen_[pc].latency;
      depths.push_back(depth);
      const auto is_next_trip = [&](std::uint32_t reader) { return reader <= pc; };
      if (depth != 0 && std::ranges::any_of(flow_[pc].readers, is_next_trip)) longest = std::max(longest, depth - 1);
    }
    return longest;
  }

  const PtxCode& code_;
  const std::vector<ValueFlow>& flow_;
  std::vector<Selection>& chosen_;
  std::uint32_t begin_;
  std::uint32_t end_;
};

}  // namespace

void unroll_loops(const PtxCode& code, const std::vector<ValueFlow>& flow, const GpuConfig& config,
                  std::vector<Selection>& chosen) {
  for (std::uint32_t pc = 0; pc < flow.size(); ++pc) {
    if (flow[pc].loop == pc) Loop(code, flow, chosen, pc).unroll(config);
  }
}

}  // namespace cbar
