// Traces. Each is also replayed, so that its context words are restored.
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/tlm/tlm_engine.h"
#include "tb/env/trace/player.h"
#include "verif/fuzz/target.h"

namespace cbar {
namespace {

class BriefEngine final : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  void tick(const CycleInputs& inputs) override {
    if (++ticks_ > 2000) throw TraceFailure("it takes too long");
    inner().tick(inputs);
  }

 private:
  unsigned ticks_ = 0;
};

}  // namespace

void fuzz(const std::string& input) {
  constexpr HardwareSizes kTop{.sms = 4, .links = 4};
  const Trace trace = read_trace(as_file(input), kTop);
  const std::string text = format_trace(trace);
  require(format_trace(parse_trace(text, "again", kTop)) == text, "the trace does not read back as it was written");
  if (trace.header.sizes.sms > kMaxLinks) return;
  BriefEngine engine(make_tlm_engine(trace.header.sizes, trace.header.setup.assembled));
  try_to<TraceFailure>([&] { play_trace(engine, trace); });
}

}  // namespace cbar
