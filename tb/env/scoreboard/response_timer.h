// How long the scoreboard waits for something that is due.
#pragma once

#include <cstdint>

#include "sc_models/ports/ids.h"

namespace cbar {

// A clock that stands while the environment stalls anything, and runs slowly while any unit is committing steps, since
// what is due may be queued behind them.
class ResponseTimer {
 public:
  enum class Mark : std::uint64_t {};

  static constexpr Cycle kQuietCycles = 1024;
  static constexpr Cycle kBusyCycles = 65536;

  void pass_quiet_cycles(Cycle count) { spent_ += count * (kBusyCycles / kQuietCycles); }
  void pass_busy_cycle() { ++spent_; }

  Mark mark() const { return Mark{spent_}; }
  std::uint64_t since(Mark mark) const { return spent_ - static_cast<std::uint64_t>(mark); }
  bool expired(Mark mark) const { return since(mark) > kBusyCycles; }

 private:
  std::uint64_t spent_ = 0;
};

// Something that the engine has to show, and since when.
template <class Item>
struct Owed {
  Item item;
  ResponseTimer::Mark since{};
};

}  // namespace cbar
