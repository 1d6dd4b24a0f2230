// Seeded, constrained-random traffic at the ports of any engine. It checks only that commands are answered and that
// legal programs end without a fault: the engine's lockstep comparison, scoreboard and assertions do the rest.
#pragma once

#include <cstdint>
#include <functional>

#include "sc_models/ports/engine.h"
#include "tb/env/stimulus/knobs.h"

namespace cbar {

struct StimulusTotals {
  std::uint64_t operations = 0;
  std::uint64_t finished = 0;  // Clusters whose program ran to its end.
  std::uint64_t faulted = 0;
  std::uint64_t aborted = 0;
  std::uint64_t hung = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t resets = 0;
};

// Resets the engine and drives it, so call it inside `simulate`. Throws CheckFailure if the hardware is wrong.
// `points_hit` steers it: a mix is kept while it finds new coverage points, and is then drawn anew.
StimulusTotals run_random_stimulus(Engine& engine, std::uint64_t seed, StimulusKnobs knobs,
                                   const std::function<std::size_t()>& points_hit = {});

}  // namespace cbar
