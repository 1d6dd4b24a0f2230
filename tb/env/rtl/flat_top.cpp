// The top as one Verilated model, units included.
#include <Vcbar_top.h>
#include <Vcbar_top___024root.h>

#include "tb/env/rtl/inspector.h"
#include "tb/env/rtl/top_engine.h"

namespace cbar {
namespace {

class InnerUnits {
 public:
  InnerUnits(RtlContext& context, unsigned sms) {
    for (unsigned sm = 0; sm < sms; ++sm) inspectors_.emplace_back(context, unit_scope(sm), &Vcbar_top::cbar_inspect);
  }

  const UnitInspector& inspector(unsigned sm) const { return inspectors_[sm]; }
  static bool take_change(unsigned /*sm*/) { return true; }

 private:
  std::vector<UnitInspector> inspectors_;
};

}  // namespace

std::unique_ptr<Engine> make_top_engine(const HardwareSizes& sizes, const RtlOptions& options) {
  return std::make_unique<TopEngine<Vcbar_top, InnerUnits, kBuiltSizes.sms>>(sizes, options);
}

}  // namespace cbar
