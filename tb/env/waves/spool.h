// A file of entries, each of as few bytes as its value needs. The writer's buffer is the mapped head of the file, so
// what it has published outlives a SIGKILL at the cost of no system call.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sc_models/ports/ids.h"
#include "tb/env/files/files.h"

namespace cbar {

struct SpoolEntry {
  static_assert(std::endian::native == std::endian::little);
  static constexpr unsigned kSizeBits = 4;
  static constexpr int kMostBytes = 12;

  std::uint32_t key = 0;  // Below 2^28.
  std::uint64_t value = 0;
};

// The flushed entries follow it in the file.
struct SpoolHead {
  static constexpr std::size_t kBufferBytes = 64 << 10;
  static constexpr std::array<char, 16> kFormat = {"cbar journal 1"};

  std::array<char, 16> format;
  std::uint64_t flushed;    // Bytes of entries that come before the buffer.
  std::uint64_t published;  // Bytes of entries that a reader may rely on.
  Cycle cycle;              // The last that they cover.
  std::array<char, kBufferBytes + 2 * SpoolEntry::kMostBytes> buffer;
};

class SpoolWriter {
 public:
  SpoolWriter(const std::string& path, std::string output);  // Errors are reported as those of `output`.

  void put(SpoolEntry entry) {
    const std::uint32_t bytes = (std::bit_width(entry.value) + 7) / 8;
    const std::uint32_t head = entry.key << SpoolEntry::kSizeBits | bytes;
    char* const at = std::exchange(next_, next_ + sizeof head + bytes);
    const bool is_full = next_ > limit_;
    std::memcpy(at, &head, sizeof head);
    std::memcpy(at + sizeof head, &entry.value, sizeof entry.value);
    if (is_full) flush();
  }

  void publish(Cycle cycle) {
    std::atomic_ref(head_->published).store(head_->flushed + (next_ - head_->buffer.data()), std::memory_order_release);
    std::atomic_ref(head_->cycle).store(cycle, std::memory_order_release);
  }

  bool has_flushed() const { return head_->flushed != 0; }
  bool has_failed() const { return failed_; }

 private:
  void flush();

  std::string output_;
  OpenFile file_;
  std::unique_ptr<SpoolHead, void (*)(SpoolHead*)> head_;
  char* next_ = nullptr;
  char* limit_ = nullptr;
  bool failed_ = false;
};

// Gives all that was published, and perhaps some more. Throws InputError.
class SpoolReader {
 public:
  explicit SpoolReader(const std::string& path);

  Cycle cycle() const { return cycle_; }

  // False at the end.
  bool get(SpoolEntry& entry) {
    if (limit_ - next_ < SpoolEntry::kMostBytes) refill();
    std::uint32_t head = 0;
    std::uint64_t value = 0;
    std::memcpy(&head, next_, sizeof head);
    std::memcpy(&value, next_ + sizeof head, sizeof value);
    const unsigned bytes = head & low_bits(SpoolEntry::kSizeBits);
    if (next_ + sizeof head + bytes > limit_) return false;
    next_ += sizeof head + bytes;
    entry = {head >> SpoolEntry::kSizeBits, value & kMasks[bytes]};
    return true;
  }

 private:
  static constexpr auto kMasks = [] {
    std::array<std::uint64_t, 1 << SpoolEntry::kSizeBits> masks{};
    for (unsigned bytes = 0; bytes < masks.size(); ++bytes) masks[bytes] = low_bits(8 * bytes);
    return masks;
  }();

  void refill();

  OpenFile file_;
  std::string unflushed_;
  Cycle cycle_ = 0;
  std::vector<char> buffer_;
  char* next_;
  char* limit_;
};

}  // namespace cbar
