// A program's commands and options, as tables. CLI11, which is slow to compile, reads them in one place.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "tb/apps/support/exit_status.h"
#include "tb/env/files/numbers.h"

namespace cbar {

using OptionHandler = std::function<void(const std::string&)>;  // May throw InputError.

struct CommandOption {
  enum class Times : std::uint8_t { kAtMostOnce, kOnce, kAny };

  std::string_view name;   // "--seed", or "FILE" for an operand. These three are literals.
  std::string_view value;  // As the help shows it, "N". Empty for a switch or an operand.
  std::string_view help;
  OptionHandler take;
  Times times = Times::kAtMostOnce;

  std::string first_name() const { return std::string(name.substr(0, name.find(','))); }  // Others follow commas.
};

struct OptionGroup {
  std::string heading;
  std::vector<CommandOption> options;
};

struct ProgramCommand {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<OptionGroup> groups;
  std::function<ExitStatus()> run;  // A CheckFailure becomes kMismatch, and another runtime_error kBadInput.
};

// Parses the arguments, runs `program` or the subcommand that they name, and prints any error.
int run_command_line(const ProgramCommand& program, std::span<const ProgramCommand> subcommands, int argc,
                     const char* const* argv);

// Handlers that fill a variable, which has to outlive the parsing.
OptionHandler set_text(std::string& text);
OptionHandler set_switch(bool& flag);

template <class Number>
OptionHandler set_number(Number& number, std::uint64_t least = 0,
                         std::uint64_t most = std::numeric_limits<Number>::max()) {
  return [&number, least, most](const std::string& text) { number = parse_count(text, least, most); };
}

// The words are in the order of the enumeration.
template <class Enum>
OptionHandler set_choice(Enum& choice,
                         const std::vector<std::string>& words = {kNames<Enum>.begin(), kNames<Enum>.end()}) {
  return [&choice, words](const std::string& text) { choice = static_cast<Enum>(parse_choice(text, words)); };
}

}  // namespace cbar
