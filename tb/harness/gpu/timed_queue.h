// Things that fall due, earliest first and otherwise in the order in which they came.
#pragma once

#include <algorithm>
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
    Entry(Cycle when, const Item& what) : due(when), item(what) {}

    Cycle due = 0;
    Item item;
  };

  bool empty() const { return entries_.empty(); }
  Cycle next() const { return next_; }
  const Item& front() const { return entries_[head_].item; }
  std::span<const Entry> entries() const { return std::span(entries_).subspan(head_); }

  void push(Cycle due, const Item& item) {
    next_ = std::min(next_, due);
    if (empty() || entries_.back().due <= due) {
      entries_.emplace_back(due, item);
    } else {
      insert(due, item);
    }
  }

  void pop() {
    if (entries_.begin() + ++head_ == entries_.end()) return clear();
    next_ = entries_[head_].due;
    if (head_ >= kSlack && 2 * head_ >= entries_.size()) compact();
  }

  // Removes the entries for which `take` returns true. It sees them in order.
  template <class Take>
  void remove_if(Take take) {
    compact();
    std::erase_if(entries_, take);
    next_ = empty() ? kNever : entries_.front().due;
  }

  void postpone(Cycle cycles) {
    for (Entry& entry : entries_) entry.due += cycles;
    if (!empty()) next_ += cycles;
  }

  void clear() {
    entries_.clear();
    next_ = kNever;
    head_ = 0;
  }

 private:
  static constexpr std::size_t kSlack = 32;

  [[gnu::noinline]] void insert(Cycle due, const Item& item) {
    auto place = entries_.end();
    while (place != entries_.begin() + head_ && place[-1].due > due) --place;
    entries_.emplace(place, due, item);
  }

  [[gnu::noinline]] void compact() {
    entries_.erase(entries_.begin(), entries_.begin() + head_);
    head_ = 0;
  }

  Cycle next_ = kNever;
  std::vector<Entry> entries_;
  std::size_t head_ = 0;
};

}  // namespace cbar
