// The Verilated RTL as what is behind the pins. These throw std::invalid_argument for sizes that it was not built for.
#pragma once

#include <memory>

#include "sc_models/pins/part_cores.h"

namespace cbar {

std::unique_ptr<UnitCore> make_rtl_unit(const HardwareSizes& sizes);
std::unique_ptr<InterconnectCore> make_rtl_interconnect(const HardwareSizes& sizes);
std::unique_ptr<Engine> make_rtl_top(const HardwareSizes& sizes);

}  // namespace cbar
