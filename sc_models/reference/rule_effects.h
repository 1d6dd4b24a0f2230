// What the reference rules give out. They say what must happen; whoever listens decides when.
#pragma once

#include "sc_models/ports/transactions.h"

namespace cbar {

// A slot of the device.
struct SlotAddress {
  SmId sm{};
  SlotId slot{};

  bool operator==(const SlotAddress&) const = default;
};

// An mbarrier operation on its way to the object.
struct MbarrierRequest {
  Operation operation;
  SlotAddress holder;  // The block that has the object.
  SmId sender{};
  Rank origin{};
  bool too_late = false;  // It is remote, and found that the holder had exited.
};

class RuleEffects {
 public:
  virtual ~RuleEffects() = default;

  virtual void wake(SlotAddress block, const Wake& wake) = 0;
  virtual void fault(SlotAddress block, const Fault& fault) = 0;

  // The answer to a command that concerns one block alone, or `started`. Pass it to DeviceRules::acknowledge when it
  // shows.
  virtual void event(SlotAddress block, const SlotEvent& event) = 0;

  // The whole cluster has left. The event is due once the block's requests are served, and is acknowledged likewise.
  virtual void drain(SlotAddress block, const SlotEvent& event) = 0;

  // Fetch the object's word and pass both to DeviceRules::serve. Requests of one block to another keep their order.
  virtual void request(const MbarrierRequest& request) = 0;

  // Another block of the cluster has faulted, so this one is to be frozen.
  virtual void spread_fault(SlotAddress block) = 0;
};

}  // namespace cbar
