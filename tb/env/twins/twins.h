// The Verilated RTL behind the ports of the pin-level models, so that either takes the other's place.
// Sizes that the RTL was not built for are reported as /cbar/size. A failed assertion throws CheckFailure.
#pragma once

#include "sc_models/pins/interconnect_pins.h"
#include "sc_models/pins/top_pins.h"
#include "sc_models/pins/unit_pins.h"
#include "tb/env/twins/rtl_cores.h"

namespace cbar {

class UnitRtl final : public UnitPins {
 public:
  UnitRtl(const sc_core::sc_module_name& name, const HardwareSizes& sizes) : UnitPins(name, sizes, make_rtl_unit) {}
};

class InterconnectRtl final : public InterconnectPins {
 public:
  InterconnectRtl(const sc_core::sc_module_name& name, const HardwareSizes& sizes)
      : InterconnectPins(name, sizes, make_rtl_interconnect) {}
};

class TopRtl final : public TopPins {
 public:
  TopRtl(const sc_core::sc_module_name& name, const HardwareSizes& sizes) : TopPins(name, sizes, make_rtl_top) {}
};

}  // namespace cbar
