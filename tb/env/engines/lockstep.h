// Runs the model and the RTL on the same inputs, and stops at the first cycle in which they differ.
#pragma once

#include <memory>

#include "sc_models/ports/engine.h"

namespace cbar {

// Compares every output in every cycle, and the state of a block that has taken a step as soon as it is quiet.
// A difference throws CheckFailure with the cycle, the SM, the signal and both values.
std::unique_ptr<Engine> make_lockstep(std::unique_ptr<Engine> model, std::unique_ptr<Engine> rtl);

}  // namespace cbar
