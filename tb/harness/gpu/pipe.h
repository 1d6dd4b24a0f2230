// Something that serves one user at a time, in the order in which they ask.
#pragma once

#include <algorithm>

#include "sc_models/ports/ids.h"

namespace cbar {

class Pipe {
 public:
  // Returns the cycle in which the user's turn begins.
  Cycle take(Cycle now, Cycle interval) {
    if (interval == 0) return now;
    const Cycle start = std::max(now, free_);
    free_ = start + interval;
    return start;
  }

  // The same for a user that waits for its own earlier turns, but at most `queue` cycles for those of others.
  Cycle take_first(Cycle now, Cycle interval, Cycle queue) {
    const Cycle start = std::min(take(now, interval), std::max(now + queue, first_free_));
    first_free_ = std::max(first_free_, start + interval);
    return start;
  }

 private:
  Cycle free_ = 0;
  Cycle first_free_ = 0;
};

// An SM's place in the network that carries data between shared memories.
struct DataLinks {
  Pipe out;
  Pipe in;
};

}  // namespace cbar
