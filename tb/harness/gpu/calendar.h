// Something that serves one user at a time, and is booked ahead. Unlike a Pipe, it fills the gaps between bookings.
#pragma once

#include <algorithm>
#include <vector>

#include "sc_models/ports/ids.h"

namespace cbar {

class Calendar {
 public:
  Cycle first_gap(Cycle from, Cycle length) const {
    for (const Span& span : busy_) {
      if (from + length <= span.begin) break;
      from = std::max(from, span.end);
    }
    return from;
  }

  // The cycles have to be free. Bookings that ended before `past` are forgotten.
  void book(Cycle begin, Cycle length, Cycle past) {
    const auto first_after = [&](Cycle cycle) {
      return std::find_if(busy_.begin(), busy_.end(), [=](const Span& span) { return span.end >= cycle; });
    };
    busy_.erase(busy_.begin(), first_after(past));
    const auto place = first_after(begin);
    if (place != busy_.end() && place->end == begin) {
      place->end += length;
    } else {
      busy_.insert(place, {begin, begin + length});
    }
  }

 private:
  struct Span {
    Cycle begin;
    Cycle end;
  };

  std::vector<Span> busy_;  // In order.
};

}  // namespace cbar
