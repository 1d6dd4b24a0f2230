// The `tlm` engine: the reference rules behind the barrier ports, loosely timed. It has no link messages and no
// SystemC processes, so it may be ticked from anywhere.
#pragma once

#include <memory>

#include "sc_models/ports/engine.h"

namespace cbar {

class DeviceRules;

// Unlike hardware, it can be asked whether an input is legal.
class RulesEngine : public Engine {
 public:
  virtual const DeviceRules& rules() const = 0;
};

std::unique_ptr<RulesEngine> make_rules_engine(const HardwareSizes& sizes, bool registers);

inline std::unique_ptr<Engine> make_tlm_engine(const HardwareSizes& sizes, bool registers) {
  return make_rules_engine(sizes, registers);
}

}  // namespace cbar
