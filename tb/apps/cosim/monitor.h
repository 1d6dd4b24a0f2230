// Shows what the firmware does: in logs on standard error, and beside the barriers in the waves.
#pragma once

#include "tb/apps/cosim/platform.h"
#include "tb/env/waves/waves.h"

namespace cbar {

struct MonitorOptions {
  bool log_registers = false;
  bool log_pc = false;
  Waves* waves = nullptr;
};

class CosimMonitor : public sc_core::sc_module {
 public:
  CosimMonitor(const sc_core::sc_module_name& name, CosimPlatform& platform, const FirmwareImage& firmware,
               const Engine& engine, const MonitorOptions& options);

 private:
  SC_HAS_PROCESS(CosimMonitor);

  struct Signals {
    WaveSignal pc, function, valid, write, address, name, data, error, timer, device;
  };

  void see_instruction(Cycle now, std::uint32_t pc);
  void see_access(const BusAccess& access);
  void see_interrupts();
  void show(WaveSignal signal, Cycle cycle, std::uint64_t value) const;
  void show(WaveSignal signal, Cycle cycle, std::string_view text) const;

  const CosimPlatform& platform_;
  const FirmwareImage& firmware_;
  const Engine& engine_;
  MonitorOptions options_;
  Signals signals_{};
  std::optional<const FirmwareSymbol*> function_;
};

}  // namespace cbar
