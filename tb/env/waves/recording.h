// A journal, read back: the signals in their scopes, the markers and pinned rows, and the history.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tb/env/waves/journal.h"
#include "tb/env/waves/wave_writer.h"
#include "tb/env/waves/waves.h"

namespace cbar {

// Throws InputError for a journal that is damaged.
class Recording {
 public:
  static constexpr const char* kMarkerPath = "notes.marker";
  static constexpr const char* kCausePath = "notes.cause";

  struct Signal {
    std::string path;
    WaveFormat format{};
    unsigned bits = 0;
    const Vocabulary* vocabulary = nullptr;  // Of a text.
    Showing showing{};

    std::string name() const { return path.substr(path.rfind('.') + 1); }
  };

  struct Scope {
    std::string name;
    std::vector<const Scope*> children;  // Those with a number at the end come last, and sm2 before sm10.
    std::vector<unsigned> signals;
  };

  struct Marker {
    Cycle cycle = 0;
    MarkerRole role{};
    std::string name;
  };

  struct Pin {
    std::string group;
    std::string label;
    std::string path;
  };

  struct Span {
    Cycle first = 0;
    Cycle last = 0;
  };

  Recording(const Journal& journal, bool was_killed);

  const Scope* find_scope(const std::string& path) const;
  std::optional<unsigned> find_signal(const std::string& path) const;

  // Gives every signal in the first cycle, and from then on the changes of each cycle that has any.
  void replay(const std::function<void(Cycle, std::span<const WaveChange>)>& take);

  // After the replay.
  std::uint64_t last_value(unsigned signal) const { return states_[signal].value; }
  bool was_used(unsigned signal) const { return states_[signal].ever != 0; }

  WaveOptions options;
  Span cycles;
  std::vector<Signal> signals;
  std::vector<std::string> engines;
  bool in_step = true;          // All engines have finished the last cycle.
  std::vector<Marker> markers;  // Those within the cycles. The first is the one to open on.
  std::string faulty_sm;        // Such as "sm3".
  std::vector<Pin> pins;
  std::optional<Span> view;

 private:
  struct State {
    std::uint64_t value = 0;
    std::uint64_t ever = 0;
  };

  void read(JournalRecord& record);
  Scope& add_scope(const std::string& path);
  void add_signal(Signal signal);
  void add_note(const std::string& path, const std::map<Cycle, std::string>& texts);
  void add_markers();

  std::vector<std::string> spools_;
  std::deque<Vocabulary> vocabularies_;
  std::unordered_map<std::string, Scope> scopes_;
  std::string cause_;
  std::vector<std::string> texts_;  // Of the pins that have no path yet.
  std::multimap<Cycle, WaveChange> notes_;
  unsigned recorded_ = 0;  // The signals that are no notes.
  std::vector<State> states_;
};

// "slot" and 3 for "slot3"; nothing and 0 for a name that ends in no number.
std::pair<std::string_view, unsigned> split_number(std::string_view name);

}  // namespace cbar
