#include "tb/harness/ptx/global_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "tb/harness/ptx/module.h"
#include "tb/harness/ptx/syntax/types.h"

namespace cbar {
namespace {

// Heap blocks are packed closer than buffers, because a kernel may make millions.
constexpr std::uint64_t kHeapGap = 4096;
constexpr std::uint64_t kHeapGrain = 256;

}  // namespace

void GlobalMemory::Free::operator()(std::uint8_t* bytes) const { std::free(bytes); }

GlobalBuffer GlobalMemory::allocate(std::string name, std::uint64_t bytes, std::uint64_t gap) {
  return add(std::move(name), bytes, gap).buffer;
}

void GlobalMemory::free(std::uint64_t address) { entries_.erase(std::prev(first_above(address))); }

void GlobalMemory::rebind(std::uint64_t address, std::uint8_t* bytes) {
  Entry& entry = entries_[first_above(address) - entries_.begin() - 1];
  entry.buffer.bytes = {bytes, entry.buffer.bytes.size()};
  entry.storage.reset();
}

GlobalMemory::Entry& GlobalMemory::add(std::string name, std::uint64_t bytes, std::uint64_t gap) {
  std::unique_ptr<std::uint8_t, Free> storage(
      static_cast<std::uint8_t*>(std::calloc(std::max<std::uint64_t>(bytes, 1), 1)));
  if (!storage) throw std::bad_alloc();
  const std::uint64_t address = align_to(next_address_, gap);
  next_address_ = address + bytes + gap;
  return entries_.emplace_back(Entry{{std::move(name), address, {storage.get(), bytes}}, std::move(storage)});
}

void GlobalMemory::map(std::string name, std::uint64_t address, std::span<std::uint8_t> bytes) {
  entries_.insert(first_above(address), Entry{{std::move(name), address, bytes}});
}

std::uint64_t GlobalMemory::heap_allocate(std::uint64_t bytes) {
  if (bytes == 0 || bytes > PtxLimits::kHeapBytes - heap_bytes_) return 0;
  Entry& entry = add("a block from malloc", bytes, kHeapGap);
  entry.on_heap = true;
  heap_bytes_ += align_to(bytes, kHeapGrain);
  return entry.buffer.address;
}

bool GlobalMemory::heap_free(std::uint64_t address) {
  auto entry = first_above(address);
  if (entry == entries_.begin() || (--entry)->buffer.address != address || !entry->on_heap) return false;
  heap_bytes_ -= align_to(entry->buffer.bytes.size(), kHeapGrain);
  entries_.erase(entry);
  return true;
}

std::vector<GlobalMemory::Entry>::const_iterator GlobalMemory::first_above(std::uint64_t address) const {
  return std::partition_point(entries_.begin(), entries_.end(),
                              [address](const Entry& entry) { return entry.buffer.address <= address; });
}

const GlobalBuffer* GlobalMemory::named(std::string_view name) const {
  const auto entry =
      std::find_if(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.buffer.name == name; });
  return entry == entries_.end() ? nullptr : &entry->buffer;
}

const GlobalBuffer* GlobalMemory::at_or_below(std::uint64_t address) const {
  const auto above = first_above(address);
  return above == entries_.begin() ? nullptr : &std::prev(above)->buffer;
}

std::uint8_t* GlobalMemory::find(std::uint64_t address, std::uint64_t bytes) const {
  const GlobalBuffer* buffer = at_or_below(address);
  if (buffer == nullptr) return nullptr;
  const std::uint64_t offset = address - buffer->address;
  const std::uint64_t size = buffer->bytes.size();
  return offset <= size && bytes <= size - offset ? buffer->bytes.data() + offset : nullptr;
}

std::string GlobalMemory::describe(std::uint64_t address) const {
  const GlobalBuffer* below = at_or_below(address);
  const std::uint64_t offset = below != nullptr ? address - below->address : 0;
  if (below != nullptr && offset < below->bytes.size()) {
    return offset == 0 ? below->name : fmt::format("{}+{}", below->name, offset);
  }
  const auto above = first_above(address);
  const std::uint64_t past = below != nullptr ? offset - below->bytes.size() : kGap;
  const std::uint64_t before = above != entries_.end() ? above->buffer.address - address : kGap;
  if (std::min(past, before) >= kGap) return fmt::format("{:#x}", address);
  if (before < past || below == nullptr) return fmt::format("{} bytes before {}", before, above->buffer.name);
  return past == 0 ? fmt::format("the first byte past the end of {}", below->name)
                   : fmt::format("{} bytes past the end of {}", past, below->name);
}

}  // namespace cbar
