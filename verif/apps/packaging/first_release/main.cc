// Includes the public headers and the harness by the paths of release 0.1.0, and has a main but no sc_main.
#include <iostream>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/barrier/unit_module.h"
#include "sc_models/gpu/config.h"
#include "sc_models/gpu/gpu.h"
#include "sc_models/gpu/launch.h"
#include "sc_models/gpu/observer.h"
#include "sc_models/interconnect/interconnect_module.h"
#include "sc_models/ports/block_state.h"
#include "sc_models/ports/bundles.h"
#include "sc_models/ports/clocked_module.h"
#include "sc_models/ports/context.h"
#include "sc_models/ports/engine.h"
#include "sc_models/ports/field_printer.h"
#include "sc_models/ports/fields.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/hardware_queue.h"
#include "sc_models/ports/ids.h"
#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/ports/messages.h"
#include "sc_models/ports/names.h"
#include "sc_models/ports/probes.h"
#include "sc_models/ports/simulate.h"
#include "sc_models/ports/sizes.h"
#include "sc_models/ports/transactions.h"
#include "sc_models/ptx/module.h"
#include "sc_models/ptx/program.h"
#include "sc_models/tlm/tlm_barrier.h"
#include "sc_models/tlm/tlm_engine.h"
#include "sc_models/tlm/tlm_windows.h"

int main() {
  using namespace cbar;
  const GpuConfig& config = gpu_preset("default");
  const auto model = make_model_engine(hardware_sizes(config), false);
  const auto tlm = make_tlm_engine(hardware_sizes(config), false);
  const PtxModule module = PtxModule::load(KERNEL);
  bool finished = true;
  simulate([&] {
    for (Engine* engine : {model.get(), tlm.get()}) {
      Gpu gpu(*engine, config);
      gpu.submit({.program = KernelProgram(module, module.kernel("meet"), gpu.memory()), .grid = {4}, .block = {64}});
      finished = finished && gpu.run() == GpuStop::kIdle;
    }
  });
  std::cout << (finished ? "blocks finished on the model and on tlm\n" : "stuck\n");
  return finished ? 0 : 1;
}
