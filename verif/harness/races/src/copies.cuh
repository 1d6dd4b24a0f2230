// Asynchronous copies for the race kernels. In every kernel n = 0 is correct and n = 1 has one bug.
#pragma once
#include "../../../silicon/src/litmus.cuh"

__device__ inline u32 rank() { return cg::this_cluster().block_rank(); }
__device__ inline void cluster_sync() { cluster_arrive(), cluster_wait(); }
__device__ inline u32* in_peer(u32* p, u32 rank) { return cg::this_cluster().map_shared_rank(p, rank); }
__device__ inline void proxy_fence() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ inline void copy_word(u32* to, const u32* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(smem(to)), "l"(from) : "memory");
}
__device__ inline void bulk_load(u32* to, const u32* from, u32 bytes, u64* b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(smem(to)), "l"(from), "r"(bytes), "r"(smem(b)) : "memory");
}
__device__ inline void bulk_multicast(u32* to, const u32* from, u32 bytes, u64* b, unsigned short ranks) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], %4;"
               ::"r"(smem(to)), "l"(from), "r"(bytes), "r"(smem(b)), "h"(ranks) : "memory");
}
__device__ inline void bulk_store(u32* to, const u32* from, u32 bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
               ::"l"(to), "r"(smem(from)), "r"(bytes) : "memory");
}
__device__ inline void wait_until_read() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
__device__ inline void wait_until_stored() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }

// Fills the first `words` of the buffer, so that a copy which follows a barrier may read them.
__device__ inline void fill_input(u32* out, u32 words) {
  for (u32 i = gid(); i < words; i += gridDim.x * block_size()) out[i] = mix(i, 7);
  proxy_fence();
}

__device__ inline void mbar_inval(u64* b) { asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(smem(b)) : "memory"); }
