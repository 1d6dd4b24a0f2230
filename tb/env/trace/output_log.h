// What the hardware has shown during a replay, and no `expect` line has claimed yet.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tb/env/trace/trace.h"

namespace cbar {

class OutputLog {
 public:
  struct LoggedFault {
    Fault fault;
    Cycle cycle = 0;
    unsigned line = 0;  // That of the last operation before it.
  };

  explicit OutputLog(const HardwareSizes& sizes) : sms_(sizes.sms) {}

  void note_operation(const TraceLine& line, const Operation& operation, Cycle cycle);
  void note_placement(SmId sm, const Command& command);
  void note_outputs(SmId sm, const SmOutputs& outputs, Cycle cycle);

  // The lanes that a line about a warp means: those that it gives, or else those of the warp's last operation.
  LaneMask lanes_meant(const TraceLine& line, WarpId warp) const;

  // Each takes what an `expect` line asks for, if it has come. Throws TraceFailure if it has come, but differs.
  bool claim_wake(const TraceLine& line);
  bool claim_fault(const TraceLine& line);
  std::optional<SlotEvent> claim_event(const TraceLine& line);

  const std::deque<LoggedFault>& faults(SmId sm) const { return sms_[index(sm)].faults; }

 private:
  struct LoggedWake {
    LaneMask lanes = 0;
    std::uint32_t result = 0;
    Cycle cycle = 0;
  };

  struct Warp {
    LaneMask last_lanes = 0;
    std::vector<LoggedWake> wakes;

    void forget(LaneMask lanes);
  };

  struct Sm {
    std::array<Warp, kMaxWarps> warps;
    std::deque<LoggedFault> faults;
    std::array<std::deque<SlotEvent>, kMaxSlots> events;
  };

  void check_wake(const TraceLine& line, WarpId warp, const LoggedWake& wake) const;

  std::vector<Sm> sms_;
  Cycle last_operation_ = 0;
  unsigned last_line_ = 0;
};

}  // namespace cbar
