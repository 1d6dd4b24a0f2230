// The Verilated unit behind one of the shells that scripts/generate-unit-shell writes.
#pragma once

#include <Vcbar_unit.h>
#include <svdpi.h>

#include <cstring>
#include <deque>
#include <string>
#include <utility>

#include "tb/env/rtl/inspector.h"
#include "tb/env/rtl/top_engine.h"

namespace cbar {

struct ShelledUnit {
  ShelledUnit(RtlContext& context, const std::string& shell)
      : model(&context, shell.c_str()), inspector(context, shell + ".cbar_unit", &Vcbar_unit::cbar_inspect) {
    add_to_trace(model, context);
    context.behind_shells[shell] = this;
  }

  void take_edge() {
    set_clock(model, false);
    set_clock(model, true);
    clocked = true;
  }

  Vcbar_unit model;
  UnitInspector inspector;
  bool clocked = false;  // Since this was last cleared.
};

class ShelledUnits {
 public:
  ShelledUnits(RtlContext& context, unsigned sms) {
    for (unsigned sm = 0; sm < sms; ++sm) units_.emplace_back(context, unit_scope(sm));
  }

  const UnitInspector& inspector(unsigned sm) const { return units_[sm].inspector; }
  bool take_change(unsigned sm) { return std::exchange(units_[sm].clocked, false); }

 private:
  std::deque<ShelledUnit> units_;
};

// A port and DPI-C's words both have their lowest bits first.
template <class Port>
void from_shell(const svBitVecVal* words, Port& port) {
  std::memcpy(static_cast<void*>(&port), words, sizeof port);
}

template <class Port>
void to_shell(const Port& port, svBitVecVal* words) {
  words[0] = 0;
  std::memcpy(words, &port, sizeof port);
}

}  // namespace cbar
