// What the checker remembers of a memory: for each line of 128 bytes, the accesses that a later one may race with.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "tb/harness/races/flags.h"

namespace cbar {

constexpr unsigned kLineBytes = 128;
constexpr unsigned kMbarrierBytes = 8;
using ByteMask = unsigned __int128;  // Of a line.

constexpr ByteMask byte_range(unsigned first, unsigned count) { return ~ByteMask{0} >> (kLineBytes - count) << first; }
unsigned lowest_byte(ByteMask bytes);

// What some lanes did in one instruction. For a load or a store, which bytes of one line they touched.
struct Access {
  ByteMask bytes = 0;  // Without those that have been overwritten since.
  BlockKey block = 0;  // With the next three, its stamp.
  std::uint32_t agent = 0;
  std::uint32_t lanes = 0;
  std::uint32_t time = 0;
  std::uint32_t site = 0;  // See Instructions.
  Cycle cycle = 0;
  std::uint32_t version = 0;  // Of the line, after the access.

  // Lane i touches `size` bytes from origin + i * stride. With no stride, each lane touches them all.
  std::int16_t origin = 0;
  std::int8_t stride = 0;
  std::uint8_t size = 0;

  // The thread that issued it. Its block is in the cluster of `block`.
  std::uint16_t sm = 0;
  std::uint8_t rank = 0;
  std::uint8_t warp = 0;

  AccessUse use = AccessUse::kRead;
  MemoryScope scope{};  // If it is strong.
  bool strong : 1 = false;
  bool observes : 1 = false;  // It is strong, and the thread gets the value that was there.
  bool async_proxy : 1 = false;
  bool joint : 1 = false;       // The lanes act as one: it is over when it is for any of them.
  bool same_value : 1 = false;  // A write that is not ordered with another of the same value.

  Stamp stamp() const { return {block, agent, lanes, time}; }
  bool writes() const { return use != AccessUse::kRead && use != AccessUse::kMbarrier; }

  ByteMask bytes_of(unsigned lane) const;
  std::uint32_t lanes_at(ByteMask some) const;  // Those that touch some of its bytes, which are within one range.
};

struct AccessLists {
  std::vector<Access> writes;
  std::vector<Access> reads;
};

struct ShadowLine {
  struct Rare {
    AccessLists wide;  // Strong accesses whose scope holds every thread that can reach the line. No two of them race.
    std::vector<Flag> flags;
  };

  Rare& rare_parts() { return *(rare ? rare : rare = std::make_unique<Rare>()); }

  template <class Visit>
  void for_each_access(Visit visit) const {
    const auto visit_all = [&visit](const AccessLists& lists) {
      for (const Access& access : lists.writes) visit(access);
      for (const Access& access : lists.reads) visit(access);
    };
    visit_all(plain);
    if (rare) visit_all(rare->wide);
  }

  ByteMask written = 0;
  AccessLists plain;
  std::unique_ptr<Rare> rare;
  std::uint32_t version = 0;     // Counts writes.
  std::uint16_t mbarriers = 0;   // A bit for each 8 bytes that are one.
  bool lost_same_value = false;  // Some such writes have been forgotten.
};

class Shadow {
 public:
  // A list keeps its latest `depth` different accesses, and the latest to each byte.
  explicit Shadow(std::size_t depth) : depth_(depth) {}

  ShadowLine& line(std::uint64_t address) {
    if (address / kPageBytes != page_number_) turn_to(address / kPageBytes);
    return (*page_)[address % kPageBytes / kLineBytes];
  }

  void remember(ShadowLine& line, std::vector<Access>& list, const Access& access) const {
    if (list.size() == list.capacity() && list.size() >= kShortList) compact(line, list);
    list.push_back(access);
  }

  // Calls visit(address, line).
  template <class Visit>
  void for_each_line(Visit visit) const {
    for (const auto& [number, page] : pages_) {
      for (std::size_t i = 0; i < page.size(); ++i) visit(number * kPageBytes + i * kLineBytes, page[i]);
    }
  }

  void clear();

 private:
  static constexpr std::uint64_t kPageBytes = 1024;
  static constexpr std::size_t kShortList = 4;
  using Page = std::array<ShadowLine, kPageBytes / kLineBytes>;

  void turn_to(std::uint64_t page_number);
  void compact(ShadowLine& line, std::vector<Access>& list) const;

  std::size_t depth_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::uint64_t page_number_ = UINT64_MAX;
  Page* page_ = nullptr;
};

}  // namespace cbar
