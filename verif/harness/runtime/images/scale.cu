// The kernel in each of this folder's images.
__device__ unsigned factor = 3;

extern "C" __global__ void scale(unsigned* values) {
  __shared__ unsigned mine[64];
  mine[threadIdx.x] = values[threadIdx.x] * factor;
  __syncthreads();
  values[threadIdx.x] = mine[63 - threadIdx.x];
}
