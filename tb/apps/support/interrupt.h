// Lets a run end in good order when the user presses Ctrl-C or the system asks it to stop.
#pragma once

namespace cbar {

// While one exists, SIGINT, SIGTERM and SIGHUP are only noted. The third ends the process at once.
class InterruptWatch {
 public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

  bool interrupted() const;
};

}  // namespace cbar
