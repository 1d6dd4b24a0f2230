#include "tb/env/waves/waves.h"

#include <utility>

#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/names.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/device_signals.h"
#include "tb/env/waves/save_file.h"
#include "tb/env/waves/wave_export.h"

namespace cbar {
namespace {

// Records one engine. The first to tick in a cycle records the inputs for all, so that time never runs backwards.
class RecordedEngine final : public ForwardingEngine {
 public:
  RecordedEngine(std::unique_ptr<Engine> engine, const std::string& scope, SignalStore& store, DeviceSignals& signals)
      : ForwardingEngine(std::move(engine)),
        store_(store),
        signals_(signals),
        side_(signals.add_side(scope, sizes())) {}

  void reset() override {
    inner().reset();
    if (!store_.past_window()) signals_.record_reset(side_, inner());
  }

  void tick(const CycleInputs& inputs) override {
    record_inputs(inputs);
    inner().tick(inputs);
    store_.advance(now());
    if (!store_.past_window()) signals_.record_outputs(side_, inner());
  }

  void skip_to(Cycle cycle) override {
    if (cycle > now()) record_inputs({});
    inner().skip_to(cycle);
    store_.advance(now());
  }

 private:
  void record_inputs(const CycleInputs& inputs) {
    if (side_ == 0 && !store_.past_window()) signals_.record_inputs(inputs);
  }

  SignalStore& store_;
  DeviceSignals& signals_;
  unsigned side_;
};

std::size_t name_start(const std::string& path) { return path.rfind('/') + 1; }

std::string save_file_path(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return (dot != std::string::npos && dot > name_start(path) ? path.substr(0, dot) : path) + ".gtkw";
}

const WaveOptions& checked(const WaveOptions& options) {
  if (options.from > options.to) {
    throw InputError("the waveform's first cycle, " + std::to_string(options.from) + ", is after its last, " +
                     std::to_string(options.to));
  }
  if (has_extension(options.path, ".gtkw")) {
    throw InputError(printable(options.path) + " is the name of the waveform's save file; end it in .vcd or .fst");
  }
  check_writable(options.path);
  if (!is_stream(options.path)) check_writable(save_file_path(options.path));
  return options;
}

}  // namespace

struct Waves::Run {
  explicit Run(const WaveOptions& options) : path(options.path), store(options), signals(store, options.sms) {
    if (!is_stream(path)) save_file = save_file_path(path);
    if (options.rtl_internals) rtl_trace_file = rtl_trace.emplace(path).path();
  }

  std::optional<WaveMarker> final_marker() const {
    const auto& fault = signals.first_fault();
    if (marker && fault) return WaveMarker{marker->cycle, marker->what, fault->sm};
    if (fault) return WaveMarker{fault->cycle, std::string(name(fault->kind)), fault->sm};
    return marker;
  }

  std::string path;
  std::string save_file;
  std::optional<ScratchFile> rtl_trace;
  std::string rtl_trace_file;
  SignalStore store;
  DeviceSignals signals;
  std::optional<WaveMarker> marker;
  std::vector<WaveMarker> markers;
  bool closed = false;
};

Waves::Waves(const WaveOptions& options) : run_(std::make_unique<Run>(checked(options))) {}

Waves::~Waves() {
  try {
    close();
  } catch (const std::exception&) {
    // Whatever kept the caller from closing is the error to report.
  }
}

std::unique_ptr<Engine> Waves::record(std::unique_ptr<Engine> engine, const std::string& scope) {
  return std::make_unique<RecordedEngine>(std::move(engine), scope, run_->store, run_->signals);
}

const std::string& Waves::rtl_trace_file() const { return run_->rtl_trace_file; }
const std::string& Waves::save_file() const { return run_->save_file; }

void Waves::label_block(SmId sm, SlotId slot, std::string_view kernel, std::uint64_t cluster) {
  run_->signals.label_block(sm, slot, kernel, cluster);
}

void Waves::label_line(SmId sm, SlotId slot, unsigned ptx_line) { run_->signals.label_line(sm, slot, ptx_line); }

WaveSignal Waves::add_signal(const std::string& scope, const std::string& name, WaveFormat format, unsigned bits) {
  if (format != WaveFormat::kText && (bits == 0 || bits > 64)) throw InputError(name + " must have 1 to 64 bits");
  return WaveSignal{run_->store.add(run_->store.root().child(scope), {name, format, bits, Showing::kAlways})};
}

void Waves::set(WaveSignal signal, Cycle cycle, std::uint64_t value) {
  run_->store.set_later(index(signal), value & low_bits(run_->store.info(index(signal)).bits), cycle);
}

void Waves::set_text(WaveSignal signal, Cycle cycle, std::string_view text) {
  run_->store.set_later(index(signal), run_->store.intern(text), cycle);
}

void Waves::mark(Cycle cycle, std::string_view what) { run_->marker = {cycle, std::string(what)}; }

void Waves::add_marker(Cycle cycle, std::string_view name) { run_->markers.push_back({cycle, std::string(name)}); }

// A run that failed before it began leaves an earlier waveform as it is.
void Waves::close() {
  Run& run = *run_;
  if (std::exchange(run.closed, true) || !run.signals.has_begun()) return;
  run.store.finish();
  std::optional<WaveMarker> marker = run.final_marker();
  if (marker && (marker->cycle < run.store.first_cycle() || marker->cycle > run.store.last_cycle())) marker.reset();
  const Cycle end = std::max(run.store.last_cycle() + 1, marker ? marker->cycle + kCyclesAfterMarker : 0);
  export_waves(run.store, run.path, run.rtl_trace_file, end);
  if (run.save_file.empty()) return;
  OutputFile file(run.save_file);
  file.write(save_file_text(run.store, run.signals, run.path.substr(name_start(run.path)), marker, run.markers));
  file.commit();
}

}  // namespace cbar
