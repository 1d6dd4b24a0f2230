// A long computation fills the device while a short display kernel has to run once a frame.

// Counts the block's threads `rounds` times over, so it is nearly always in the middle of a barrier.
__global__ void compute(unsigned* totals, unsigned rounds) {
  unsigned total = 0;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) total += __syncthreads_count(1);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

__global__ void display(unsigned* pixels) { atomicAdd(&pixels[threadIdx.x], 1); }
