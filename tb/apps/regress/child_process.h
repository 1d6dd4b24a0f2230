// Runs a function in a process of its own: SystemC elaborates only once in a process, and an engine may crash or hang.
// The process that makes one must never have simulated.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "sc_models/ports/ids.h"

namespace cbar {

constexpr unsigned kMostJobs = 512;

// How many children to run at once, unless the user says.
unsigned usable_cores();

// A word as it has to be typed in the command that repeats a run.
std::string shell_word(std::string_view word);

// How far the child has come. The parent can read it, also after a crash.
struct ChildPulse {
  std::atomic<std::uint64_t> ticks = 0;
  std::atomic<Cycle> cycle = 0;
};

class ChildProcess {
 public:
  using Duration = std::chrono::duration<double>;
  enum class State : std::uint8_t { kRunning, kReturned, kDied, kHung };

  // The child is taken to hang if its pulse stands still for `timeout`.
  ChildProcess(const std::function<std::string(ChildPulse&)>& body, Duration timeout);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Waits a moment, or until one of the children has something to say, and brings their states up to date.
  static void watch(std::span<ChildProcess* const> children);
  void wait();

  State state() const { return state_; }
  const ChildPulse& pulse() const;
  std::string returned() const;
  std::string cause_of_death() const;
  bool killed_from_outside() const;
  const std::string& printed() const { return printed_; }  // The beginning of its standard output and error.

 private:
  struct Shared;

  [[noreturn]] void be_child(const std::function<std::string(ChildPulse&)>& body, int output, pid_t parent);
  void read_output();
  void take_pulse(Duration elapsed);
  void reap();

  std::unique_ptr<Shared, void (*)(Shared*)> shared_;
  Duration timeout_;
  Duration silence_{};
  std::uint64_t last_ticks_ = 0;
  pid_t pid_ = 0;
  int output_ = -1;
  int status_ = 0;
  State state_ = State::kRunning;
  std::string printed_;
};

}  // namespace cbar
