// cbar-cosim: runs RISC-V firmware against the barrier hardware.
#include <elf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "tb/apps/cosim/demo.h"
#include "tb/apps/cosim/device_status.h"
#include "tb/apps/cosim/gdb_server.h"
#include "tb/apps/cosim/logs.h"
#include "tb/apps/cosim/monitor.h"
#include "tb/apps/cosim/options.h"
#include "tb/apps/cosim/report.h"
#include "tb/apps/input/kernel_file.h"
#include "tb/apps/input/settings.h"
#include "tb/apps/report/recorders.h"
#include "tb/env/files/input_error.h"
#include "tb/env/rtl/rtl_engine.h"

namespace cbar {
namespace {

constexpr std::uint64_t kFirmwareLimit = 512 << 20;

std::vector<PtxModule> load_kernels(const CosimOptions& options) {
  std::vector<PtxModule> modules;
  modules.reserve(options.kernels.size() + 1);
  for (const std::string& path : options.kernels) modules.push_back(load_kernel_file(path));
  if (options.firmware.empty()) modules.push_back(PtxModule::parse(std::string(demo_kernels()), "kernels.ptx"));
  return modules;
}

// Every engine has the sizes of the assembled RTL, so that firmware sees one device. Settings may use less of it.
GpuConfig device_config(const std::string& name, const HardwareSizes& sizes) {
  const GpuConfig asked = name.empty() ? GpuConfig{.sms = sizes.sms} : read_config(name);
  GpuConfig config = asked;
  config.devices = 1;
  config.sms = config.sms_per_interconnect = std::min(asked.sms, sizes.sms);
  config.sm_blocks = std::min(asked.sm_blocks, sizes.slots);
  config.sm_warps = std::min(asked.sm_warps, sizes.warps);
  config.sm_threads = std::min(asked.sm_threads, sizes.warps * kWarpLanes);
  config.block_threads = std::min(asked.block_threads, sizes.block_warps * kWarpLanes);
  config.contexts = sizes.options.contexts ? 1 : 0;
  validate(config);
  if (asked.devices * asked.sms > config.sms) {
    fmt::print(stderr, "note: the RTL has {} SMs, so {} runs with {}\n", sizes.sms, name, config.sms);
  }
  return config;
}

// One run, from the checked inputs to the written outputs.
class CosimRun {
 public:
  // Every input is read, and every refusal made, before any output is opened.
  explicit CosimRun(const CosimOptions& options)
      : options_(options),
        file_(options.firmware.empty() ? std::string(demo_firmware())
                                       : read_file(options.firmware, kFirmwareLimit, ELFMAG)),
        firmware_(with_location(options.firmware, [&] { return FirmwareImage(file_); })) {
    std::vector<PtxModule> kernels = load_kernels(options);
    const GpuConfig config = device_config(options.config, built_rtl_sizes(true));
    check_outputs(options);
    if (options.gdb) connection_ = std::make_unique<GdbConnection>(options.gdb_port);
    if (options.outputs.json == kStandardOutput) {
      report_stream_ = dup(STDOUT_FILENO);
      dup2(STDERR_FILENO, STDOUT_FILENO);
    }

    // The console's lines should appear as they are printed, and in their place among the logs.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    make_device(config);
    platform_ = std::make_unique<CosimPlatform>("platform", firmware_, *engine_, *gpu_, std::move(kernels));
    add_observers();
  }

  ExitStatus run() {
    CosimResult result = with_location(options_.firmware, [&] { return platform_->run(options_.max_cycles); });
    const DebugInfo debug(file_);
    Processor& processor = platform_->processor;
    result.callers = debug.callers(result.pc, processor.hart().registers(), processor.memory());
    const CosimReport report(result, firmware_, debug, *gpu_, options_.engine, options_.seed);
    std::fflush(stdout);
    fmt::print(stderr, "{}", report.text());
    write_outputs(result, report);
    const ExitStatus status = exit_status(result.outcome.status);
    if (gdb_) gdb_->finish(result.outcome, static_cast<int>(status));
    outputs_.finish();
    return status;
  }

 private:
  void make_device(const GpuConfig& config) {
    const EngineOptions engine{
        .kind = options_.engine, .sizes = built_rtl_sizes(true), .assembled = true, .seed = options_.seed};
    engine_ = std::make_unique<CommandGuard>(recorders_.make_recorded_engine(engine, true));
    const auto print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
    gpu_ = std::make_unique<Gpu>(
        *engine_, config,
        GpuOptions{.loosely_timed = options_.engine == EngineKind::kTlm, .detect_hangs = false, .print = print});
  }

  void add_observers() {
    recorders_.watch(*gpu_);
    if (Waves* waves = recorders_.waves())
      monitor_ = std::make_unique<CosimMonitor>("monitor", *platform_, firmware_, *engine_, *waves);
    if (options_.log_registers) platform_->add_observer(register_log_);
    if (options_.log_pc) platform_->add_observer(function_log_);
    if (!connection_) return;
    const auto status = [this](const std::string& command) { return device_status(command, *platform_, *gpu_); };
    gdb_ = std::make_unique<GdbServer>(*connection_, platform_->processor, platform_->end, status);
  }

  void write_outputs(const CosimResult& result, const CosimReport& report) {
    if (report_stream_ >= 0) dup2(report_stream_, STDOUT_FILENO);
    outputs_.write_report(options_.outputs.json, [&] { return report.json(); });
    if (recorders_.finish(outputs_, result.cycles, [&](Waves& /*waves*/) { monitor_->finish(result); })) {
      fmt::print(stderr, "waves: gtkwave {}\n", recorders_.waves()->save_file());
    }
  }

  const CosimOptions& options_;
  std::string file_;
  FirmwareImage firmware_;
  std::unique_ptr<GdbConnection> connection_;
  Recorders recorders_{options_.outputs};
  std::unique_ptr<CommandGuard> engine_;
  std::unique_ptr<Gpu> gpu_;
  std::unique_ptr<CosimPlatform> platform_;
  std::unique_ptr<CosimMonitor> monitor_;
  RegisterLog register_log_;
  FunctionLog function_log_{firmware_};
  std::unique_ptr<GdbServer> gdb_;
  OutputWriter outputs_;
  int report_stream_ = -1;  // The standard output, while it is kept free for the report.
};

}  // namespace
}  // namespace cbar

int main(int argc, char* argv[]) {
  cbar::CosimOptions options;
  const cbar::ProgramCommand command = {
      .name = "cbar-cosim",
      .summary = "Runs RISC-V firmware against the registers and interrupts of the barrier hardware.",
      .footer =
          "Exit status: 0 success; 1 the firmware is at fault; 2 bad input; 3 the model, the RTL and the\n"
          "reference disagree; 4 the cycle limit was reached; 130 interrupted.",
      .groups = cbar::cosim_option_groups(options),
      .run = [&options] { return cbar::CosimRun(options).run(); }};
  return cbar::run_command_line(command, {}, argc, argv);
}
