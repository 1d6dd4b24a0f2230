// Makes any of the four engines.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "sc_models/ports/engine.h"
#include "sc_models/ports/names.h"

namespace cbar {

class Waves;

enum class EngineKind : std::uint8_t { kTlm, kModel, kRtl, kLockstep };

template <>
inline constexpr std::array kNames<EngineKind> = {"tlm", "model", "rtl", "lockstep"};

constexpr bool has_rtl(EngineKind kind) { return kind == EngineKind::kRtl || kind == EngineKind::kLockstep; }

struct EngineOptions {
  EngineKind kind = EngineKind::kLockstep;
  HardwareSizes sizes;
  bool assembled = false;     // One interconnect and the registers; for the RTL, its assembled top.
  std::uint64_t seed = 1;     // Of the RTL's flip-flops and memories before reset.
  bool clock_gating = true;   // Stops the clock of RTL that is idle.
  Waves* waves = nullptr;     // Records each engine that is made, in a scope named after its kind.
  std::string coverage_file;  // See RtlOptions.
};

// `rtl` and `lockstep` come wrapped in the scoreboard. A program that calls this must link one build of the RTL.
std::unique_ptr<Engine> make_engine(const EngineOptions& options);

}  // namespace cbar
