// RISC-V semihosting: the console, the host's files, the time and the end of the run, for a C library.
#pragma once

#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <string>

#include "tb/apps/cosim/cosim_end.h"
#include "tb/apps/cosim/plain_memory.h"

namespace cbar {

class Semihosting {
 public:
  Semihosting(const PlainMemory& memory, CosimEnd& end) : memory_(memory), end_(end) {}

  // Whether the ebreak at `pc` stands between the two shifts that mark a call.
  bool is_call(std::uint32_t pc) const;

  // From a0 and a1 to the new a0. A pointer that is not to memory ends the run.
  std::uint32_t call(std::uint32_t operation, std::uint32_t parameter, Cycle now);

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  std::int64_t serve(std::uint32_t operation, std::uint32_t parameter, Cycle now);
  std::int64_t serve_file(std::uint32_t operation, std::uint32_t parameter);
  std::int64_t open(const std::string& name, std::uint32_t mode);
  std::int64_t exit(std::uint32_t reason, std::int32_t status);
  std::span<std::uint8_t> bytes(std::uint32_t address, std::uint32_t count) const;
  std::uint32_t word(std::uint32_t block, unsigned number) const;
  std::string text(std::uint32_t block, unsigned number, unsigned length_number) const;

  const PlainMemory& memory_;
  CosimEnd& end_;
  std::map<std::uint32_t, File> files_;
  int error_ = 0;
  std::array<char, 5> features_ = {'S', 'H', 'F', 'B', 3};  // An exit has a status, and there is a standard error.
};

}  // namespace cbar
