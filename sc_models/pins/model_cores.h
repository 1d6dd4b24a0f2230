// The cycle model as what is behind the pins. It has no SystemC in it.
#pragma once

#include <memory>

#include "sc_models/pins/part_cores.h"

namespace cbar {

std::unique_ptr<UnitCore> make_model_unit(const HardwareSizes& sizes);
std::unique_ptr<InterconnectCore> make_model_interconnect(const HardwareSizes& sizes);

}  // namespace cbar
