// Runs an engine on the simulation's time line, and serves its memory ports through a socket.
//
// The engine runs in the process that holds the Turn, ahead of the simulation if that process wishes. That process may
// be killed, or meet an exception, wherever it waits. So all work in progress is kept in members, and the next Turn
// finishes it.
#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "sc_models/registers/control_registers.h"
#include "sc_models/tlm/window_file.h"
#include "sc_models/tlm/word_initiator.h"

namespace cbar {

class EngineRunner : public sc_core::sc_module {
 public:
  // Exclusive use of the engine. It waits for others, and runs the engine up to `time` if it is behind.
  class Turn {
   public:
    Turn(EngineRunner& runner, const sc_core::sc_time& time);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    explicit Turn(EngineRunner& runner);

    EngineRunner& runner_;
  };

  // An engine that `may_wait` in its tick gets a thread of its own, which nobody kills.
  EngineRunner(const sc_core::sc_module_name& name, std::unique_ptr<Engine> engine, bool may_wait,
               const sc_core::sc_time& period, tlm::tlm_initiator_socket<64>& memory, sc_core::sc_out<bool>& interrupt);

  WindowFile& windows() { return windows_; }
  const WindowFile& windows() const { return windows_; }
  sc_core::sc_time time() const { return time_of(engine_->now()); }
  bool is_callers_turn() const { return in_use_ && owner_ == sc_core::sc_get_current_process_handle(); }

  // A barrier register's value. Nothing if the engine has none, or has never been reset.
  std::optional<std::uint32_t> peek(std::uint32_t offset) { return powered_ ? engine_->peek(offset) : std::nullopt; }

  ControlWrite preview(std::uint32_t offset, std::uint32_t value) { return preview_write(*engine_, offset, value); }

  // Takes effect at the start of the next Turn, which comes at once if nobody holds one.
  void reset();

  // For the holder of the Turn. `offer` and `transfer` return when the hardware has taken the request.
  void tick();
  void offer(const SmInputs& request);
  std::optional<std::uint32_t> transfer(const ApbRequest& request);
  void settle();

 private:
  struct ReadAnswer {
    Cycle due = 0;
    std::uint64_t word = 0;
  };

  // One SM's memory port.
  struct MemoryPort {
    std::deque<ReadAnswer> answers;
    Cycle served = kNever;  // The last cycle whose request was.
    bool threw = false;     // The target threw at the request that is on offer.
  };

  void run_timer();
  void run_edges();
  void catch_up(const sc_core::sc_time& time);
  void set_timer();
  Cycle next_activity() const;
  void serve_memory(SmId sm, const WordRequest& request);
  void take_edge(void (EngineRunner::*edge)());
  void await_edge();
  void clock_edge();
  void reset_edge();
  void gather_inputs();
  sc_core::sc_time time_of(Cycle cycle) const { return sc_core::sc_time::from_value(cycle * period_.value()); }
  Cycle whole_cycles(const sc_core::sc_time& time) const;

  std::unique_ptr<Engine> engine_;
  bool may_wait_;
  sc_core::sc_time period_;
  WordInitiator words_;
  TimedOutputs timed_;
  WindowFile windows_;

  bool powered_ = false;
  bool reset_due_ = true;
  std::optional<SmInputs> offer_;
  std::optional<ApbRequest> transfer_;
  BusOutputs response_;
  std::vector<MemoryPort> ports_;
  std::vector<SmId> reading_;  // The SMs whose ports have answers.
  CycleInputs inputs_;

  bool in_use_ = false;
  sc_core::sc_process_handle owner_;
  sc_core::sc_event released_;
  sc_core::sc_event timer_;

  void (EngineRunner::*edge_)() = nullptr;  // The one that the engine's own thread is taking.
  std::exception_ptr edge_failure_;
  sc_core::sc_event edge_wanted_;
  sc_core::sc_event edge_taken_;
};

}  // namespace cbar
