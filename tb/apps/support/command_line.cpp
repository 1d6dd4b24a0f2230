#include "tb/apps/support/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "sc_models/ports/engine.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using Times = CommandOption::Times;

// Shows an option's value as its table spells it, without CLI11's remarks on types and repetition.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(36); }
  std::string make_option_opts(const CLI::Option* option) const override { return " " + option->get_type_name(); }
};

void declare(CLI::App& parser, const CommandOption& option, const std::string& heading) {
  const auto take = [&option](const CLI::results_t& words) {
    for (const std::string& word : words) {
      with_location(option.first_name() + (option.value.empty() ? "" : " " + printable(word)),
                    [&] { option.take(word); });
    }
    return true;
  };
  CLI::Option* declared = parser.add_option(std::string(option.name), take, std::string(option.help));
  declared->type_name(std::string(option.value))->group(heading)->required(option.times == Times::kOnce);
  if (option.name.starts_with('-') && option.value.empty()) declared->expected(0)->disable_flag_override();
  if (option.times == Times::kAny) declared->take_all();
}

void declare(CLI::App& parser, const ProgramCommand& command) {
  parser.footer(command.footer)->allow_extras();
  for (const OptionGroup& group : command.groups) {
    for (const CommandOption& option : group.options) declare(parser, option, group.heading);
  }
}

void refuse_extras(const CLI::App& parser) {
  const std::vector<std::string> extras = parser.remaining();
  const auto extra = std::find_if(extras.begin(), extras.end(), [](const std::string& word) { return word != "--"; });
  if (extra == extras.end()) return;

  std::vector<std::string> known;
  const bool is_option = extra->starts_with('-');
  if (is_option) {
    for (const CLI::Option* option : parser.get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
  } else {
    for (const CLI::App* command : parser.get_subcommands(nullptr)) known.push_back(command->get_name());
  }
  const std::string word = is_option ? extra->substr(0, extra->find('=')) : *extra;
  throw InputError(fmt::format("unexpected '{}'; {}", printable(word),
                               known.empty() ? "each option takes one value" : suggest(word, known)));
}

ExitStatus parse_and_run(const ProgramCommand& program, std::span<const ProgramCommand> subcommands, int argc,
                         const char* const* argv) {
  CLI::App parser(program.summary, program.name);
  parser.formatter(std::make_shared<HelpFormatter>())->require_subcommand(0, 1);
  parser.set_version_flag("--version", program.name + " " + CBAR_VERSION);
  for (const ProgramCommand& command : subcommands) {
    declare(*parser.add_subcommand(command.name, command.summary), command);
  }
  declare(parser, program);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    throw InputError(printable(error.what()) + "; --help lists the options");
  }

  refuse_extras(parser);
  for (const ProgramCommand& command : subcommands) {
    if (!parser.got_subcommand(command.name)) continue;
    refuse_extras(*parser.get_subcommand(command.name));
    return command.run();
  }
  if (program.run) return program.run();
  std::fputs(parser.help().c_str(), stderr);
  return ExitStatus::kBadInput;
}

int fail(ExitStatus status, std::string_view label, std::string_view message) {
  std::fflush(stdout);
  std::istringstream lines(fmt::format("{}: {}", label, message));
  for (std::string line; std::getline(lines, line);) std::fputs((printable(line, line.size()) + '\n').c_str(), stderr);
  return static_cast<int>(status);
}

}  // namespace

int run_command_line(const ProgramCommand& program, std::span<const ProgramCommand> subcommands, int argc,
                     const char* const* argv) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
  // A write that fails should give an error, and not end the process with its other files unfinished.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const ExitStatus status = parse_and_run(program, subcommands, argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw InputError("cannot write the standard output");
    return static_cast<int>(status);
  } catch (const CheckFailure& error) {
    return fail(ExitStatus::kMismatch, "error[mismatch]", error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::kBadInput, "error", "the host has too little memory for this run");
  } catch (const std::runtime_error& error) {
    return fail(ExitStatus::kBadInput, "error", error.what());
  } catch (const std::invalid_argument& error) {
    return fail(ExitStatus::kBadInput, "error", error.what());
  } catch (const std::exception& error) {
    return fail(ExitStatus::kMismatch, "internal error", error.what());
  }
}

OptionHandler set_text(std::string& text) {
  return [&text](const std::string& word) {
    if (word.empty()) throw InputError("the value is empty");
    text = word;
  };
}

OptionHandler set_switch(bool& flag) {
  return [&flag](const std::string& /*word*/) { flag = true; };
}

}  // namespace cbar
