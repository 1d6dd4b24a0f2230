#include "sc_models/tlm/timed_outputs.h"

#include <utility>

namespace cbar {

TimedOutputs::TimedOutputs(const sc_core::sc_module_name& name, sc_core::sc_out<bool>& interrupt)
    : sc_module(name), interrupt_(interrupt), pending_{Change{}} {
  SC_HAS_PROCESS(TimedOutputs);
  SC_METHOD(play);
  sensitive << due_;
}

void TimedOutputs::set_interrupt(const sc_core::sc_time& time, bool level) {
  if (std::exchange(last_level_, level) != level) add({.time = time, .level = level});
}

void TimedOutputs::reset() {
  pending_.clear();
  last_level_ = false;
  add({});
}

void TimedOutputs::add(const Change& change) {
  pending_.push_back(change);
  if (pending_.size() == 1) schedule();
}

void TimedOutputs::schedule() { due_.notify(time_until(pending_.front().time)); }

void TimedOutputs::play() {
  while (!pending_.empty() && pending_.front().time <= sc_core::sc_time_stamp()) {
    const Change change = pending_.front();
    pending_.pop_front();
    if (change.event == nullptr) {
      interrupt_.write(change.level);
      break;  // A signal shows one edge in a delta cycle.
    }
    change.event->notify();
  }
  if (!pending_.empty()) schedule();
}

}  // namespace cbar
