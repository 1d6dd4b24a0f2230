// Hears what the firmware does. Logs, waves and the debugger override what they need.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sc_models/registers/register_info.h"
#include "tb/apps/cosim/trap.h"

namespace cbar {

struct JobRecord;

// A b_transport, as it begins and as it ends.
struct BusAccess {
  Cycle cycle = 0;
  bool ended = false;
  bool write = false;
  bool error = false;
  std::uint32_t address = 0;
  std::uint32_t data = 0;              // Its first word.
  std::string name;                    // Of the register, or else the address.
  const RegisterInfo* info = nullptr;  // Null where no register is.
};

// The processor's `now` may be ahead of the device's.
class CosimObserver {
 public:
  virtual ~CosimObserver() = default;

  virtual void instruction(Cycle /*now*/, std::uint32_t /*pc*/) {}
  virtual void trap(Cycle /*now*/, std::uint32_t /*pc*/, const Trap& /*trap*/) {}
  virtual void trap_return(Cycle /*now*/) {}
  virtual void access(const BusAccess& /*access*/) {}
  virtual void job(Cycle /*now*/, const JobRecord& /*job*/) {}  // Its state has changed.
};

using CosimObservers = std::vector<CosimObserver*>;

}  // namespace cbar
