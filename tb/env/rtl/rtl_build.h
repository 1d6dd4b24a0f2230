// What CMake built into this library of the RTL, and the two engines that it may hold.
#pragma once

#include "tb/env/rtl/rtl_engine.h"

namespace cbar {

// Those of the top. The parts have kMaxLinks links and any number of SMs.
inline constexpr HardwareSizes kBuiltSizes{.sms = CBAR_RTL_TOP_SMS,
                                           .links = CBAR_RTL_TOP_SMS,
                                           .lanes = CBAR_RTL_LANES,
                                           .warps = CBAR_RTL_WARPS,
                                           .slots = CBAR_RTL_SLOTS,
                                           .block_warps = CBAR_RTL_BLOCK_WARPS};

inline constexpr RtlFeatures kBuiltFeatures{.parts = CBAR_RTL_HAS_PARTS != 0,
                                            .assembled = CBAR_RTL_HAS_TOP != 0,
                                            .trace = CBAR_RTL_HAS_TRACE != 0,
                                            .coverage = CBAR_RTL_HAS_COVERAGE != 0};

std::unique_ptr<Engine> make_parts_engine(const HardwareSizes& sizes, const RtlOptions& options);
std::unique_ptr<Engine> make_top_engine(const HardwareSizes& sizes, const RtlOptions& options);

}  // namespace cbar
