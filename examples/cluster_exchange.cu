// The blocks of a cluster count primes, then read each other's counts straight from shared memory.
// Larger numbers take longer to test, so the early blocks wait for the last one at the cluster barrier.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__device__ bool is_prime(unsigned number) {
  for (unsigned divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number >= 2;
}

// Each thread tests one number. primes[b] becomes the number of primes in the blocks 0 to b.
__global__ void cluster_exchange(unsigned* primes) {
  __shared__ unsigned count;
  cg::cluster_group cluster = cg::this_cluster();

  const unsigned found = __syncthreads_count(is_prime(cluster.thread_rank()));
  if (threadIdx.x == 0) count = found;
  cluster.sync();  // Every block has published its count.

  if (threadIdx.x <= cluster.block_rank())
    atomicAdd(&primes[blockIdx.x], *cluster.map_shared_rank(&count, threadIdx.x));
  cluster.sync();  // No block leaves while another still reads its shared memory.
}
