// One block sums an array. A warp stalls on each load, so the more warps share the work, the more loads are in flight.
__global__ void latency_hiding(unsigned* sum, const unsigned* values, unsigned count) {
  unsigned mine = 0;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) mine += values[i];
  mine = __reduce_add_sync(~0u, mine);
  if (threadIdx.x % warpSize == 0) atomicAdd(sum, mine);
}
