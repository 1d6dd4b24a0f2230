// Reads a VCD or an FST file as a stream of changes. Everything throws InputError, whose text does not name the file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tb/env/files/input_error.h"

namespace cbar {

class WaveReader {
 public:
  // How a value is to be read.
  enum class Coding : std::uint8_t { kNumber, kString, kAscii, kWords };

  struct Variable {
    std::string path;
    unsigned bits = 0;
    unsigned signal = 0;  // Variables that are names of one signal have one number.
    Coding coding{};
    std::shared_ptr<const std::vector<std::string>> words;
  };

  struct Change {
    unsigned signal = 0;
    std::string_view value;  // Binary digits, or a string. Valid until the next change is read.
  };

  virtual ~WaveReader() = default;

  // False at the end of the file.
  virtual bool next(Change& change) = 0;

  std::string version;
  std::vector<Variable> variables;
  unsigned signals = 0;
  std::uint64_t time = 0;     // Of the change that was read last, and then of the end.
  bool is_cut_short = false;  // Known at the end: the last thing in the file is no time.

 protected:
  static constexpr std::size_t kDeepestScope = 256;

  // A packed file may stand for far more than it holds, so what a reader keeps of the declarations is counted.
  static constexpr std::uint64_t kMostBytes = 256 << 20;

  std::string counted(std::string text) {
    constexpr std::size_t kOverhead = 64;
    if ((kept_ += text.size() + kOverhead) > kMostBytes) throw InputError("its names take more than 256 MiB");
    return text;
  }

 private:
  std::uint64_t kept_ = 0;
};

std::unique_ptr<WaveReader> read_vcd(const std::string& path);  // Also one that gzip has packed.
std::unique_ptr<WaveReader> read_fst(const std::string& path);

}  // namespace cbar
