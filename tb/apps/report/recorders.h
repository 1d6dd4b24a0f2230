// What records a simulation as it goes: the waveform, the trace and the timeline, as far as the options ask for them.
#pragma once

#include "tb/apps/report/timeline.h"
#include "tb/apps/report/wave_labels.h"
#include "tb/apps/support/output_paths.h"
#include "tb/apps/support/output_writer.h"
#include "tb/env/engines/engines.h"
#include "tb/env/trace/recorder.h"
#include "tb/harness/gpu/gpu.h"

namespace cbar {

// It has to outlive the engine and the device.
class Recorders {
 public:
  explicit Recorders(const OutputOptions& options) : options_(options) {}

  std::unique_ptr<Engine> make_recorded_engine(EngineOptions engine, bool replay_allows_faults);
  void watch(Gpu& gpu);
  Waves* waves() const { return waves_.get(); }

  // Completes the files, and tells whether there is a waveform. `mark` chooses what that opens on.
  bool finish(OutputWriter& writer, Cycle now, const std::function<void(Waves&)>& mark);

 private:
  const OutputOptions& options_;
  std::unique_ptr<Waves> waves_;
  RecordingEngine* trace_ = nullptr;
  std::unique_ptr<Timeline> timeline_;
  std::unique_ptr<WaveLabels> labels_;
};

}  // namespace cbar
