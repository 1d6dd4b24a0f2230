#include "tb/apps/report/recorders.h"

namespace cbar {

std::unique_ptr<Engine> Recorders::make_recorded_engine(EngineOptions engine, bool replay_allows_faults) {
  if (!options_.waves.path.empty()) waves_ = std::make_unique<Waves>(options_.waves);
  engine.waves = waves_.get();
  if (options_.record.empty()) return make_engine(engine);
  const TraceSetup setup{engine.assembled, engine.seed, engine.clock_gating, replay_allows_faults};
  std::unique_ptr<RecordingEngine> traced = with_recorder(make_engine(engine), options_.record, setup);
  trace_ = traced.get();
  return traced;
}

void Recorders::watch(Gpu& gpu) {
  if (!options_.timeline.empty()) gpu.add_observer(*(timeline_ = std::make_unique<Timeline>(options_.timeline)));
  if (waves_) gpu.add_observer(*(labels_ = std::make_unique<WaveLabels>(*waves_)));
}

bool Recorders::finish(OutputWriter& writer, Cycle now, const std::function<void(Waves&)>& mark) {
  writer.write("Timeline", options_.timeline, [&] { timeline_->finish(now); });
  writer.write("Trace", options_.record, [&] { trace_->finish(); });
  return writer.write("Waveform", options_.waves.path, [&] {
    mark(*waves_);
    waves_->close();
  });
}

}  // namespace cbar
