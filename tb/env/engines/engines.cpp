#include "tb/env/engines/engines.h"

#include "sc_models/barrier/model_engine.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/engines/lockstep.h"
#include "tb/env/files/input_error.h"
#include "tb/env/rtl/rtl_engine.h"
#include "tb/env/scoreboard/scoreboard.h"
#include "tb/env/waves/waves.h"

namespace cbar {
namespace {

// One description of the hardware, by itself.
std::unique_ptr<Engine> make_plain(EngineKind kind, const EngineOptions& options) {
  if (kind == EngineKind::kTlm) return make_tlm_engine(options.sizes, options.assembled);
  if (kind == EngineKind::kModel) return make_model_engine(options.sizes, options.assembled);
  return make_rtl_engine(options.sizes, {.assembled = options.assembled,
                                         .seed = options.seed,
                                         .clock_gating = options.clock_gating,
                                         .trace_file = options.waves != nullptr ? options.waves->rtl_trace_file() : "",
                                         .coverage_file = options.coverage_file});
}

std::unique_ptr<Engine> make_recorded(EngineKind kind, const EngineOptions& options) {
  std::unique_ptr<Engine> engine = make_plain(kind, options);
  if (options.waves == nullptr) return engine;
  return options.waves->record(std::move(engine), std::string(name(kind)));
}

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineOptions& options) {
  if (!has_rtl(options.kind)) {
    if (options.waves != nullptr && !options.waves->rtl_trace_file().empty()) {
      throw InputError("the RTL's internal signals need the engine rtl or lockstep");
    }
    return make_recorded(options.kind, options);
  }
  if (options.kind == EngineKind::kRtl) return with_scoreboard(make_recorded(EngineKind::kRtl, options));
  std::unique_ptr<Engine> model = make_recorded(EngineKind::kModel, options);
  return with_scoreboard(make_lockstep(std::move(model), make_recorded(EngineKind::kRtl, options)));
}

}  // namespace cbar
