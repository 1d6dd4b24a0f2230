#include "tb/apps/cli/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "tb/apps/cli/commands.h"
#include "tb/apps/cli/regress_commands.h"
#include "tb/apps/input/settings.h"
#include "tb/env/rtl/rtl_engine.h"

namespace cbar {
namespace {

ProgramCommand config_command() {
  std::string presets = "Presets:";
  for (const GpuPreset& preset : gpu_presets()) presets += fmt::format("\n  {:<9} {}", preset.name, preset.comment);
  const auto source = std::make_shared<std::string>("default");
  return {
      .name = "config",
      .summary = "Print a commented configuration file to start from",
      .footer = presets,
      .groups = {{"Options", {{"PRESET", "", "A preset, or a FILE.toml to check and complete", set_text(*source)}}}},
      .run = [source] {
        std::fputs(config_as_toml(read_config(*source), "The cbar configuration '" + *source + "'.").c_str(), stdout);
        return ExitStatus::kSuccess;
      }};
}

}  // namespace

int cbar_main(int argc, const char* const* argv) {
  const ProgramCommand program = {.name = "cbar",
                                  .summary = "The barrier hardware of a GPU, as SystemC models and as RTL.",
                                  .footer = "cbar SUBCOMMAND --help lists a subcommand's options."};
  const TestBench bench = {make_engine, built_rtl_sizes(true), built_rtl_features().parts, built_full_top()};
  // What follows `cbar exec ... --` is another program's command line.
  const char* const* const end = argv + argc;
  const bool executes = argc > 1 && std::string_view(argv[1]) == "exec";
  const char* const* const own_end = executes ? std::find(argv, end, std::string_view("--")) : end;
  const std::vector<ProgramCommand> commands = {
      run_command(),         exec_command({own_end + (own_end != end ? 1 : 0), end}),
      sweep_command(),       regress_command(bench),
      replay_command(bench), waves_command(),
      config_command()};
  return run_command_line(program, commands, static_cast<int>(own_end - argv), argv);
}

}  // namespace cbar
