// What a run has recorded so far: a folder beside the waveform. A wave file must declare its signals first, but a run
// shows only as it goes which it uses. So the file is made from the journal, when the run ends or after it was killed.
//
//   index       a spool of JournalRecords
//   changes.N   a spool of cycles and changes, which begins with every value that is not zero
//   rtl.vcd     what the Verilated RTL traces
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/env/waves/spool.h"

namespace cbar {

// Whether the save file puts a signal on the screen.
enum class Showing : std::uint8_t { kHidden, kIfUsed, kAlways };

// Of several markers, the view opens on the last of the highest.
enum class MarkerRole : std::uint8_t { kNamed, kFault, kFailure };

inline constexpr unsigned kCycleKey = 0;  // In a spool of changes, in place of a signal's number plus one.

struct JournalRecord {
  // Each with its numbers; then its texts. Signals and vocabularies are numbered in the order of their records.
  enum Kind : std::uint8_t {
    kOptions,     // from, last, words, period
    kEngine,      // ; scope
    kVocabulary,  // ; name, and its words if they are fixed
    kWord,        // vocabulary; word
    kSignal,      // WaveFormat, bits or vocabulary, Showing; path
    kMarker,      // cycle, MarkerRole; name, cause, the scope of its SM
    kView,        // first, last
    kPin,         // ; group, label, path
    kPinnedText,  // ; group, label, text
    kOutOfStep,   // An engine failed in the middle of a cycle that the one before it had finished.
  };

  Kind kind{};
  std::vector<std::uint64_t> numbers;
  std::vector<std::string> texts;

  void write(SpoolWriter& spool) const;
  static std::optional<JournalRecord> read(SpoolReader& spool);
};

// Holds the folder's lock, which tells a run that goes on from one that was killed.
class Journal {
 public:
  static Journal create(const std::string& waveform);
  static std::optional<Journal> open(const std::string& folder);  // Nothing while its run goes on.

  // The journals of a waveform, with the newest last; and the waveform of a journal, or nothing if it is none.
  static std::vector<std::string> list(const std::string& waveform);
  static std::optional<std::string> waveform_of(std::string folder);

  std::string index() const { return folder_ + "/index"; }
  std::string changes(std::uint64_t number) const { return folder_ + "/changes." + std::to_string(number); }
  std::vector<std::string> all_changes() const;
  std::string rtl_trace() const { return folder_ + "/rtl.vcd"; }
  std::string scratch() const { return folder_ + "/scratch"; }

  // Leaves any file that is not its own. A second call does nothing.
  void remove();

 private:
  explicit Journal(std::string folder);

  std::string folder_;
  OpenFile lock_;
  bool is_busy_ = false;
};

}  // namespace cbar
