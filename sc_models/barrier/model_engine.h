// The cycle-accurate SystemC model of a device's barrier hardware, as an Engine.
#pragma once

#include <memory>

#include "sc_models/ports/engine.h"

namespace cbar {

// One unit for each SM and as many interconnects as they need. With `registers` there must be just one interconnect.
std::unique_ptr<Engine> make_model_engine(const HardwareSizes& sizes, bool registers);

}  // namespace cbar
