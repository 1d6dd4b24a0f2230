// What a firmware's DWARF tells: the source lines of an address, and the calls that have led to it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/apps/cosim/hart.h"
#include "tb/apps/cosim/plain_memory.h"

struct Dwarf;
struct Elf;

namespace cbar {

struct SourceFrame {
  std::string function;
  std::string file;
  int line = 0;
};

// A file without DWARF, or with damaged DWARF, tells less and is no error.
class DebugInfo {
 public:
  explicit DebugInfo(std::string elf_file);

  // Innermost first, with each call that was inlined there.
  std::vector<SourceFrame> source(std::uint32_t address) const;

  // An address in each call, innermost first.
  std::vector<std::uint32_t> callers(std::uint32_t pc, Hart::Registers registers, const PlainMemory& memory) const;

 private:
  std::string file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace cbar
