// A kernel that hangs, and its repair. docs/debugging.md goes from the message to the waveform to the fix.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// Every block counts its threads into rank 0, whose first warp clears the counter beforehand.
__global__ void hang(unsigned* total) {
  __shared__ unsigned counter;
  cg::cluster_group cluster = cg::this_cluster();
  if (cluster.thread_rank() < warpSize) {
    counter = 0;
    __syncthreads();  // Wrong: the block's other warps never come here.
  }
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(&counter, 0), 1);
  cluster.sync();
  if (cluster.thread_rank() == 0) *total = counter;
}

// The cluster barrier already orders the store before the additions.
__global__ void repaired(unsigned* total) {
  __shared__ unsigned counter;
  cg::cluster_group cluster = cg::this_cluster();
  if (cluster.thread_rank() < warpSize) counter = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(&counter, 0), 1);
  cluster.sync();
  if (cluster.thread_rank() == 0) *total = counter;
}
