// Writes a VCD or an FST file: first the declarations, then the changes in order of time. One time unit is one cycle.
#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sc_models/ports/ids.h"

namespace cbar {

class WaveWriter {
 public:
  static constexpr unsigned kText = 0;  // In place of a width.

  virtual ~WaveWriter() = default;

  virtual void open_scope(const std::string& name) = 0;
  virtual void close_scope() = 0;

  // Returns the signal's handle. With `same_as`, it is another name for that one.
  virtual unsigned declare(const std::string& name, unsigned bits, std::optional<unsigned> same_as) = 0;

  virtual void set_cycle(Cycle cycle) = 0;
  virtual void write_number(unsigned handle, std::uint64_t value) = 0;
  virtual void write_bits(unsigned handle, std::string_view digits) = 0;  // Leading zeros may be left out.
  virtual void write_text(unsigned handle, std::string_view text) = 0;

  // Until this returns, any earlier file of the same name is untouched.
  virtual void commit() = 0;
};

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
std::string with_range(const std::string& name, unsigned bits);

// FST if the path ends in .fst.
std::unique_ptr<WaveWriter> make_wave_writer(const std::string& path);
std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path);

}  // namespace cbar
