// A value for each lane of a warp, kept once for the lanes that have the same. At first it is T{} in all.
#pragma once

#include <cstdint>
#include <vector>

namespace cbar {

template <class T>
class LaneMap {
 public:
  // Calls visit(some of `lanes`, their value), but not for lanes that have never had one.
  template <class Visit>
  void for_each(std::uint32_t lanes, Visit visit) const {
    for (const Part& part : parts_) {
      if ((part.lanes & lanes) != 0) visit(part.lanes & lanes, part.value);
    }
  }

  T at(unsigned lane) const {
    T found{};
    for_each(1U << lane, [&found](std::uint32_t, const T& value) { found = value; });
    return found;
  }

  // Calls change(value) once for each value that `lanes` have.
  template <class Change>
  void update(std::uint32_t lanes, Change change) {
    for (std::size_t i = 0; lanes != 0; ++i) {
      if (i == parts_.size()) parts_.push_back({lanes, T{}});
      const std::uint32_t chosen = parts_[i].lanes & lanes;
      if (chosen == 0) continue;
      if (chosen != parts_[i].lanes) parts_.push_back({parts_[i].lanes & ~chosen, parts_[i].value});
      parts_[i].lanes = chosen;
      change(parts_[i].value);
      lanes &= ~chosen;
    }
    if (parts_.size() > 1) merge_equals();
  }

  void set(std::uint32_t lanes, const T& value) {
    update(lanes, [&value](T& old) { old = value; });
  }

  void erase(std::uint32_t lanes) {
    for (Part& part : parts_) part.lanes &= ~lanes;
    std::erase_if(parts_, [](const Part& part) { return part.lanes == 0; });
  }

 private:
  struct Part {
    std::uint32_t lanes;
    T value;
  };

  void merge_equals() {
    for (std::size_t i = parts_.size(); i-- > 1;) {
      for (std::size_t j = 0; j < i; ++j) {
        if (!(parts_[j].value == parts_[i].value)) continue;
        parts_[j].lanes |= parts_[i].lanes;
        parts_.erase(parts_.begin() + i);
        break;
      }
    }
  }

  std::vector<Part> parts_;
};

}  // namespace cbar
