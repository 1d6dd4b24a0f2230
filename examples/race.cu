// A block writes a tile, and one thread sends it to global memory by a bulk copy. The result is right in every
// simulation and in most runs on a GPU, but the copy may read the tile's old bytes.
#include <cuda/ptx>

namespace ptx = cuda::ptx;

template <bool kFence>
__device__ inline void store_squares(unsigned* squares) {
  __shared__ alignas(16) unsigned tile[8];
  tile[threadIdx.x] = threadIdx.x * threadIdx.x;
  if (kFence) ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (threadIdx.x != 0) return;
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, squares, tile, sizeof tile);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

__global__ void race(unsigned* squares) { store_squares<false>(squares); }
__global__ void repaired(unsigned* squares) { store_squares<true>(squares); }
