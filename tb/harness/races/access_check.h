// Checks the accesses of one instruction against those that memory remembers, and adds them.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/harness/ptx/isa/memory.h"
#include "tb/harness/races/findings.h"

namespace cbar {

// Lanes that have reached a flag, or may make one. They synchronize once all their accesses have been checked.
struct FlagAccess {
  ShadowLine* line = nullptr;
  unsigned offset = 0;
  std::uint32_t lanes = 0;
  MemoryScope widest{};  // Of the threads that can reach it.
};

struct CheckerState {
  static constexpr std::size_t kGlobalDepth = 16;

  Findings findings;
  Shadow global{kGlobalDepth};
  std::vector<FlagAccess> flag_accesses;
};

// The values of a store that has yet to run.
struct StoredValues {
  using Value = std::array<std::uint8_t, 32>;

  Value of(unsigned lane) const;
  bool is_in_memory(unsigned lane) const;

  const PtxOp& op;
  const PtxContext& context;
  const PtxBatch& batch;
};

class AccessCheck {
 public:
  struct Options {
    bool reads = false;              // It needs what is in memory.
    bool synchronizes = false;       // It is a thread's strong access.
    bool releases = false;           // It is that, and has something to release.
    bool repeats_init = false;       // It gives an mbarrier the state that it has.
    bool lanes_alike = false;        // It is a copy that all its lanes make alike.
    std::uint32_t used_bytes = ~0U;  // Of a lane's.
    const StoredValues* values = nullptr;
  };

  // `model` has all but the lanes and the bytes. The lanes that are added have one history.
  AccessCheck(CheckerState& state, TrackedWarp& warp, const History& history, const Access& model, Options options)
      : state_(state), warp_(warp), history_(history), model_(model), piece_(model), options_(options) {
    piece_.lanes = 0;
  }

  // Accesses go to this block's shared memory from now on, or to global memory if it is null.
  void select(TrackedBlock* owner) {
    if (owner != owner_) finish();
    owner_ = owner;
  }

  // An aligned access of the model's size. Lanes come in rising order.
  void add_lane(unsigned lane, std::uint64_t address) {
    if (!extends(lane, address)) begin_piece(address, model_.size);
    piece_.lanes |= 1U << lane;
  }

  void add_lanes(std::uint32_t lanes, std::uint64_t base, const RegisterRow& offsets);

  // Each of the lanes touches the whole range.
  void add_range(std::uint32_t lanes, std::uint64_t address, std::uint64_t bytes);

  void finish();

 private:
  // An earlier access's lanes that come before all of the piece's, and those that come before only their own thread.
  struct Ordered {
    std::uint32_t all = 0;
    std::uint32_t own = 0;
  };

  bool extends(unsigned lane, std::uint64_t address);
  void begin_piece(std::uint64_t address, unsigned size);
  void lay_out_lanes();
  void check_shared(ShadowLine& line);
  void check_races(ShadowLine& line, bool wide);
  void note_flags(ShadowLine& line, MemoryScope widest);

  void compare(ShadowLine& line, std::vector<Access>& list, ByteMask bytes);
  bool settle(ShadowLine& line, Access& old, ByteMask common);
  bool settle_lanes(ShadowLine& line, Access& old, ByteMask common, Ordered ordered);
  Ordering ordering_after(const Access& old) const;
  Ordered ordered_lanes(const Access& old) const;
  bool are_morally_strong(const Access& a, const Access& b) const;
  bool stores_the_same(const Access& old, std::uint32_t rivals, unsigned lane) const;
  template <class Test>
  std::uint32_t lanes_after_one(const ShadowLine& line, ByteMask bytes, Test test) const;

  Race* report(RaceKind kind, std::uint32_t lanes, ByteMask bytes, const Access* earlier);
  void report_race(Access old, std::uint32_t rivals, std::uint32_t lanes, ByteMask bytes);
  std::optional<RaceSync> last_sync(const Access& old, bool same_warp, unsigned lane) const;
  RaceCause cause_of_race(const Access& old, unsigned lane) const;

  CheckerState& state_;
  TrackedWarp& warp_;
  const History& history_;
  const Access model_;
  Access piece_;  // The lanes so far that touch one line in a regular pattern.
  Options options_;
  TrackedBlock* owner_ = nullptr;
  std::uint64_t line_address_ = 0;
  ByteMask repeated_ = 0;  // The piece's bytes to which another thread stores the same.
};

inline bool AccessCheck::extends(unsigned lane, std::uint64_t address) {
  if (piece_.lanes == 0 || piece_.size == 0 || address - line_address_ >= kLineBytes) return false;
  const int offset = static_cast<int>(address - line_address_);
  const int first = std::countr_zero(piece_.lanes);
  const bool second = (piece_.lanes & (piece_.lanes - 1)) == 0;
  const int stride = second ? (offset - piece_.origin) / (static_cast<int>(lane) - first) : piece_.stride;
  const int origin = second ? piece_.origin - first * stride : piece_.origin;
  if (offset != origin + static_cast<int>(lane) * stride) return false;
  if (stride == 0 && piece_.writes() && !piece_.strong) {
    if (options_.values == nullptr || options_.values->of(lane) != options_.values->of(first)) return false;
    piece_.same_value = true;
  }
  piece_.origin = origin;
  piece_.stride = stride;
  return true;
}

}  // namespace cbar
