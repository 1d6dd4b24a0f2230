// Writes a VCD or an FST file: first the declarations, then the changes in order of time.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

// The texts of a signal's values from 1 on. Zero stands for none.
struct Vocabulary {
  std::string name;
  bool is_fixed = false;  // It is the same in every run.
  std::vector<std::string> words;

  // In a standard VCD: the number of a fixed word, or else the letters of the text.
  unsigned bits() const {
    std::size_t letters = 1;
    for (const std::string& word : words) letters = std::max(letters, word.size());
    return is_fixed ? 8 : 8 * letters;
  }
};

struct WaveChange {
  std::uint32_t signal = 0;
  std::uint64_t value = 0;
};

// The coarsest unit of time in which the clock can also fall.
struct TimeScale {
  explicit TimeScale(std::uint64_t picoseconds) : units(10 * picoseconds) {
    for (; units % 20 == 0; units /= 10) ++exponent;
  }

  // Tells a reader that the file is ours, and where its cycles are.
  std::string version() const { return "cbar, " + std::to_string(units) + " time units a cycle"; }

  // GTKWave counts a time scale of 100 ps in ps.
  std::uint64_t named_units() const { return units * std::array{1, 10, 100}[(exponent + 15) % 3]; }

  std::uint64_t units;  // In a cycle.
  int exponent = -13;   // A unit is ten to this power seconds.
};

class WaveWriter {
 public:
  virtual ~WaveWriter() = default;

  virtual void open_scope(const std::string& name) = 0;
  virtual void close_scope() = 0;

  // The caller numbers the signals, densely and in any order. A number that it repeats gets another name.
  virtual void declare(unsigned signal, const std::string& name, unsigned bits, const Vocabulary* vocabulary) = 0;

  virtual void set_time(std::uint64_t time) = 0;
  virtual void write(std::span<const WaveChange> changes) = 0;
  virtual void write_bits(unsigned signal, std::string_view digits) = 0;  // Leading zeros may be left out.

  // Until this returns, any earlier file of the same name is untouched.
  virtual void commit() = 0;
};

std::unique_ptr<WaveWriter> make_vcd_writer(const std::string& path, TimeScale scale, bool with_strings);
std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path, TimeScale scale, const std::string& scratch);

// Writes the low `bits` binary digits of a number, and may spoil the seven bytes after them.
inline void spell_in_binary(std::uint64_t value, unsigned bits, char* out) {
  static constexpr auto kOfByte = [] {
    std::array<std::array<char, 8>, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) {
      for (unsigned place = 0; place < 8; ++place) table[byte][7 - place] = (byte & bit(place)) != 0 ? '1' : '0';
    }
    return table;
  }();
  value <<= 64 - bits;
  for (unsigned done = 0; done < bits; done += 8, value <<= 8) std::memcpy(out + done, kOfByte[value >> 56].data(), 8);
}

// A signal's name as both formats declare it.
inline std::string with_range(const std::string& name, unsigned bits) {
  return bits > 1 ? name + " [" + std::to_string(bits - 1) + ":0]" : name;
}

// The bytes that a format has for each value of a vocabulary, ready to be copied.
class Spellings {
 public:
  static constexpr std::size_t kSlack = 16;  // What `copy` may spoil.

  // `spell` takes a word and its number. A value that has no word is written as `undefined`.
  template <class Spell>
  Spellings(const Vocabulary& vocabulary, const std::string& none, const std::string& undefined, Spell spell) {
    add(none);
    for (std::size_t number = 0; number < vocabulary.words.size(); ++number)
      add(spell(vocabulary.words[number], number));
    add(undefined);
    bytes_.append(kSlack, '\0');
  }

  std::size_t longest() const { return longest_; }

  char* copy(std::uint64_t value, char* out) const {
    const auto [start, size] = places_[std::min<std::uint64_t>(value, places_.size() - 1)];
    std::memcpy(out, &bytes_[start], kSlack);
    if (size > kSlack) std::memcpy(out, &bytes_[start], size);
    return out + size;
  }

 private:
  void add(const std::string& spelling) {
    places_.emplace_back(bytes_.size(), spelling.size());
    bytes_ += spelling;
    longest_ = std::max(longest_, spelling.size());
  }

  std::string bytes_;
  std::vector<std::pair<std::size_t, std::size_t>> places_;
  std::size_t longest_ = 0;
};

}  // namespace cbar
