// The values of one block of registers, and the access rules of its map.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sc_models/registers/register_info.h"

namespace cbar {

class RegisterFile {
 public:
  explicit RegisterFile(RegisterTable table);

  void reset();

  // Software's side. Nothing and false are bus errors. A write to a write-only register is left to the caller.
  std::optional<std::uint32_t> read(std::uint64_t offset) const;
  bool write(std::uint64_t offset, std::uint32_t value);

  // The hardware's side.
  std::uint64_t get(RegisterField field) const;
  void set(RegisterField field, std::uint64_t value);
  void add(RegisterField field, std::uint64_t amount) { set(field, get(field) + amount); }

  // Zeroes the words from `first` up to the end of `last`.
  void clear(RegisterField first, RegisterField last);

 private:
  RegisterTable table_;
  std::vector<std::uint32_t> words_;
};

}  // namespace cbar
