// The Verilated unit behind one of the shells that scripts/generate-unit-shell writes.
#pragma once

#include <Vcbar_unit.h>
#include <svdpi.h>

#include <cstring>
#include <string>

#include "tb/env/rtl/inspector.h"
#include "tb/env/rtl/model_ports.h"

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
