// An Engine that passes everything on to another. Recorders and checkers derive from it and override what they watch.
#pragma once

#include <memory>
#include <utility>

#include "sc_models/ports/engine.h"

namespace cbar {

class ForwardingEngine : public Engine {
 public:
  explicit ForwardingEngine(std::unique_ptr<Engine> inner) : inner_(std::move(inner)) {}

  const HardwareSizes& sizes() const override { return inner_->sizes(); }
  Cycle now() const override { return inner_->now(); }
  void reset() override { inner_->reset(); }
  void tick(const CycleInputs& inputs) override { inner_->tick(inputs); }
  std::span<const SmId> active() const override { return inner_->active(); }
  const SmOutputs& outputs(SmId sm) const override { return inner_->outputs(sm); }
  const BusOutputs& bus() const override { return inner_->bus(); }
  Cycle next_activity() const override { return inner_->next_activity(); }
  void skip_to(Cycle cycle) override { inner_->skip_to(cycle); }
  void inspect(SmId sm, SlotId slot, SlotState& state) const override { inner_->inspect(sm, slot, state); }
  std::optional<std::uint32_t> peek(std::uint32_t offset) override { return inner_->peek(offset); }
  std::optional<ControlOffer> control_offer() const override { return inner_->control_offer(); }

 protected:
  Engine& inner() const { return *inner_; }

 private:
  std::unique_ptr<Engine> inner_;
};

}  // namespace cbar
