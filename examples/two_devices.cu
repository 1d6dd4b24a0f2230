// Two cooperative grids, each on its own device, keep in step through a counter in the global memory that they share.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr unsigned kDevices = 2;

// Each grid gathers itself, one thread of each meets the other's, and each grid is let go.
__device__ void sync_devices(unsigned* arrivals, unsigned round) {
  cg::grid_group grid = cg::this_grid();
  grid.sync();
  if (grid.thread_rank() == 0) {
    __threadfence_system();
    atomicAdd_system(arrivals, 1);
    while (atomicAdd_system(arrivals, 0) < kDevices * (round + 1)) __nanosleep(100);
    __threadfence_system();
  }
  grid.sync();
}

// The devices take turns. Every thread adds the entry that the other device has finished to the next one.
__global__ void two_devices(unsigned* powers, unsigned* arrivals, unsigned device, unsigned rounds) {
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
    if (round % kDevices == device) atomicAdd_system(&powers[round + 1], powers[round]);
    sync_devices(arrivals, round);
  }
}
