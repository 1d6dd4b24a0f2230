// Scratch space on disk, next to the file that is being made, so that a run of any length needs no more memory.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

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

// A sequence of numbers, seven bits to a byte: first written, then read once.
class Spool {
 public:
  explicit Spool(const std::string& output);

  void put(std::uint64_t number) {
    if (next_ > limit_) flush();
    std::uint8_t* next = next_;
    for (; number >= kMore; number >>= 7) *next++ = number | kMore;
    *next++ = number;
    next_ = next;
  }

  bool has_flushed() const { return flushed_; }
  void rewind();

  bool at_end() {
    if (next_ == limit_) refill();
    return next_ == limit_;
  }

  std::uint64_t get() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; !at_end(); shift += 7) {
      const std::uint64_t byte = *next_++;
      number |= (byte & ~kMore) << shift;
      if (byte < kMore) break;
    }
    return number;
  }

 private:
  static constexpr std::uint64_t kMore = 0x80;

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
