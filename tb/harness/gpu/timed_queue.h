// Things that fall due, earliest first and otherwise in the order in which they came.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

// Made for items that come nearly in order. It allocates only to grow.
template <class Item>
class TimedQueue {
 public:
  struct Entry {
    Cycle due = 0;
    Item item;
  };

  bool empty() const { return entries_.empty(); }
  Cycle next() const { return empty() ? kNever : entries_[head_].due; }
  const Item& front() const { return entries_[head_].item; }
  std::span<const Entry> entries() const { return std::span(entries_).subspan(head_); }

  void push(Cycle due, const Item& item) {
    if (empty() || entries_.back().due <= due) return entries_.push_back({due, item});
    auto place = entries_.end();
    while (place != entries_.begin() + head_ && place[-1].due > due) --place;
    entries_.insert(place, {due, item});
  }

  void pop() {
    if (++head_ == entries_.size()) return clear();
    if (head_ >= kSlack && 2 * head_ >= entries_.size()) compact();
  }

  // Removes the entries for which `take` returns true. It sees them in order.
  template <class Take>
  void remove_if(Take take) {
    compact();
    std::erase_if(entries_, take);
  }

  void postpone(Cycle cycles) {
    for (Entry& entry : entries_) entry.due += cycles;
  }

  void clear() {
    entries_.clear();
    head_ = 0;
  }

 private:
  static constexpr std::size_t kSlack = 32;

  void compact() {
    entries_.erase(entries_.begin(), entries_.begin() + head_);
    head_ = 0;
  }

  std::vector<Entry> entries_;
  std::size_t head_ = 0;
};

}  // namespace cbar
