// The kernels that the demonstration launches, each as one cluster.
// kernels.ptx comes from: nvcc -std=c++17 -arch=sm_90a -ptx kernels.cu
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// Gives each thread the value of the same thread of the next block.
__device__ unsigned pass_round(unsigned value) {
  __shared__ unsigned values[64];
  const cg::cluster_group cluster = cg::this_cluster();
  values[threadIdx.x] = value;
  cluster.sync();
  value = *cluster.map_shared_rank(&values[threadIdx.x], (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
  return value;
}

// Passes the data round the cluster, adding one at each step.
extern "C" __global__ void ring(unsigned* data, unsigned steps) {
  unsigned* own = &data[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned value = *own;
  for (unsigned step = 0; step < steps; ++step) value = pass_round(value) + 1;
  *own = value;
}

// One step of the ring, which each block starts when the firmware opens its gate. The last gate lets them all end.
extern "C" __global__ void gated(unsigned* data, const volatile unsigned* gates) {
  unsigned* own = &data[blockIdx.x * blockDim.x + threadIdx.x];
  while (!gates[blockIdx.x]) __nanosleep(100);
  *own = pass_round(*own) + 1;
  while (!gates[gridDim.x]) __nanosleep(100);
}

// Deadlocks: one warp waits for a partner at a named barrier, while the partner waits for it at the cluster barrier.
extern "C" __global__ void stuck(unsigned rank, unsigned warp) {
  if (blockIdx.x == rank && threadIdx.x / warpSize == warp) asm volatile("barrier.sync 3, 64;");
  cg::this_cluster().sync();
}
