// The system that firmware runs on: the processor, memory, the system's devices and the GPU, on one bus.
#pragma once

#include "tb/apps/cosim/bus.h"
#include "tb/apps/cosim/device.h"
#include "tb/apps/cosim/memory.h"
#include "tb/apps/cosim/processor.h"
#include "tb/apps/cosim/system_devices.h"

namespace cbar {

class CosimPlatform : public sc_core::sc_module {
 public:
  CosimEnd end;
  sc_core::sc_signal<bool> timer_interrupt{"timer_interrupt"};
  sc_core::sc_signal<bool> software_interrupt{"software_interrupt"};
  sc_core::sc_signal<bool> device_interrupt{"device_interrupt"};
  Processor processor;

  CosimPlatform(const sc_core::sc_module_name& name, const FirmwareImage& firmware, CommandGuard& engine, Gpu& gpu,
                std::vector<PtxModule> kernels);

  void add_observer(CosimObserver& observer);
  const std::vector<JobRecord>& jobs() { return device_.dispatcher().records(); }

  // Simulates until the run ends, and may be called once. Throws InputError if the firmware does not fit.
  CosimResult run(Cycle limit);

 private:
  CosimOutcome simulate(Cycle limit);
  std::optional<std::string> endless_sleep();

  Gpu& gpu_;
  TlmBus bus_{"bus"};
  TlmMemory ram_;
  TlmMemory device_memory_;
  SystemDevices system_{"system", end};
  CosimDevice device_;
};

}  // namespace cbar
