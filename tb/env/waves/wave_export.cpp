#include "tb/env/waves/wave_export.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "tb/env/waves/recording.h"
#include "tb/env/waves/save_file.h"
#include "tb/env/waves/wave_reader.h"

namespace cbar {
namespace {

// The clock runs this long before and after any change, so that a long sleep costs nothing.
constexpr Cycle kClockCycles = 128;

// Copies Verilator's VCD a cycle at a time. It has two time units for a cycle; the value after the second counts.
class RtlTrace {
 public:
  RtlTrace(const std::string& path, unsigned first_signal)
      : reader_(read_vcd(path)), first_signal_(first_signal), values_(reader_->signals) {
    read_ahead();
  }

  void declare(WaveWriter& writer) const {
    std::string open;  // The scopes, each with its dot.
    const auto close_scope = [&] {
      writer.close_scope();
      open.resize(open.rfind('.', open.size() - 2) + 1);
    };
    for (const WaveReader::Variable& variable : reader_->variables) {
      const std::string path = "internals." + variable.path;
      while (!path.starts_with(open)) close_scope();
      for (std::size_t dot = 0; (dot = path.find('.', open.size())) != std::string::npos;
           open = path.substr(0, dot + 1)) {
        writer.open_scope(path.substr(open.size(), dot - open.size()));
      }
      writer.declare(first_signal_ + variable.signal, path.substr(open.size()), variable.bits, nullptr);
    }
    while (!open.empty()) close_scope();
  }

  Cycle next_cycle() const { return next_cycle_; }

  // Writes what has changed up to the end of `cycle`.
  void copy_through(Cycle cycle, WaveWriter& writer) {
    std::vector<unsigned> changed;
    for (; next_cycle_ <= cycle; read_ahead()) {
      if (values_[ahead_.signal].empty()) changed.push_back(ahead_.signal);
      values_[ahead_.signal] = ahead_.value;
    }
    for (const unsigned signal : changed) {
      writer.write_bits(first_signal_ + signal, values_[signal]);
      values_[signal].clear();
    }
  }

 private:
  void read_ahead() { next_cycle_ = reader_->next(ahead_) ? reader_->time / 2 : kNever; }

  std::unique_ptr<WaveReader> reader_;
  unsigned first_signal_;
  std::vector<std::string> values_;  // Those that have yet to be written.
  WaveReader::Change ahead_;
  Cycle next_cycle_ = kNever;
};

class Exporter {
 public:
  Exporter(Recording& recording, const Journal& journal, const std::string& path)
      : recording_(recording),
        scale_(recording.options.period),
        writer_(has_extension(path, ".fst") ? make_fst_writer(path, scale_, journal.scratch())
                                            : make_vcd_writer(path, scale_, recording.options.words)),
        clock_(recording.signals.size()),
        next_(recording.cycles.first) {
    std::error_code absent;
    if (std::filesystem::file_size(journal.rtl_trace(), absent) != 0 && !absent) {
      with_location("the RTL's own trace", [&] { rtl_trace_.emplace(journal.rtl_trace(), clock_ + 1); });
    }
  }

  // The last values are held until `end`.
  void write(Cycle end) {
    if (end > std::numeric_limits<std::int64_t>::max() / scale_.named_units()) {
      throw InputError("the time of cycle " + std::to_string(end) + " is too large for a waveform");
    }
    for (const Recording::Scope* scope : recording_.find_scope("")->children) declare(*scope, true);
    recording_.replay([this](Cycle cycle, std::span<const WaveChange> changes) {
      write_quiet_cycles_before(cycle);
      write_cycle(cycle, changes);
      last_change_ = cycle;
    });
    write_quiet_cycles_before(recording_.cycles.last + 1);
    writer_->set_time(end * scale_.units);
  }

  void commit() { writer_->commit(); }

 private:
  void declare(const Recording::Scope& scope, bool is_top) {
    const std::vector<std::string>& engines = recording_.engines;
    const bool is_engine = is_top && std::find(engines.begin(), engines.end(), scope.name) != engines.end();
    writer_->open_scope(scope.name);
    if (is_engine) writer_->declare(clock_, "clk", 1, nullptr);
    for (const unsigned number : scope.signals) {
      const Recording::Signal& signal = recording_.signals[number];
      writer_->declare(number, signal.name(), signal.bits, signal.vocabulary);
    }
    for (const Recording::Scope* child : scope.children) declare(*child, false);
    if (is_top && scope.name == "rtl" && rtl_trace_) {
      rtl_trace_->declare(*writer_);
      has_internals_ = true;
    }
    writer_->close_scope();
  }

  void write_cycle(Cycle cycle, std::span<const WaveChange> changes) {
    writer_->set_time(cycle * scale_.units);
    writer_->write(std::array{WaveChange{clock_, 1}});
    writer_->write(changes);
    if (has_internals_) rtl_trace_->copy_through(cycle, *writer_);
    writer_->set_time(cycle * scale_.units + scale_.units / 2);
    writer_->write(std::array{WaveChange{clock_, 0}});
    next_ = cycle + 1;
  }

  // Those in which only the clock or the RTL's internals change.
  void write_quiet_cycles_before(Cycle cycle) {
    while (next_ < cycle) {
      const bool sleeps = next_ > last_change_ + kClockCycles && next_ + kClockCycles < cycle;
      const Cycle internal = has_internals_ ? rtl_trace_->next_cycle() : kNever;
      write_cycle(sleeps ? std::min(cycle - kClockCycles, internal) : next_, {});
    }
  }

  Recording& recording_;
  TimeScale scale_;
  std::unique_ptr<WaveWriter> writer_;
  unsigned clock_;
  std::optional<RtlTrace> rtl_trace_;
  bool has_internals_ = false;
  Cycle next_;  // The first cycle that has not been written.
  Cycle last_change_ = 0;
};

}  // namespace

std::string save_file_path(const std::string& waveform) {
  return is_stream(waveform) ? "" : std::filesystem::path(waveform).replace_extension(".gtkw").string();
}

// Both files are written before either takes the place of an earlier one.
void export_waves(const Journal& journal, const std::string& waveform, bool was_killed) {
  Recording recording(journal, was_killed);
  Exporter exporter(recording, journal, waveform);
  exporter.write(held_until(recording) + 1);
  std::optional<OutputFile> save_file;
  if (const std::string path = save_file_path(waveform); !path.empty()) {
    save_file.emplace(path).write(save_file_text(recording, waveform));
  }
  exporter.commit();
  if (save_file) save_file->commit();
}

}  // namespace cbar
