#include "tb/env/scoreboard/findings.h"

#include <fmt/core.h>

#include <sstream>

#include "sc_models/ports/field_printer.h"

namespace cbar {

template <class Record>
std::string spell_out(const Record& record) {
  std::ostringstream text;
  print_field(text, record);
  return text.str();
}

template std::string spell_out(const Operation&);
template std::string spell_out(const Command&);
template std::string spell_out(const Wake&);
template std::string spell_out(const SlotEvent&);
template std::string spell_out(const Fault&);
template std::string spell_out(const Commit&);
template std::string spell_out(const WordRequest&);
template std::string spell_out(const UpMessage&);
template std::string spell_out(const DownMessage&);

void fail_check(const CheckClock& clock, const CheckLocation& location, std::string_view problem,
                std::string_view expected, std::string_view seen) {
  std::string where = fmt::format("cycle {}, SM {}", clock.now, index(location.sm));
  if (location.slot) where += fmt::format(", slot {}", index(*location.slot));
  if (location.warp) where += fmt::format(", warp {}", index(*location.warp));
  throw CheckFailure(fmt::format("scoreboard: {}: {}\n  expected: {}\n  seen:     {}", where, problem, expected, seen));
}

void fail_overdue(const CheckClock& clock, const CheckLocation& location, std::string_view what,
                  std::string_view expected) {
  fail_check(clock, location, fmt::format("{} is overdue", what), expected,
             fmt::format("nothing in {} quiet or {} busy cycles without a stall", ResponseTimer::kQuietCycles,
                         ResponseTimer::kBusyCycles));
}

}  // namespace cbar
