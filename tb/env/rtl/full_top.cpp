// The top with the most SMs that an interconnect joins, and shells for its units.
#include <Vcbar_full_top.h>
#include <Vcbar_full_top___024root.h>

#include "tb/env/rtl/shelled_unit.h"

namespace cbar {

std::unique_ptr<Engine> make_full_top_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  return std::make_unique<TopEngine<Vcbar_full_top, ShelledUnits, kMaxLinks>>(sizes, options);
}

}  // namespace cbar
