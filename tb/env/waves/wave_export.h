// Writes the history in a SignalStore as a wave file.
#pragma once

#include <string>

#include "tb/env/waves/signal_store.h"

namespace cbar {

// `rtl_trace`, unless it is empty, names the VCD that the Verilated RTL has written. Its signals go into the scope
// rtl.internals, on the same time base. The last values are held until `end`.
void export_waves(SignalStore& store, const std::string& path, const std::string& rtl_trace, Cycle end);

}  // namespace cbar
