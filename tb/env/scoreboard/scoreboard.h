// Checks an engine against the reference rules, which it applies in the order of the engine's `commit` outputs.
// It reads no link messages and assumes no latency, so it also passes hardware whose timing has been changed.
#pragma once

#include <memory>

#include "sc_models/ports/engine.h"

namespace cbar {

// The result behaves as `engine` does, but its tick throws CheckFailure before a wrong output can be seen.
std::unique_ptr<Engine> with_scoreboard(std::unique_ptr<Engine> engine);

}  // namespace cbar
