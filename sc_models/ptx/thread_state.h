// The values that the 32 threads of a warp own: registers, local memory and call stacks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cbar {

// One 32-bit register of every lane.
struct alignas(64) RegisterRow {
  std::array<std::uint32_t, 32> lanes{};
};

struct ThreadState {
  std::vector<RegisterRow> rows;
};

}  // namespace cbar
