// The GTKWave save file of a waveform: what is on the screen, in which order, and where the marker is.
#pragma once

#include <optional>
#include <string>

#include "tb/env/waves/device_signals.h"

namespace cbar {

// GTKWave will not scroll past the end of a file, so the file must go on this far for a marker to be in view.
inline constexpr Cycle kCyclesAfterMarker = 15;

struct WaveMarker {
  Cycle cycle = 0;
  std::string what;
  std::optional<SmId> sm;  // Its group comes first.
};

// `store` has been replayed. `wave_file` is a name without a folder.
std::string save_file_text(const SignalStore& store, const DeviceSignals& signals, const std::string& wave_file,
                           const std::optional<WaveMarker>& marker, std::vector<WaveMarker> others);

}  // namespace cbar
