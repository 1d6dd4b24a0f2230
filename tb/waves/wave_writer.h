// Writes a VCD or an FST file: first the declarations, then the changes in order of time. One time unit is one cycle.
#pragma once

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
  virtual void write_bits(unsigned handle, std::string_view digits) = 0;  // Leading zeros may be left out.
  virtual void write_text(unsigned handle, std::string_view text) = 0;

  // Until this returns, any earlier file of the same name is untouched.
  virtual void commit() = 0;
};

// A signal's name as both formats declare it.
std::string with_range(const std::string& name, unsigned bits);

using WaveWriterFactory = std::unique_ptr<WaveWriter> (*)(const std::string& path);

// FST if the path ends in .fst. Throws InputError if this build cannot write that.
WaveWriterFactory wave_writer_factory(const std::string& path);
WaveWriterFactory fst_writer_factory();

}  // namespace cbar
