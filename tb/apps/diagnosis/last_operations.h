// What was last done to a barrier that is stuck.
#pragma once

#include <string>
#include <vector>

#include "tb/apps/diagnosis/stalls.h"

namespace cbar {

// Adds a few lines, the oldest operation first. None for an obstacle that is not in the barrier hardware.
void write_last_operations(const Obstacle& obstacle, std::vector<std::string>& lines);

}  // namespace cbar
