// cbar-cosim: runs RISC-V firmware against the barrier hardware.
#include <fmt/core.h>

#include <cstdio>

#include "tb/apps/cosim/demo.h"
#include "tb/apps/cosim/logs.h"
#include "tb/apps/cosim/monitor.h"
#include "tb/apps/cosim/report.h"
#include "tb/apps/input/kernel_file.h"
#include "tb/apps/report/wave_labels.h"
#include "tb/apps/support/command_line.h"
#include "tb/apps/support/wave_options.h"
#include "tb/env/engines/engines.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/rtl/rtl_engine.h"

namespace cbar {
namespace {

constexpr std::uint64_t kFirmwareLimit = 512 << 20;

struct CosimOptions {
  std::string firmware;
  std::vector<std::string> kernels;
  EngineKind engine = EngineKind::kLockstep;
  std::uint64_t seed = 1;
  Cycle max_cycles = kNever;
  std::string json;
  WaveOptions waves;
  bool log_registers = false;
  bool log_pc = false;
};

FirmwareImage load_firmware(const std::string& path) {
  if (path.empty()) return FirmwareImage(std::string(demo_firmware()));
  const std::string file = read_file(path, kFirmwareLimit);
  return with_location(path, [&] { return FirmwareImage(file); });
}

std::vector<PtxModule> load_kernels(const CosimOptions& options) {
  std::vector<PtxModule> modules;
  modules.reserve(options.kernels.size() + 1);
  for (const std::string& path : options.kernels) modules.push_back(load_kernel_file(path));
  if (options.firmware.empty()) modules.push_back(PtxModule::parse(std::string(demo_kernels()), "kernels.ptx"));
  return modules;
}

void check_outputs(const CosimOptions& options) {
  std::vector<std::string> taken = options.kernels;
  taken.push_back(options.firmware);
  for (const std::string& output : {options.json, options.waves.path}) {
    if (output.empty()) continue;
    for (const std::string& other : taken) {
      if (!other.empty() && same_file(output, other)) {
        throw InputError(fmt::format("{}: the run has another use for this file; choose another name", output));
      }
    }
    check_writable(output);
    taken.push_back(output);
  }
  check_wave_options(options.waves);
}

// Every engine has the sizes of the assembled RTL, so that firmware sees one device.
GpuConfig device_config(const HardwareSizes& sizes) {
  GpuConfig config;
  config.sms = config.sms_per_interconnect = sizes.sms;
  config.sm_blocks = sizes.slots;
  config.sm_warps = sizes.warps;
  config.sm_threads = sizes.warps * kWarpLanes;
  config.block_threads = sizes.block_warps * kWarpLanes;
  return config;
}

void write_outputs(const CosimOptions& options, const CosimReport& report, std::optional<Waves>& waves) {
  std::fflush(stdout);
  fmt::print(stderr, "{}", report.text());
  if (!options.json.empty()) {
    OutputFile file(options.json);
    file.write(report.json());
    file.commit();
  }
  if (!waves) return;
  waves->close();
  fmt::print(stderr, "waves: gtkwave {}\n", waves->save_file());
}

ExitStatus run(const CosimOptions& options) {
  const FirmwareImage firmware = load_firmware(options.firmware);
  std::vector<PtxModule> kernels = load_kernels(options);
  check_outputs(options);
  std::optional<Waves> waves;
  std::optional<WaveLabels> labels;
  if (!options.waves.path.empty()) waves.emplace(options.waves);

  // The console's lines should appear as they are printed, and in their place among the logs.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  const HardwareSizes sizes = built_rtl_sizes(true);
  const auto engine = make_engine({.kind = options.engine,
                                   .sizes = sizes,
                                   .assembled = true,
                                   .seed = options.seed,
                                   .waves = waves ? &*waves : nullptr});
  Gpu gpu(*engine, device_config(sizes),
          {.loosely_timed = options.engine == EngineKind::kTlm,
           .detect_hangs = false,
           .print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }});
  if (waves) gpu.add_observer(labels.emplace(*waves));
  CosimPlatform platform("platform", firmware, *engine, gpu, std::move(kernels));
  std::optional<CosimMonitor> monitor;
  if (waves) monitor.emplace("monitor", platform, firmware, *engine, *waves);
  RegisterLog register_log;
  FunctionLog function_log(firmware);
  if (options.log_registers) platform.add_observer(register_log);
  if (options.log_pc) platform.add_observer(function_log);

  const CosimResult result = with_location(options.firmware, [&] { return platform.run(options.max_cycles); });
  if (monitor) monitor->finish(result);
  write_outputs(options, CosimReport(result, firmware, gpu, options.engine, options.seed), waves);
  return exit_status(result.outcome.status);
}

ProgramCommand cosim_command(CosimOptions& options) {
  const auto& engines = kNames<EngineKind>;
  const auto add_kernels = [&](const std::string& path) { options.kernels.push_back(path); };
  return {
      .name = "cbar-cosim",
      .summary = "Runs RISC-V firmware against the registers and interrupts of the barrier hardware.",
      .footer =
          "Exit status: 0 success; 1 the firmware is at fault; 2 bad input; 3 the model, the RTL and the\n"
          "reference disagree; 4 the cycle limit was reached.",
      .groups = {{"Run",
                  {{"FIRMWARE", "", "An RV32IMAC ELF file; without one, the demonstration", set_text(options.firmware)},
                   {"--ptx", "FILE", "Kernels for the firmware to launch by name; may be repeated", add_kernels,
                    CommandOption::Times::kAny},
                   {"--engine", "NAME", "tlm, model, rtl or lockstep (the default)",
                    set_choice(options.engine, {engines.begin(), engines.end()})},
                   {"--seed", "N", "Of the RTL's state before reset", set_number(options.seed)},
                   {"--max-cycles", "N", "Stop after this many cycles", set_number(options.max_cycles, 1)}}},
                 {"Output",
                  {{"--json", "FILE", "Write a report", set_text(options.json)},
                   {"--log-registers", "", "Log each register access by name", set_switch(options.log_registers)},
                   {"--log-pc", "", "Log each change of function", set_switch(options.log_pc)}}},
                 wave_options(options.waves)},
      .run = [&options] { return run(options); }};
}

}  // namespace
}  // namespace cbar

int main(int argc, char* argv[]) {
  cbar::CosimOptions options;
  return cbar::run_command_line(cbar::cosim_command(options), {}, argc, argv);
}
