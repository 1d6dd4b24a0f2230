// A queue that keeps its storage, so that it allocates nothing once it has reached its working size.
#pragma once

#include <cstddef>
#include <vector>

namespace cbar {

template <class Item>
class Fifo {
 public:
  bool empty() const { return head_ == items_.size(); }
  std::size_t size() const { return items_.size() - head_; }
  auto begin() { return items_.begin() + static_cast<std::ptrdiff_t>(head_); }
  auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(head_); }
  auto end() { return items_.end(); }
  auto end() const { return items_.end(); }
  Item& operator[](std::size_t position) { return items_[head_ + position]; }
  const Item& front() const { return items_[head_]; }

  void push(const Item& item) { items_.push_back(item); }

  Item pop() {
    const Item item = items_[head_++];
    // Moving the rest down only when it is no more than what has gone keeps the cost of a pop constant.
    if (head_ >= size()) {
      items_.erase(items_.begin(), begin());
      head_ = 0;
    }
    return item;
  }

 private:
  std::vector<Item> items_;
  std::size_t head_ = 0;
};

}  // namespace cbar
