// What the patterns share. Thread 0 of block 0 writes the cycles for n * 16 steps to out[0].
#pragma once
#include "timed.cuh"

// One step a trip. Every thread's `v` is needed in the end, so that the compiler keeps the work.
template <class T, class Step>
__device__ inline void rolled(u32* out, u32 n, T& v, Step step) {
  u32 start = 0;
#pragma unroll 1
  for (u32 i = 0; i < (n + 1) * 16; ++i) {
    if (i == 16) start = clock();
    step(i);
  }
  u32 cycles = u32(clock()) - start;
  if (threadIdx.x == 0 && blockIdx.x == 0) out[0] = cycles;
  if (v == T(0x7ffffff1)) out[1] = 1;
}

// Four steps a trip, among which the assembler may move instructions.
template <class T, class Step>
__device__ inline void unrolled(u32* out, u32 n, T& v, Step step) {
  u32 start = 0;
#pragma unroll 1
  for (u32 trip = 0; trip < (n + 1) * 4; ++trip) {
    if (trip == 4) start = clock();
#pragma unroll
    for (u32 i = 0; i < 4; ++i) step(4 * trip + i);
  }
  u32 cycles = u32(clock()) - start;
  if (threadIdx.x == 0 && blockIdx.x == 0) out[0] = cycles;
  if (v == T(0x7ffffff1)) out[1] = 1;
}

__device__ inline u32 rank() { return cg::this_cluster().block_rank(); }
__device__ inline u32 ranks() { return cg::this_cluster().num_blocks(); }
__device__ inline void cluster_sync() { cg::this_cluster().sync(); }
__device__ inline void cluster_meet() { asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory"); }
__device__ inline void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

template <class T>
__device__ inline T* at_rank(T* p, u32 block) { return cg::this_cluster().map_shared_rank(p, block); }

// Thread 0 makes `count` objects, and the cluster waits for that.
__device__ inline void mbar_setup(u64* b, u32 count, u32 arrivals) {
  if (threadIdx.x == 0) {
    for (u32 i = 0; i < count; ++i) mbar_init(b + i, arrivals);
    mbar_publish();
  }
  cluster_sync();
}

// These two order memory only within the block, as CUTLASS's pipelines do.
__device__ inline void mbar_await(u64* b, u32 parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(smem(b)), "r"(parity) : "memory");
}
__device__ inline void mbar_signal(u64* b, u32 block) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(smem(b), block)) : "memory");
}

__device__ inline void bulk_load(void* to, const void* from, u32 bytes, u64* b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(smem(to)), "l"(from), "r"(bytes), "r"(smem(b)) : "memory");
}
__device__ inline void bulk_send(void* to, const void* from, u32 bytes, u64* b, u32 block) {
  asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(in_block(smem(to), block)), "r"(smem(from)), "r"(bytes), "r"(in_block(smem(b), block)) : "memory");
}
__device__ inline void bulk_store(void* to, const void* from, u32 bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
               ::"l"(to), "r"(smem(from)), "r"(bytes) : "memory");
}
__device__ inline void store_async4(uint4* p, u32 v, u64* b, u32 block) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %1, %1, %1}, [%2];"
               ::"r"(in_block(smem(p), block)), "r"(v), "r"(in_block(smem(b), block)) : "memory");
}
