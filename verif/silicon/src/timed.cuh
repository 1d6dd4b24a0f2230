// The loop of every timing kernel. Thread 0 of block 0 writes the cycles for n * 16 steps to out[0].
#pragma once
#include "litmus.cuh"

template <class Step>
__device__ inline void timed(u32* out, u32 n, Step step) {
  u32 start = 0;
#pragma unroll 1
  for (u32 round = 0; round <= n; ++round) {
    if (round == 1) start = clock();  // round 0 warms up
#pragma unroll
    for (u32 i = 0; i < 16; ++i) step(i);
  }
  u32 cycles = u32(clock()) - start;
  if (gid() == 0) out[0] = cycles;
}
