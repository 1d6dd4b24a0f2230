// The address map of TlmBarrier, and the layout of its windows in the host's byte order. docs/tlm.md describes them.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/ports/sizes.h"
#include "sc_models/ports/transactions.h"

namespace cbar {

// A write that includes `operation` issues it.
struct WarpRequest {
  std::uint64_t lanes = 0;
  std::uint64_t mask = 0;
  std::uint32_t tag = 0;
  std::uint32_t count = 0;
  std::uint32_t value = 0;
  std::uint32_t address = 0;
  std::uint32_t slot = 0;
  std::uint32_t operation = 0;
};

struct WarpWindow {
  WarpRequest request;
  std::uint64_t stopped = 0;                       // Live lanes that may not run.
  std::array<std::uint32_t, kMaxLanes> results{};  // Of each lane's last wake.
};

// A write that includes `command` executes it.
struct SlotRequest {
  std::uint64_t warps = 0;
  std::uint64_t shared = 0;  // Where the block's shared memory is, as the memory socket sees it.
  std::uint64_t data = 0;
  std::uint16_t cluster = 0;
  std::uint8_t rank = 0;
  std::uint8_t cluster_size = 0;
  std::uint32_t group_size = 0;
  std::uint32_t word = 0;  // Of the context: its part, warp and item, a byte each.
  std::uint32_t command = 0;
};

struct SlotWindow {
  SlotRequest request;
  std::uint64_t saved = 0;   // The word that the last `save` read.
  std::uint32_t stage = 0;   // A SlotStage.
  std::uint32_t frozen = 0;  // 1 after a fault in the cluster or an abort.
};

// The barrier registers are at address 0.
inline constexpr std::uint64_t kSmWindowsBytes = 0x10000;
inline constexpr std::uint64_t kWarpWindowBytes = 0x200;
inline constexpr std::uint64_t kSlotWindowsOffset = kMaxWarps * kWarpWindowBytes;
inline constexpr std::uint64_t kSlotWindowBytes = 0x40;

constexpr std::uint64_t window_address(SmId sm, WarpId warp) {
  return (index(sm) + 1) * kSmWindowsBytes + index(warp) * kWarpWindowBytes;
}
constexpr std::uint64_t window_address(SmId sm, SlotId slot) {
  return (index(sm) + 1) * kSmWindowsBytes + kSlotWindowsOffset + index(slot) * kSlotWindowBytes;
}

WarpRequest to_request(const Operation& operation);
SlotRequest to_request(const Command& command, std::uint64_t shared = 0);

// A number that is too large for its port stays too large.
Operation to_operation(const WarpRequest& request, WarpId warp);
Command to_command(const SlotRequest& request, SlotId slot);

}  // namespace cbar
