// Plays the SMs' side of the ports, one cycle at a time: their handshakes, shared memory, back-pressure and the
// register bus. The random stimulus and the trace player both drive through it, so that a trace repeats its run.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "sc_models/ports/engine.h"
#include "sc_models/reference/port_tracker.h"
#include "tb/env/stimulus/word_store.h"

namespace cbar {

enum class StalledPort : std::uint8_t { kMemory, kUp, kDown };

// The input that stalls each of them.
inline constexpr std::array kStallInputs = {&SmInputs::stall_memory, &SmInputs::stall_up, &SmInputs::stall_down};

class PortDriver {
 public:
  // Resets the engine.
  explicit PortDriver(Engine& engine);

  const Engine& engine() const { return engine_; }
  Cycle now() const { return engine_.now(); }
  const PortTracker& tracker() const { return tracker_; }
  SlotWords& words(SmId sm, SlotId slot) { return words_.of(sm, slot); }
  std::uint64_t operations() const { return operations_; }
  std::uint64_t ticks() const { return ticks_; }

  // What has been put on the ports of an SM in this cycle.
  const SmInputs& driven(SmId sm) const { return sms_[index(sm)].inputs; }

  // These put something on a port for this cycle, and return whether the unit takes it.
  bool offer(SmId sm, const Operation& operation);
  bool offer(SmId sm, const Command& command);

  void stall(SmId sm, StalledPort port, Cycle cycles);
  bool stalled(SmId sm, StalledPort port) const { return sms_[index(sm)].stalled_until[index(port)] > now(); }
  void set_latency(SmId sm, Cycle cycles) { sms_[index(sm)].latency = cycles; }

  // Begins an APB transfer, which goes on until the slave is ready.
  void begin_transfer(const ApbRequest& request);
  bool transferring() const { return inputs_.bus.has_value(); }
  const BusOutputs& last_transfer() const { return last_transfer_; }

  // The command that a unit took from the registers in the last cycle.
  const std::optional<ControlOffer>& last_control() const { return last_control_; }

  // Ends the cycle. If the hardware has long been idle, goes on instead to its next activity or to `next_input`.
  void advance(Cycle next_input = 0);

  // The hardware has done nothing for a while, though it may wait for a time-out.
  bool idle() const;

  // Nothing more will come of what has been driven.
  bool settled() const;

  // For settled hardware: throws CheckFailure if it owes an answer or refuses input.
  void check_rest() const;

  // Resets the hardware, and forgets its blocks and what is in flight.
  void reset();

 private:
  struct Answer {
    Cycle due = 0;
    std::uint64_t word = 0;
  };

  struct Sm {
    SmInputs inputs;
    std::array<Cycle, kStallInputs.size()> stalled_until{};
    Cycle latency = 1;
    std::deque<Answer> answers;
  };

  bool in_flight() const;
  void accept(SmId sm, const Command& command);
  void complete_inputs(Sm& sm);
  void tick();

  Engine& engine_;
  PortTracker tracker_;
  WordStore words_;
  std::vector<Sm> sms_;
  CycleInputs inputs_;
  BusOutputs last_transfer_;
  std::optional<ControlOffer> last_control_;
  std::uint64_t operations_ = 0;
  std::uint64_t ticks_ = 0;
  Cycle busy_until_ = 0;       // The end of the last stall or memory access.
  unsigned idle_ticks_ = 0;    // Since anything was driven or the hardware was active.
  unsigned silent_ticks_ = 0;  // Since anything was taken, answered or held back.
};

}  // namespace cbar
