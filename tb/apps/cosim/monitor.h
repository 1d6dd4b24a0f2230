// Shows what the firmware does beside the barriers in the waves.
#pragma once

#include <map>

#include "tb/apps/cosim/platform.h"
#include "tb/env/waves/waves.h"

namespace cbar {

class CosimMonitor : public sc_core::sc_module, private CosimObserver {
 public:
  CosimMonitor(const sc_core::sc_module_name& name, CosimPlatform& platform, const FirmwareImage& firmware,
               const Engine& engine, Waves& waves);

  // Makes the waves open on the failure or, if there is none, on the first job.
  void finish(const CosimResult& result);

 private:
  SC_HAS_PROCESS(CosimMonitor);

  struct Signals {
    WaveSignal pc, function, trap, valid, write, address, name, data, error, timer, software, device;
  };

  void instruction(Cycle now, std::uint32_t pc) override;
  void trap(Cycle now, std::uint32_t pc, const Trap& trap) override;
  void trap_return(Cycle now) override;
  void job(Cycle now, const JobRecord& job) override;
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
  std::map<unsigned, WaveSignal> jobs_;
  std::vector<Cycle> first_job_changes_;
  std::optional<Cycle> first_access_;
  std::optional<Cycle> exception_;  // Whose handler has not returned.
  std::optional<Cycle> retried_;    // Whose handler has just returned to its instruction: another there is the same.
  std::uint32_t exception_pc_ = 0;
  unsigned exceptions_ = 0;
};

}  // namespace cbar
