// Scratch space on disk, next to the file that is being made, so that a run of any length needs no more memory.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

// An empty file with a name of its own, which goes when this does. Errors are reported as those of `output`.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& output);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Throws the InputError for `errno`.
[[noreturn]] void refuse_to_write(const std::string& output);

// A sequence of entries, each of as few bytes as its value needs: first written, then read once.
class Spool {
 public:
  struct Entry {
    std::uint32_t key = 0;  // Below 2^28.
    std::uint64_t value = 0;
  };

  explicit Spool(const std::string& output);

  void put(Entry entry) {
    if (next_ > limit_) flush();
    const std::uint32_t bytes = (std::bit_width(entry.value) + 7) / 8;
    const std::uint32_t head = entry.key << kSizeBits | bytes;
    std::uint8_t* const at = std::exchange(next_, next_ + sizeof head + bytes);
    std::memcpy(at, &head, sizeof head);
    std::memcpy(at + sizeof head, &entry.value, sizeof entry.value);
  }

  bool has_flushed() const { return flushed_; }
  void rewind();

  bool at_end() {
    if (limit_ - next_ < kLongestEntry) refill();
    return next_ >= limit_;
  }

  // Only if not at_end().
  Entry get() {
    std::uint32_t head = 0;
    std::uint64_t value = 0;
    std::memcpy(&head, next_, sizeof head);
    std::memcpy(&value, next_ + sizeof head, sizeof value);
    const unsigned bytes = head & low_bits(kSizeBits);
    next_ += sizeof head + bytes;
    return {head >> kSizeBits, value & low_bits(8 * bytes)};
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr unsigned kSizeBits = 4;
  static constexpr int kLongestEntry = 12;

  void flush();
  void refill();

  std::string output_;
  OpenFile file_;
  std::vector<std::uint8_t> buffer_;
  std::uint8_t* next_;
  std::uint8_t* limit_;
  bool flushed_ = false;
};

}  // namespace cbar
