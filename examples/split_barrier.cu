// A warp arrives at the cluster barrier and, rather than stop there, does other work for as long as the barrier's
// status shows that the slow group is still to come.
#include <cooperative_groups.h>

#include "cbar.cuh"

namespace cg = cooperative_groups;

constexpr unsigned kChores = 64;
constexpr unsigned kSlowGroup = 1;

// Every block does all the chores, which add 1 to kChores to its total, and then adds what the last block has found.
// early[b] becomes the number of chores that block b did in time that a plain cluster.sync() would have lost.
__global__ void split_barrier(unsigned* totals, unsigned* early, unsigned delay) {
  __shared__ unsigned found;
  cg::cluster_group cluster = cg::this_cluster();
  const unsigned last = cluster.num_blocks() - 1;

  if (cluster.block_rank() == last) __nanosleep(delay);  // Stands for a long search.
  found = 10000 * cluster.block_rank();
  cluster.barrier_arrive();

  unsigned done = 0, total = 0;
  while (done < kChores && !cbar::all_arrived(cbar_cluster_status(), kSlowGroup)) total += ++done;
  early[blockIdx.x] = done;

  cluster.barrier_wait();
  total += *cluster.map_shared_rank(&found, last);
  while (done < kChores) total += ++done;
  totals[blockIdx.x] = total;
  cluster.sync();
}
