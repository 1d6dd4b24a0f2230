#include "tb/apps/cosim/options.h"

#include "tb/apps/input/settings.h"
#include "tb/apps/support/wave_options.h"

namespace cbar {

std::vector<OptionGroup> cosim_option_groups(CosimOptions& options) {
  const auto add_kernels = [&](const std::string& path) { options.kernels.push_back(path); };
  const auto set_gdb = [&](const std::string& port) {
    options.gdb = true;
    if (port != "-") options.gdb_port = parse_count(port, 0, UINT16_MAX);
  };
  return {{"Run",
           {{"FIRMWARE", "", "An RV32IMAC ELF file; without one, the demonstration", set_text(options.firmware)},
            {"--ptx", "FILE", "Kernels for the firmware to launch by name; may be repeated", add_kernels,
             CommandOption::Times::kAny},
            {"--engine", "NAME", "tlm, model, rtl or lockstep (the default)", set_choice(options.engine)},
            {"--config", "PRESET|FILE.toml", "The device, within the sizes of the RTL; see cbar config --help",
             set_text(options.config)},
            {"--seed", "N", "Of the RTL's state before reset", set_number(options.seed)},
            {"--max-cycles", "N", "Stop after this many cycles", set_number(options.max_cycles, 1)},
            {"--gdb", "PORT", "Wait for GDB on 127.0.0.1; 0 for any free port, - for a pipe", set_gdb}}},
          {"Output",
           {{"--json", "FILE", "Write a report; - for the standard output", set_text(options.outputs.json)},
            {"--timeline", "FILE", "Write each warp's waits, for Perfetto", set_text(options.outputs.timeline)},
            {"--record", "FILE", "Write a trace for cbar replay", set_text(options.outputs.record)},
            {"--log-registers", "", "Log each register access, with its fields", set_switch(options.log_registers)},
            {"--log-pc", "", "Log each change of function, and each trap", set_switch(options.log_pc)}}},
          wave_options(options.outputs.waves)};
}

void check_outputs(const CosimOptions& options) {
  std::vector<PathUse> inputs = {{"the firmware", options.firmware}};
  for (const std::string& file : options.kernels) inputs.push_back({"the kernel", file});
  if (names_config_file(options.config)) inputs.push_back({"the configuration", options.config});
  check_output_paths(all_outputs(options.outputs), inputs);
}

}  // namespace cbar
