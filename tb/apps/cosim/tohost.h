// The `tohost` and `fromhost` words of Spike's host interface, by which test programs print and end.
#pragma once

#include "tb/apps/cosim/cosim_end.h"
#include "tb/apps/cosim/firmware_image.h"
#include "tb/apps/cosim/plain_memory.h"

namespace cbar {

class Tohost {
 public:
  Tohost(const FirmwareImage& firmware, const PlainMemory& memory, CosimEnd& end)
      : to_(firmware.address_of("tohost")), from_(firmware.address_of("fromhost")), memory_(memory), end_(end) {}

  // A request is written in two halves, so it counts when a second poll finds the same.
  void poll();

 private:
  std::optional<std::uint64_t> serve(std::uint64_t request);
  bool system_call(std::uint32_t address);

  std::optional<std::uint32_t> to_, from_;
  const PlainMemory& memory_;
  CosimEnd& end_;
  std::uint64_t seen_ = 0;
};

}  // namespace cbar
