// A hardware queue of fixed depth, with the two notions of space that docs/cycles.md uses.
#pragma once

#include <array>

namespace cbar {

template <class Entry, unsigned Depth>
class HardwareQueue {
 public:
  HardwareQueue() = default;
  explicit HardwareQueue(unsigned depth) : depth_(depth) {}  // At most Depth.

  bool empty() const { return size_ == 0; }
  unsigned size() const { return size_; }
  bool ready() const { return size_ < depth_; }

  // Whether one more step may push, given that a step which is executing may push too.
  bool has_room(bool step_executing) const { return size_ + (step_executing ? 1 : 0) < depth_; }

  Entry& operator[](unsigned age) { return entries_[(head_ + age) % Depth]; }
  Entry& head() { return entries_[head_]; }
  const Entry& head() const { return entries_[head_]; }

  void push(const Entry& entry) { (*this)[size_++] = entry; }

  void pop() {
    head_ = (head_ + 1) % Depth;
    --size_;
  }

 private:
  unsigned depth_ = Depth;
  unsigned head_ = 0;
  unsigned size_ = 0;
  std::array<Entry, Depth> entries_{};
};

}  // namespace cbar
