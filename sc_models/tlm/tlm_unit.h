// One SM's ports in the `tlm` engine: queues that turn what the rules decide at once into one item a port and cycle.
#pragma once

#include <optional>
#include <vector>

#include "sc_models/ports/engine.h"
#include "sc_models/reference/device_rules.h"
#include "sc_models/reference/fifo.h"

namespace cbar {

class TlmUnit {
 public:
  TlmUnit(SmId sm, DeviceRules& rules) : sm_(sm), rules_(&rules) {}

  // Does at most one step. Returns the SM whose mbarrier request that step served, if it served one.
  std::optional<SmId> tick(const SmInputs& inputs, Cycle now);

  const SmOutputs& outputs() const { return outputs_; }
  bool needs_tick() const { return !outputs_.idle; }
  Cycle alarm() const { return alarm_; }

  // What the rules decide for this SM.
  void add_wake(SlotId slot, const Wake& wake);
  void add_fault(const Fault& fault) { outputs_.fault = fault; }
  void add_event(const SlotEvent& event) { events_.push(event); }
  void add_drain(const SlotEvent& event) { drains_.push_back(event); }
  void add_request(const MbarrierRequest& request);
  void freeze(SlotId slot);

  // A unit takes no operation while too many of its requests are unserved, which bounds every queue.
  void count_sent_request() { ++unserved_; }
  void count_served_request() { --unserved_; }

 private:
  struct Access {
    MbarrierRequest request;
    std::optional<std::uint64_t> word;
  };

  void take_memory_inputs(const SmInputs& inputs);
  std::optional<SmId> step(Cycle now);
  void operate(const Operation& operation, Cycle now);
  void command(const Command& command, Cycle now);
  SmId serve(Cycle now);
  void visit(Cycle now);
  void finish_drains();
  bool has_work_for(SlotId slot) const;
  void show_outputs();
  void refresh_levels();
  void refresh_alarm();
  BlockRules& block(SlotId slot) const { return rules_->block({sm_, slot}); }

  SmId sm_;
  DeviceRules* rules_;
  SmOutputs outputs_;
  std::optional<Operation> operation_;
  std::optional<Command> command_;
  Fifo<Wake> wakes_;
  Fifo<SlotEvent> events_;
  Fifo<WordRequest> memory_;
  Fifo<Access> accesses_;
  std::vector<SlotEvent> drains_;
  unsigned answered_ = 0;  // How many of the accesses have had their read answered.
  unsigned unserved_ = 0;
  bool served_last_ = false;
  SlotMask changed_ = 0;  // Slots whose part in `waiting` and the alarm is out of date.
  Cycle alarm_ = kNever;  // When a parked wait is next due.
};

}  // namespace cbar
