// The signals of a waveform and their history. A wave file must declare its signals first, but a run shows only as it
// goes which slots, barriers and warps it uses. So changes are spooled, and the file is written from them at the end.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tb/env/waves/spool.h"
#include "tb/env/waves/waves.h"

namespace cbar {

// Whether the save file puts a signal on the screen.
enum class Showing : std::uint8_t { kHidden, kIfUsed, kAlways };

struct SignalInfo {
  std::string name;
  WaveFormat format = WaveFormat::kDecimal;
  unsigned bits = 1;
  Showing showing = Showing::kHidden;
  std::span<const char* const> words;  // The texts of the values from 1 on. Without them, values come from `intern`.
  bool used = false;                   // It was not always zero in the cycles that were replayed.
};

struct WaveScope {
  std::string name;
  int number = -1;  // Orders siblings such as sm2 and sm10.
  std::vector<std::unique_ptr<WaveScope>> children;
  std::vector<unsigned> signals;

  // Finds or adds a child. A number is appended to its name.
  WaveScope& child(std::string child_name, int child_number = -1);
};

class SignalStore {
 public:
  // Receives the history: every signal in the first cycle, and from then on the changes.
  struct Listener {
    virtual ~Listener() = default;
    virtual void cycle(Cycle cycle) = 0;
    virtual void change(unsigned signal, std::uint64_t value) = 0;
  };

  explicit SignalStore(const WaveOptions& options);

  WaveScope& root() { return root_; }
  const WaveScope& root() const { return root_; }
  unsigned size() const { return infos_.size(); }
  const SignalInfo& info(unsigned signal) const { return infos_[signal]; }
  std::uint64_t value(unsigned signal) const { return values_[signal]; }

  // Signals are numbered in the order in which they are added, and have been zero so far.
  unsigned add(WaveScope& scope, SignalInfo info);

  // The value of a text. Zero stands for none.
  std::uint64_t intern(std::string_view text);
  std::string_view text(unsigned signal, std::uint64_t value) const;

  void advance(Cycle cycle);
  bool past_window() const { return now_ > options_.to; }

  [[gnu::always_inline]] void set(unsigned signal, std::uint64_t value) {
    if (values_[signal] != value) change(signal, value);
  }

  void set_later(unsigned signal, std::uint64_t value, Cycle cycle);

  // Ends the recording. Only then are these known.
  void finish();
  Cycle first_cycle() const;
  Cycle last_cycle() const { return std::min(now_, options_.to); }
  void replay(Listener& listener);

 private:
  static constexpr unsigned kCycleMark = 0;  // In a spool, in place of a signal's number plus one.

  void change(unsigned signal, std::uint64_t value);
  void move_to(Cycle cycle);
  void start_spool(Cycle cycle);

  WaveOptions options_;
  WaveScope root_;
  std::vector<SignalInfo> infos_;
  std::vector<std::uint64_t> values_;
  std::map<std::string, std::uint64_t, std::less<>> text_values_;
  std::vector<std::string_view> texts_;
  std::multimap<Cycle, std::pair<unsigned, std::uint64_t>> later_;

  Cycle now_ = 0;
  bool recording_ = false;

  // Each spool begins with all values. To keep only the last cycles, the older is dropped when the newer has enough.
  std::unique_ptr<Spool> older_;
  std::unique_ptr<Spool> newer_;
  Cycle newer_start_ = 0;
};

}  // namespace cbar
