#include "tb/env/waves/waves.h"

#include <utility>

#include "sc_models/ports/forwarding_engine.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/device_signals.h"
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
    if (side_ != 0 || store_.past_window()) return;
    signals_.record_inputs(inputs);
    store_.publish();
  }

  SignalStore& store_;
  DeviceSignals& signals_;
  unsigned side_;
};

// Those of killed runs, whose waveform has now been replaced.
void remove_journals(const std::string& waveform) {
  for (const std::string& folder : Journal::list(waveform)) {
    if (std::optional<Journal> journal = Journal::open(folder)) journal->remove();
  }
}

std::vector<std::string> texts(std::initializer_list<std::string_view> views) { return {views.begin(), views.end()}; }

const WaveOptions& checked(const WaveOptions& options) {
  if (options.from > options.to) {
    throw InputError("the waveform's first cycle, " + std::to_string(options.from) + ", is after its last, " +
                     std::to_string(options.to));
  }
  if (options.period == 0 || options.period > WaveOptions::kLongestPeriod) {
    throw InputError("the clock period has to be from 1ps to 1ms");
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
  // However a run ends, unless it is killed, it leaves no journal behind.
  struct OwnJournal : Journal {
    explicit OwnJournal(const std::string& waveform) : Journal(create(waveform)) {}
    ~OwnJournal() { remove(); }
  };

  explicit Run(const WaveOptions& options)
      : path(options.path),
        save_file(save_file_path(path)),
        journal(path),
        rtl_trace_file(options.rtl_internals ? journal.rtl_trace() : ""),
        store(options, journal),
        signals(store, options.sms) {}

  std::string path;
  std::string save_file;
  OwnJournal journal;
  std::string rtl_trace_file;
  SignalStore store;
  DeviceSignals signals;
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

void Waves::label_warp(SmId sm, SlotId slot, unsigned warp_in_block, unsigned ptx_line, unsigned cuda_line) {
  run_->signals.label_warp(sm, slot, warp_in_block, ptx_line, cuda_line);
}

WaveSignal Waves::add_signal(const std::string& scope, const std::string& name, WaveFormat format, unsigned bits) {
  if (format != WaveFormat::kText && (bits == 0 || bits > 64)) throw InputError(name + " must have 1 to 64 bits");
  return WaveSignal{run_->store.add({scope}, {name, format, bits, Showing::kAlways})};
}

void Waves::set(WaveSignal signal, Cycle cycle, std::uint64_t value) {
  run_->store.set_later(index(signal), value & low_bits(run_->store.bits(index(signal))), cycle);
}

void Waves::set_text(WaveSignal signal, Cycle cycle, std::string_view text) {
  run_->store.set_later(index(signal), run_->store.intern(index(signal), text), cycle);
}

void Waves::mark(Cycle cycle, std::string_view what, std::string_view cause) {
  run_->store.write({JournalRecord::kMarker, {cycle, index(MarkerRole::kFailure)}, texts({what, cause, ""})});
}

void Waves::add_marker(Cycle cycle, std::string_view name) {
  run_->store.write({JournalRecord::kMarker, {cycle, index(MarkerRole::kNamed)}, texts({name, "", ""})});
}

void Waves::open_on(Cycle first, Cycle last) { run_->store.write({JournalRecord::kView, {first, last}}); }

void Waves::pin(std::string_view group, std::string_view label, std::string_view path) {
  run_->store.write({JournalRecord::kPin, {}, texts({group, label, path})});
}

void Waves::pin_text(std::string_view group, std::string_view label, std::string_view text) {
  run_->store.write({JournalRecord::kPinnedText, {}, texts({group, label, text})});
}

// A run that failed before it began leaves an earlier waveform as it is, and so does one whose journal has a gap.
void Waves::close() {
  Run& run = *run_;
  if (std::exchange(run.closed, true)) return;
  const std::unique_ptr<Journal, void (*)(Journal*)> remover(&run.journal, [](Journal* own) { own->remove(); });
  if (!run.signals.has_begun()) return;
  if (run.store.has_failed()) throw InputError("cannot write '" + printable(run.path) + "': its journal is incomplete");
  if (!run.signals.sides_in_step()) run.store.write({JournalRecord::kOutOfStep});
  run.store.finish();
  export_waves(run.journal, run.path, false);
  remove_journals(run.path);
}

std::string find_wave_journal(const std::string& path) {
  if (Journal::waveform_of(path)) return path;
  const std::vector<std::string> folders = Journal::list(path);
  return folders.empty() ? "" : folders.back();
}

std::string recover_waves(const std::string& folder) {
  return with_location(printable(folder), [&] {
    const std::optional<std::string> waveform = Journal::waveform_of(folder);
    if (!waveform) throw InputError("it is no journal of a waveform");
    std::optional<Journal> journal = Journal::open(folder);
    if (!journal) throw InputError("its run is still going; Ctrl-C or SIGTERM ends that with its waves");
    export_waves(*journal, *waveform, true);
    journal->remove();
    return *waveform;
  });
}

}  // namespace cbar
