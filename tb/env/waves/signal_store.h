// The present values of a waveform's signals. It writes their declarations and changes to a journal.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tb/env/waves/journal.h"
#include "tb/env/waves/waves.h"

namespace cbar {

struct SignalInfo {
  std::string name;
  WaveFormat format = WaveFormat::kDecimal;
  unsigned bits = 1;
  Showing showing = Showing::kHidden;
  std::span<const char* const> words;  // The texts of the values from 1 on. Without them, values come from `intern`.
  std::string vocabulary;              // Names the words, and so their translate filter.
};

struct WaveScope {
  std::string path;

  WaveScope child(const std::string& name) const { return {path + '.' + name}; }
  WaveScope child(const std::string& name, unsigned number) const { return child(name + std::to_string(number)); }
  std::string name() const { return path.substr(path.rfind('.') + 1); }
};

// Signals that were added together, once for each engine.
struct SignalGroup {
  unsigned first = 0;
  unsigned size = 0;

  unsigned on(unsigned engine) const { return first + engine * size; }
};

class SignalStore {
 public:
  SignalStore(const WaveOptions& options, const Journal& journal);

  void write(const JournalRecord& record) {
    if (index_) record.write(*index_);
  }

  // Every engine of a run has a scope of its own, with the same names in it.
  unsigned add_engine(const std::string& scope);
  unsigned engines() const { return engines_.size(); }

  template <class Declare>
  SignalGroup add_to_engines(Declare declare_in_scope) {
    const unsigned first = values_.size();
    for (const WaveScope& scope : engines_) declare_in_scope(scope);
    return {first, static_cast<unsigned>((values_.size() - first) / engines_.size())};
  }

  // Signals are numbered in the order in which they are added, and have been zero so far.
  unsigned add(const WaveScope& scope, const SignalInfo& info);
  unsigned bits(unsigned signal) const { return types_[signal].bits; }
  std::uint64_t value(unsigned signal) const { return values_[signal]; }
  void prefetch(unsigned signal) const { __builtin_prefetch(values_.data() + signal); }

  // The value of a text, for this signal and all others of its name. Zero stands for none.
  std::uint64_t intern(unsigned signal, std::string_view text);

  [[gnu::always_inline]] void set(unsigned signal, std::uint64_t value) {
    if (values_[signal] != value) change(signal, value);
  }

  void set_later(unsigned signal, std::uint64_t value, Cycle cycle);
  void advance(Cycle cycle);
  bool past_window() const { return now_ > options_.to; }

  // The present cycle is complete, so a recovered waveform may have it.
  void publish() {
    if (changes_) changes_->publish(std::min(now_, options_.to));
  }

  void finish();  // Closes the journal's files.
  bool has_failed() const {
    return starting_ || (index_ && index_->has_failed()) || (changes_ && changes_->has_failed());
  }

 private:
  struct Type {
    unsigned bits = 0;
    unsigned vocabulary = 0;
  };

  unsigned find_vocabulary(const SignalInfo& info);
  void change(unsigned signal, std::uint64_t value);
  void move_to(Cycle cycle);
  void start_spool(Cycle cycle);

  WaveOptions options_;
  const Journal& journal_;
  std::optional<SpoolWriter> index_;
  std::vector<WaveScope> engines_;
  std::vector<Type> types_;
  std::vector<std::uint64_t> values_;
  std::map<std::pair<std::string, bool>, unsigned> vocabularies_;  // By name, and whether the words are fixed.
  std::vector<std::map<std::string, std::uint64_t, std::less<>>> interned_;
  std::multimap<Cycle, std::pair<unsigned, std::uint64_t>> later_;

  Cycle now_ = 0;
  bool recording_ = false;

  // To keep only the last cycles, a new spool is begun when this one has enough, and the one before it goes.
  std::optional<SpoolWriter> changes_;
  std::uint64_t spools_ = 0;
  Cycle spool_start_ = 0;
  bool starting_ = false;
};

}  // namespace cbar
