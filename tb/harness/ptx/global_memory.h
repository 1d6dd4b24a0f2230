// The device's global memory: separate buffers with unmapped gaps, so that an overrun is caught.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cbar {

struct GlobalBuffer {
  std::string name;
  std::uint64_t address = 0;
  std::span<std::uint8_t> bytes;
};

class GlobalMemory {
 public:
  // Adds a zeroed buffer, whose pages cost nothing until they are touched. Throws std::bad_alloc.
  // No address is used twice, so a caller that allocates without end chooses a smaller gap, which is also the
  // alignment.
  GlobalBuffer allocate(std::string name, std::uint64_t bytes, std::uint64_t gap = kGap);
  static constexpr std::uint64_t kGap = std::uint64_t{1} << 28;
  static constexpr std::uint64_t kFirstAddress = std::uint64_t{1} << 40;

  // For the buffer that starts at `address`: removes it, or makes it show `bytes`, which the caller owns.
  void free(std::uint64_t address);
  void rebind(std::uint64_t address, std::uint8_t* bytes);

  // Shows memory that the caller owns at an address below 2^40 that no other buffer overlaps.
  void map(std::string name, std::uint64_t address, std::span<std::uint8_t> bytes);

  // Serve a kernel's malloc and free. A full heap gives address 0; freeing anything but a heap block gives false.
  std::uint64_t heap_allocate(std::uint64_t bytes);
  bool heap_free(std::uint64_t address);

  // These are null if there is no such buffer, and valid until a buffer is added or freed.
  const GlobalBuffer* named(std::string_view name) const;
  const GlobalBuffer* at_or_below(std::uint64_t address) const;

  // The host bytes behind a range, or null unless one buffer holds all of it.
  std::uint8_t* find(std::uint64_t address, std::uint64_t bytes) const;

  // An address in words: "out+16", "8 bytes past the end of out", or the number.
  std::string describe(std::uint64_t address) const;

 private:
  struct Free {
    void operator()(std::uint8_t* bytes) const;
  };
  struct Entry {
    GlobalBuffer buffer;
    std::unique_ptr<std::uint8_t, Free> storage;
    bool on_heap = false;
  };

  Entry& add(std::string name, std::uint64_t bytes, std::uint64_t gap);
  std::vector<Entry>::const_iterator first_above(std::uint64_t address) const;

  std::vector<Entry> entries_;  // by address
  std::uint64_t next_address_ = kFirstAddress;
  std::uint64_t heap_bytes_ = 0;
};

}  // namespace cbar
