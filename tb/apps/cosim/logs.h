// The logs of --log-registers and --log-pc, on standard error.
#pragma once

#include <optional>

#include "tb/apps/cosim/firmware_image.h"
#include "tb/apps/cosim/observer.h"

namespace cbar {

// Each access but the console's, with its fields.
class RegisterLog : public CosimObserver {
  void access(const BusAccess& access) override;
};

// Each change of function, and each trap.
class FunctionLog : public CosimObserver {
 public:
  explicit FunctionLog(const FirmwareImage& firmware) : firmware_(firmware) {}

 private:
  void instruction(Cycle now, std::uint32_t pc) override;
  void trap(Cycle now, std::uint32_t pc, const Trap& trap) override;

  const FirmwareImage& firmware_;
  std::optional<const FirmwareSymbol*> function_;
};

}  // namespace cbar
