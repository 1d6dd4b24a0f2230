// The top with shells for its units, in place of flat_top.cpp.
#include <Vcbar_top.h>
#include <Vcbar_top___024root.h>

#include "tb/env/rtl/shelled_unit.h"

namespace cbar {

std::unique_ptr<Engine> make_top_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  return std::make_unique<TopEngine<Vcbar_top, ShelledUnits, kBuiltSizes.sms>>(sizes, options);
}

}  // namespace cbar
