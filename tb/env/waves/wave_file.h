// A waveform that cbar has written, read forwards a cycle at a time, so that its length costs no memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sc_models/ports/ids.h"
#include "tb/env/waves/wave_reader.h"

namespace cbar {

// Throws InputError, with the path and the cause, for any other file.
class WaveFile {
 public:
  using Variable = WaveReader::Variable;

  explicit WaveFile(const std::string& path);  // It is then in its first cycle.

  const std::string& path() const { return path_; }
  const std::vector<Variable>& variables() const { return reader_->variables; }
  const Variable* find(const std::string& path) const;
  const std::vector<std::string>& engines() const { return engines_; }  // Their scopes.

  Cycle first_cycle() const { return first_; }
  Cycle cycle() const { return now_; }
  Cycle next_cycle() const { return next_; }  // In which anything but the clock changes; kNever if none is left.
  Cycle last_cycle() const;                   // Only when none is left.

  // Goes to next_cycle(), and gives the signals that change in it.
  const std::vector<unsigned>& step();

  // A word, a number in decimal, or one of more than 64 bits in binary. "-" stands for none.
  std::string text(const Variable& variable) const;
  std::uint64_t number(const Variable& variable) const;
  Cycle changed_in(const Variable& variable) const { return changed_in_[variable.signal]; }

 private:
  void open();
  void read_ahead();

  std::string path_;
  std::unique_ptr<WaveReader> reader_;
  std::uint64_t units_ = 1;  // In a cycle.
  std::map<std::string, const Variable*> by_path_;
  std::vector<std::string> engines_;
  std::vector<bool> is_clock_;
  std::vector<std::string> values_;
  std::vector<Cycle> changed_in_;
  std::vector<unsigned> changed_;
  WaveReader::Change ahead_;
  Cycle first_ = 0;
  Cycle now_ = 0;
  Cycle next_ = 0;
};

}  // namespace cbar
