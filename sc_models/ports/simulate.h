// Runs ordinary sequential code inside the SystemC kernel, where it may tick an engine.
#pragma once

#include <functional>

namespace cbar {

// For a SystemC thread that may run Verilated code, an emulator or a whole program, which expect a main thread's.
inline constexpr int kThreadStackBytes = 8 << 20;

// Starts the simulation with `body` as a thread process, and returns when it does or throws what it throws.
// SystemC elaborates once in a process, so all modules must exist before the first call.
void simulate(const std::function<void()>& body);

}  // namespace cbar
