// What the windows of TlmBarrier hold. It knows the hardware by its ports alone, so any engine may be behind them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sc_models/reference/port_tracker.h"
#include "sc_models/tlm/timed_outputs.h"
#include "sc_models/tlm/tlm_windows.h"

namespace cbar {

// An address in a window.
struct WindowAddress {
  SmId sm{};
  bool of_warp = false;
  unsigned number = 0;  // Of the warp or the slot.
  std::uint64_t offset = 0;

  std::uint64_t request_bytes() const { return of_warp ? sizeof(WarpRequest) : sizeof(SlotRequest); }
  std::uint64_t window_bytes() const { return of_warp ? sizeof(WarpWindow) : sizeof(SlotWindow); }
};

class WindowFile {
 public:
  WindowFile(const HardwareSizes& sizes, TimedOutputs& timed) : ports_(sizes), sms_(sizes.sms), timed_(timed) {}

  std::optional<WindowAddress> decode(std::uint64_t address) const;

  // From the address to the end of its window.
  std::span<unsigned char> bytes(const WindowAddress& at);

  // What the window's request would drive, and the duty that this would break.
  SmInputs request(const WindowAddress& at) const;
  std::string_view broken_duty(const SmInputs& request) const;

  // Follows the ports.
  void accept(const SmInputs& request);
  void observe(SmId sm, const SmOutputs& outputs, const sc_core::sc_time& time);

  // Empties the windows, and notifies every event so that nobody sleeps for ever.
  void reset();

  std::uint64_t shared_memory(SmId sm, SlotId slot) const { return sms_[index(sm)].shared[index(slot)]; }
  const sc_core::sc_event& woken(SmId sm, WarpId warp) const { return sms_.at(index(sm)).woken.at(index(warp)); }
  const sc_core::sc_event& changed(SmId sm, SlotId slot) const { return sms_.at(index(sm)).changed.at(index(slot)); }

 private:
  struct Sm {
    std::array<WarpWindow, kMaxWarps> warps{};
    std::array<SlotWindow, kMaxSlots> slots{};
    std::array<std::uint64_t, kMaxSlots> shared{};
    std::array<sc_core::sc_event, kMaxWarps> woken;
    std::array<sc_core::sc_event, kMaxSlots> changed;
  };

  LaneMask stopped_lanes(SmId sm, WarpId warp) const;
  void freeze(SmId sm, SlotId slot);

  PortTracker ports_;
  std::vector<Sm> sms_;
  TimedOutputs& timed_;
};

}  // namespace cbar
