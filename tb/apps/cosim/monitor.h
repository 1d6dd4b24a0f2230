// Shows what the firmware does beside the barriers in the waves.
#pragma once

#include "tb/apps/cosim/platform.h"
#include "tb/env/waves/waves.h"

namespace cbar {

class CosimMonitor : public sc_core::sc_module, private CosimObserver {
 public:
  CosimMonitor(const sc_core::sc_module_name& name, CosimPlatform& platform, const FirmwareImage& firmware,
               const Engine& engine, Waves& waves);

 private:
  SC_HAS_PROCESS(CosimMonitor);

  struct Signals {
    WaveSignal pc, function, valid, write, address, name, data, error, timer, device;
  };

  void instruction(Cycle now, std::uint32_t pc) override;
  void access(const BusAccess& access) override;
  void see_interrupts();
  void show(WaveSignal signal, Cycle cycle, std::uint64_t value) const;
  void show(WaveSignal signal, Cycle cycle, std::string_view text) const;

  const CosimPlatform& platform_;
  const FirmwareImage& firmware_;
  const Engine& engine_;
  Waves& waves_;
  Signals signals_{};
  std::optional<const FirmwareSymbol*> function_;
};

}  // namespace cbar
