// A model whose outputs or state can be made wrong, to stand in for faulty RTL.
#pragma once

#include <functional>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"

namespace cbar {

struct Tampering {
  std::function<void(SmOutputs&)> outputs = [](SmOutputs&) {};
  std::function<void(SlotState&)> state = [](SlotState&) {};
  BusOutputs bus;
  bool always_idle = false;
};

class TamperedModel final : public ForwardingEngine {
 public:
  explicit TamperedModel(const Tampering& tampering)
      : ForwardingEngine(make_model_engine({}, false)), tampering_(tampering) {}

  const BusOutputs& bus() const override { return tampering_.bus; }
  Cycle next_activity() const override { return tampering_.always_idle ? kNever : inner().next_activity(); }

  const SmOutputs& outputs(SmId sm) const override {
    outputs_ = inner().outputs(sm);
    tampering_.outputs(outputs_);
    return outputs_;
  }

  void inspect(SmId sm, SlotId slot, SlotState& state) const override {
    inner().inspect(sm, slot, state);
    tampering_.state(state);
  }

 private:
  const Tampering& tampering_;
  mutable SmOutputs outputs_;
};

}  // namespace cbar
