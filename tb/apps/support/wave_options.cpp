#include "tb/apps/support/wave_options.h"

#include <charconv>
#include <cmath>
#include <map>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

// Takes "0,4-7".
std::vector<SmId> parse_sms(std::string_view text) {
  std::vector<SmId> sms;
  for (const std::string_view range : split_at_commas(text)) {
    const std::size_t dash = range.find('-');
    const std::uint64_t first = parse_count(range.substr(0, dash), 0, UINT16_MAX);
    const std::uint64_t last =
        dash == std::string_view::npos ? first : parse_count(range.substr(dash + 1), first, UINT16_MAX);
    for (std::uint64_t sm = first; sm <= last; ++sm) sms.push_back(static_cast<SmId>(sm));
  }
  return sms;
}

// Takes "2.5ns", and gives picoseconds.
std::uint64_t parse_period(std::string_view text) {
  const std::map<std::string_view, double> units = {{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"ms", 1e9}};
  double number = 0;
  std::string_view unit =
      text.substr(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (!units.contains(unit))
    throw InputError("'" + printable(text) + "' is no time with a unit, such as 2.5ns or 800ps");
  const double period = number * units.at(unit);
  if (!(period > 0.5 && period <= WaveOptions::kLongestPeriod && std::abs(period - std::round(period)) < 1e-4)) {
    throw InputError("'" + printable(text) + "' is no whole number of picoseconds from 1ps to 1ms");
  }
  return std::llround(period);
}

}  // namespace

OptionGroup wave_options(WaveOptions& waves) {
  return {"Waves",
          {{"--vcd", "FILE", "VCD, or FST if FILE ends in .fst, with a .gtkw beside it", set_text(waves.path)},
           {"--vcd-from", "CYCLE", "The first cycle to keep", set_number(waves.from)},
           {"--vcd-to", "CYCLE", "The last cycle to keep", set_number(waves.to)},
           {"--vcd-last", "CYCLES", "Keep only the cycles before the end or the failure", set_number(waves.last, 1)},
           {"--vcd-sms", "LIST", "Keep only these SMs, such as 0,4-7",
            [&waves](auto& text) { waves.sms = parse_sms(text); }},
           {"--vcd-internals", "", "Add every signal inside the RTL", set_switch(waves.rtl_internals)},
           {"--vcd-period", "TIME", "Of the clock, such as 2.5ns (default 1ns)",
            [&waves](auto& text) { waves.period = parse_period(text); }},
           {"--vcd-words", "", "Write words as GTKWave's strings, which other VCD readers may refuse",
            set_switch(waves.words)}}};
}

void check_wave_options(const WaveOptions& waves) {
  const bool shaped = waves.from != 0 || waves.to != kNever || waves.last != 0 || !waves.sms.empty() ||
                      waves.rtl_internals || waves.words || waves.period != WaveOptions().period;
  if (shaped && waves.path.empty()) throw InputError("the --vcd-... options need --vcd FILE");
}

}  // namespace cbar
