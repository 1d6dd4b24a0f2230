// The waveform of one run: a VCD or FST file, and a GTKWave save file beside it. docs/waves.md lists the signals.
//
//   Waves waves({.path = "run.vcd"});
//   const auto engine = make_engine({.waves = &waves});
//   ... run, and catch what is thrown ...
//   waves.close();
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sc_models/ports/engine.h"

namespace cbar {

struct WaveOptions {
  static constexpr std::uint64_t kLongestPeriod = 1'000'000'000;

  std::string path;  // FST if it ends in .fst, otherwise VCD.
  Cycle from = 0;    // The first and last cycle to keep.
  Cycle to = kNever;
  Cycle last = 0;               // If not zero, only this many cycles at the end are kept.
  std::vector<SmId> sms;        // Empty for all.
  bool rtl_internals = false;   // Adds every signal inside the RTL.
  bool words = false;           // A VCD has GTKWave's string variables, which IEEE 1364 lacks. An FST always has.
  std::uint64_t period = 1000;  // Of the clock, in picoseconds.
};

enum class WaveSignal : std::uint32_t {};

// How a viewer shows a signal.
enum class WaveFormat : std::uint8_t { kDecimal, kHex, kText };

// Anything that is wrong with the options or the files is an InputError. Must outlive the engines that it records.
class Waves {
 public:
  explicit Waves(const WaveOptions& options);  // Refuses a path that cannot be written.
  ~Waves();                                    // Closes if the caller has not, and ignores errors.

  // Records an engine in the scope `scope`. Engines of one run must be added before it starts and get the same inputs.
  std::unique_ptr<Engine> record(std::unique_ptr<Engine> engine, const std::string& scope);

  // Where the RTL is to write its internal signals for `close` to merge; empty if they are not wanted.
  const std::string& rtl_trace_file() const;

  // What the hardware does not know about a slot, from the engine's current cycle until the slot is freed.
  void label_block(SmId sm, SlotId slot, std::string_view kernel, std::uint64_t cluster);
  void label_warp(SmId sm, SlotId slot, unsigned warp_in_block, unsigned ptx_line, unsigned cuda_line);

  // The caller's own signals, in a scope at the top. Their cycles may run ahead of the engine's, but not behind.
  WaveSignal add_signal(const std::string& scope, const std::string& name, WaveFormat format, unsigned bits = 1);
  void set(WaveSignal signal, Cycle cycle, std::uint64_t value);
  void set_text(WaveSignal signal, Cycle cycle, std::string_view text);

  // Opens the view on a failure, such as "deadlock" or "mismatch", with `cause` written across its top. Without this
  // it opens on the first hardware fault.
  void mark(Cycle cycle, std::string_view what, std::string_view cause = {});

  // Names a further cycle, past or future, such as that of a "first write". GTKWave has letters for 26 markers.
  void add_marker(Cycle cycle, std::string_view name);

  // Opens the view on these cycles instead.
  void open_on(Cycle first, Cycle last);

  // Adds rows to a group at the top of the view: a signal or a scope, by its path within an engine's scope, such as
  // "sm0.slot1.warp2"; or a line of text. A path that was not recorded adds nothing.
  void pin(std::string_view group, std::string_view label, std::string_view path);
  void pin_text(std::string_view group, std::string_view label, std::string_view text);

  // Finishes both files. Call it after a failure or an interrupt too.
  void close();

  // The path of the .gtkw. Empty if the waves go to a device or a pipe.
  const std::string& save_file() const;

 private:
  struct Run;
  std::unique_ptr<Run> run_;
};

// A run that is killed leaves a journal: a folder named after its waveform, such as run.vcd.partial. This gives the
// newest for a waveform, or `path` if that is one. Empty if there is none.
std::string find_wave_journal(const std::string& path);

// Writes the waveform and its save file beside a journal, removes the journal, and gives the waveform's path.
std::string recover_waves(const std::string& folder);

}  // namespace cbar
