// Commands reach a unit from its SM or, when the SM drives none, from the control registers.
#pragma once

#include <algorithm>

#include "sc_models/ports/engine.h"

namespace cbar {

// Gives a cycle's inputs as the units see them, with the command that one of them takes from the registers.
class UnitInputs {
 public:
  // Call it before the tick. The result is valid until the next call.
  const CycleInputs& of(const Engine& engine, const CycleInputs& inputs) {
    const std::optional<ControlOffer> taken = taken_control(engine, inputs);
    has_control_ = taken.has_value();
    if (!taken) return inputs;
    merged_ = inputs;
    const auto driven = std::ranges::find(merged_.sms, taken->sm, &SmInputs::sm);
    (driven != merged_.sms.end() ? *driven : merged_.sms.emplace_back(SmInputs{.sm = taken->sm})).command =
        taken->command;
    return merged_;
  }

  bool has_control() const { return has_control_; }

 private:
  CycleInputs merged_;
  bool has_control_ = false;
};

}  // namespace cbar
