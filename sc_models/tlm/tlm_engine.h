// The `tlm` engine: the reference rules behind the barrier ports, loosely timed. It has no link messages and no
// SystemC processes, so it may be ticked from anywhere.
#pragma once

#include <memory>

#include "sc_models/ports/engine.h"

namespace cbar {

std::unique_ptr<Engine> make_tlm_engine(const HardwareSizes& sizes, bool registers);

}  // namespace cbar
