// The barrier unit of one SM as a SystemC module. It sleeps while it is idle, has no valid input and no time-out to
// come.
#pragma once

#include "sc_models/barrier/unit.h"
#include "sc_models/ports/clocked_module.h"

namespace cbar {

class UnitModule final : public ClockedModule {
 public:
  sc_core::sc_in<std::uint32_t> time{"time"};  // The cycle number.
  InPort<SmInputs> from_sm{"from_sm"};
  OutPort<UnitOutputs> to_sm{"to_sm"};
  InPort<DownLink> down{"down"};
  OutPort<UpLink> up{"up"};
  InPort<std::optional<SlotId>> probe{"probe"};
  OutPort<UnitReplies> replies{"replies"};

  UnitModule(const sc_core::sc_module_name& name, const HardwareSizes& sizes) : ClockedModule(name), unit_(sizes) {
    sensitive << from_sm << down << probe;
  }

  const BarrierUnit& unit() const { return unit_; }

 private:
  void on_reset() override {
    unit_ = BarrierUnit(unit_.sizes());
    drive_outputs();
  }

  void on_clock() override {
    unit_.tick(from_sm->read(), down->read(), probe->read(), time.read());
    drive_outputs();
  }

  bool busy() const override {
    if (!unit_.outputs().idle || unit_.outputs().alarm) return true;
    const SmInputs& sm = from_sm->read();
    return sm.issue || sm.command || down->read().message || probe->read();
  }

  // Most cycles change only what the SM sees, and a comparison is cheaper than a write.
  void drive_outputs() {
    to_sm->write(unit_.outputs());
    if (up->read() != unit_.link()) up->write(unit_.link());
    if (replies->read() != unit_.replies()) replies->write(unit_.replies());
  }

  BarrierUnit unit_;
};

}  // namespace cbar
