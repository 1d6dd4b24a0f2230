// What CMake built into this library of the RTL, and the engines that it may hold.
#pragma once

#include "tb/env/rtl/rtl_engine.h"

namespace cbar {

// Those of the top. The parts have kMaxLinks links, and any number of SMs and of link stages.
inline constexpr HardwareSizes kBuiltSizes{.sms = CBAR_RTL_TOP_SMS,
                                           .links = CBAR_RTL_TOP_SMS,
                                           .lanes = CBAR_RTL_LANES,
                                           .warps = CBAR_RTL_WARPS,
                                           .slots = CBAR_RTL_SLOTS,
                                           .block_warps = CBAR_RTL_BLOCK_WARPS,
                                           .options = {.mbarriers = CBAR_RTL_MBARRIERS != 0,
                                                       .warp_sync = CBAR_RTL_WARP_SYNC != 0,
                                                       .groups = CBAR_RTL_GROUPS != 0,
                                                       .contexts = CBAR_RTL_CONTEXTS != 0,
                                                       .snapshots = CBAR_RTL_SNAPSHOTS != 0,
                                                       .input_queues = CBAR_RTL_INPUT_QUEUES != 0,
                                                       .queue_depth = CBAR_RTL_QUEUE_DEPTH,
                                                       .sync_masks = CBAR_RTL_SYNC_MASKS},
                                           .up_stages = {CBAR_RTL_UP_STAGES},
                                           .down_stages = {CBAR_RTL_DOWN_STAGES}};

inline constexpr RtlFeatures kBuiltFeatures{.parts = CBAR_RTL_HAS_PARTS != 0,
                                            .assembled = CBAR_RTL_HAS_TOP != 0,
                                            .trace = CBAR_RTL_HAS_TRACE != 0,
                                            .coverage = CBAR_RTL_HAS_COVERAGE != 0,
                                            .full_top = CBAR_RTL_HAS_FULL_TOP != 0};

std::unique_ptr<Engine> make_parts_engine(const HardwareSizes& sizes, const RtlOptions& options);
std::unique_ptr<Engine> make_full_top_engine(const HardwareSizes& sizes, const RtlOptions& options);
std::unique_ptr<Engine> make_top_engine(const HardwareSizes& sizes, const RtlOptions& options);

}  // namespace cbar
