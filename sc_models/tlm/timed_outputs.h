// Plays events and changes of the interrupt at their own times. Hardware that has run ahead of the simulation has many
// of them pending, and an sc_event would keep only the earliest.
#pragma once

#include <deque>
#include <systemc>

namespace cbar {

class TimedOutputs : public sc_core::sc_module {
 public:
  TimedOutputs(const sc_core::sc_module_name& name, sc_core::sc_out<bool>& interrupt);

  // Times are absolute and never decrease. One that has passed means at once.
  void notify(const sc_core::sc_time& time, sc_core::sc_event& event) { add({time, &event}); }
  void set_interrupt(const sc_core::sc_time& time, bool level);

  // Drops what is pending, and lowers the interrupt.
  void reset();

 private:
  struct Change {
    sc_core::sc_time time;
    sc_core::sc_event* event = nullptr;  // Without one, the interrupt takes `level`.
    bool level = false;
  };

  void add(const Change& change);
  void schedule();
  void play();

  sc_core::sc_out<bool>& interrupt_;
  bool last_level_ = false;
  std::deque<Change> pending_;
  sc_core::sc_event due_;
};

// From the simulation's time to `time`, or zero if that has passed.
inline sc_core::sc_time time_until(const sc_core::sc_time& time) {
  return time > sc_core::sc_time_stamp() ? time - sc_core::sc_time_stamp() : sc_core::SC_ZERO_TIME;
}

}  // namespace cbar
