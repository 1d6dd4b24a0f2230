// The words of the scoreboard's failures.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sc_models/ports/messages.h"
#include "tb/env/scoreboard/response_timer.h"

namespace cbar {

// What all the checks share.
struct CheckClock {
  Cycle now = 0;  // The cycle whose outputs are being checked.
  ResponseTimer timer;

  // The cycle in which a step executed, if its commit shows now.
  Cycle executed() const { return now - 1; }
};

struct CheckLocation {
  SmId sm{};
  std::optional<SlotId> slot;
  std::optional<WarpId> warp;
};

[[noreturn]] void fail_check(const CheckClock& clock, const CheckLocation& location, std::string_view problem,
                             std::string_view expected, std::string_view seen);

// For something that has been owed for too long.
[[noreturn]] void fail_overdue(const CheckClock& clock, const CheckLocation& location, std::string_view what,
                               std::string_view expected);

// Defined for the types of the ports.
template <class Record>
std::string spell_out(const Record& record);

}  // namespace cbar
