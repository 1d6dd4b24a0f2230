// The memory that a program has allocated. Pinned and managed memory lie in a file that the program maps too.
#pragma once

#include <map>
#include <string>

#include "tb/harness/runtime/descriptor.h"
#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

// Every function that takes an address throws Refusal for a bad one.
class Allocations {
 public:
  struct Allocation {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    MemoryKind kind = MemoryKind::kPageable;
  };

  explicit Allocations(GlobalMemory& memory);
  Allocations(const Allocations&) = delete;
  ~Allocations();

  std::string shared_file() const;
  std::uint64_t used_bytes() const { return used_bytes_; }

  std::uint64_t allocate(std::uint64_t bytes, MemoryKind kind);
  void free(std::uint64_t address);
  void make_managed(std::uint64_t variable);
  Allocation find(std::uint64_t address) const;

  // The first of the lines, which have to be in one buffer.
  std::uint8_t* host(Lines lines, Extent extent) const;

 private:
  void share(std::uint64_t address, std::uint64_t bytes, std::span<const std::uint8_t> contents);

  GlobalMemory* memory_;
  Descriptor file_;
  std::map<std::uint64_t, MemoryKind> kinds_;  // of those that can be freed, by address
  std::map<std::uint64_t, std::span<std::uint8_t>> shared_;
  std::uint64_t count_ = 0;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace cbar::cuda
