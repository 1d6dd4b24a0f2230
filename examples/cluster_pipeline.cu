// One block produces tiles and another, on another SM, consumes them. They meet only at mbarriers: `full` counts the
// bytes that have landed in a stage, and `empty` the threads that have finished with it.
#include <cooperative_groups.h>

#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr unsigned kStages = 2;
constexpr unsigned kTile = 32;  // One word for each thread of a block.

__device__ void wait(uint64_t* barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, parity)) {
  }
}

// Rank 0 sends the numbers from 0 up. sums[t] becomes the sum of the squares of those in tile t.
__global__ void __cluster_dims__(2) cluster_pipeline(unsigned* sums, unsigned tiles) {
  __shared__ uint64_t full[kStages], empty[kStages];
  __shared__ unsigned stages[kStages][kTile];
  cg::cluster_group cluster = cg::this_cluster();

  if (threadIdx.x < kStages) {
    ptx::mbarrier_init(&full[threadIdx.x], 1);
    ptx::mbarrier_init(&empty[threadIdx.x], +kTile);
  }
  cluster.sync();  // The other block's mbarriers are set up.

#pragma unroll 1
  for (unsigned tile = 0; tile < tiles; ++tile) {
    const unsigned stage = tile % kStages;
    const unsigned parity = tile / kStages % 2;
    unsigned* word = &stages[stage][threadIdx.x];
    if (cluster.block_rank() == 0) {
      wait(&empty[stage], parity ^ 1);  // Passes at once on a new mbarrier.
      ptx::st_async(cluster.map_shared_rank(word, 1), tile * kTile + threadIdx.x,
                    cluster.map_shared_rank(&full[stage], 1));
    } else {
      if (threadIdx.x == 0) {
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[stage], 4 * kTile);
      }
      wait(&full[stage], parity);
      atomicAdd(&sums[tile], *word * *word);
      ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
                           cluster.map_shared_rank(&empty[stage], 0));
    }
  }
  cluster.sync();  // The producer outlives the last arrival that is sent to it.
}
