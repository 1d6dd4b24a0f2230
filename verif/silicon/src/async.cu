// Asynchronous copies and the less common remote mbarrier operations.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "litmus.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

#define REDUCE_ASYNC(operation, constraint, cell, value)                                                          \
  asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes." operation " [%0], %1, [%2];" \
               ::"r"(in_block(smem(cell), next)), constraint(value), "r"(in_block(smem(&full), next)) : "memory")

__device__ inline void proxy_fence() { asm volatile("fence.proxy.async;" ::: "memory"); }
__device__ inline u32 next_rank() { return (cg::this_cluster().block_rank() + 1) % cg::this_cluster().num_blocks(); }

// Gives the block `words` words of input, which follow the grid's results in out.
__device__ inline u32* make_input(u32* out, u32 words) {
  u32* input = out + gridDim.x * block_size() + bid() * words;
  for (u32 i = tid(); i < words; i += block_size()) input[i] = mix(i * 77777, bid());
  __threadfence();
  proxy_fence();
  __syncthreads();
  return input;
}

// Every kind of red.async, from each block into the next.
KERNEL(reduce_async) {
  __shared__ u64 full, wide;
  __shared__ u32 cell[8];
  auto cluster = cg::this_cluster();
  u32 next = next_rank(), v = gid();
  if (tid() == 0) mbar_init(&full, 1), mbar_publish();
  for (u32 i = 0; i < n; ++i) {
    if (tid() < 8) cell[tid()] = tid() < 6 ? mix(v, i) : i;
    if (tid() == 0) wide = v, mbar_arrive_expect(&full, block_size() * (sizeof cell + sizeof wide));
    cluster.sync();
    v = mix(dawdle(v, gid() / 32 + i), 1);
    REDUCE_ASYNC("add.u32", "r", &cell[0], v);
    REDUCE_ASYNC("min.s32", "r", &cell[1], v);
    REDUCE_ASYNC("max.u32", "r", &cell[2], v);
    REDUCE_ASYNC("and.b32", "r", &cell[3], ~(1u << v % 16));
    REDUCE_ASYNC("or.b32", "r", &cell[4], 1u << v % 16);
    REDUCE_ASYNC("xor.b32", "r", &cell[5], v);
    REDUCE_ASYNC("inc.u32", "r", &cell[6], 10u);
    REDUCE_ASYNC("dec.u32", "r", &cell[7], 12u);
    REDUCE_ASYNC("add.u64", "l", &wide, u64(v));
    mbar_wait(&full, i & 1);
    v = mix(mix(v, cell[tid() % 8]), u32(wide >> 16));
    cluster.sync();
  }
  out[gid()] = v;
}

// The cluster's threads report to rank 0. The highest drop out of its barrier, 20 more each round.
KERNEL(remote_drop) {
  __shared__ u64 reported;
  __shared__ u32 inbox[128];
  auto cluster = cg::this_cluster();
  u32 me = cluster.thread_rank(), v = gid();
  if (me == 0) mbar_init(&reported, cluster.num_threads()), mbar_publish();
  for (u32 i = 0, staying = cluster.num_threads(); i < n; ++i, staying -= 20) {
    cluster.sync();
    if (me < staying) {
      cluster.map_shared_rank(inbox, 0)[me] = v = dawdle(v + 1, me / 32 + i);
      if (me + 20 < staying) mbar_arrive_in(&reported, 0);
      else asm volatile("mbarrier.arrive_drop.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_block(smem(&reported), 0)) : "memory");
    }
    if (me < 32) {
      mbar_wait(&reported, i & 1);
      v = mix(v, inbox[staying - 1 - me]);
    }
  }
  cluster.sync();
  out[gid()] = v;
}

// The sender, not the receiver, announces the bytes, and completes some of them by hand.
KERNEL(remote_expect) {
  __shared__ u64 full;
  __shared__ u32 inbox[2][64];
  auto cluster = cg::this_cluster();
  u32 next = next_rank(), theirs = in_block(smem(&full), next), v = gid();
  if (tid() == 0) mbar_init(&full, block_size()), mbar_publish();
  for (u32 i = 0; i < n; ++i) {
    cluster.sync();
    asm volatile("mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%0], 16;" ::"r"(theirs) : "memory");
    store_async(&inbox[0][tid()], v, &full, next);
    asm volatile("mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [%0], 4;" ::"r"(theirs) : "memory");
    store_async(&inbox[1][tid()], dawdle(v + 1, gid() / 32 + i), &full, next);
    asm volatile("mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%0], 12;" ::"r"(theirs) : "memory");
    mbar_wait(&full, i & 1);
    v = mix(mix(v, inbox[0][63 - tid()]), inbox[1][tid() ^ 33]);
  }
  cluster.sync();
  out[gid()] = v;
}

// One bulk copy a round, from each block's shared memory to the next block's.
KERNEL(peer_bulk) {
  __shared__ u64 full;
  __shared__ alignas(16) u32 outbox[64], inbox[64];
  auto cluster = cg::this_cluster();
  u32 next = next_rank(), v = gid();
  if (tid() == 0) mbar_init(&full, 1), mbar_publish();
  for (u32 i = 0; i < n; ++i) {
    outbox[tid()] = dawdle(v + 1, gid() / 32 + i);
    if (tid() == 0) mbar_arrive_expect(&full, sizeof inbox);
    proxy_fence();
    cluster.sync();
    if (tid() == 0)
      asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                   ::"r"(in_block(smem(inbox), next)), "r"(smem(outbox)), "r"(in_block(smem(&full), next)) : "memory");
    mbar_wait(&full, i & 1);
    v = mix(v, inbox[63 - tid()]);
    cluster.sync();
  }
  out[gid()] = v;
}

// Two tiles take turns to go to global memory; a tile is refilled when its copy has read it.
KERNEL(bulk_store) {
  __shared__ alignas(16) u32 tile[2][64];
  u32* rows = out + gridDim.x * 64 + bid() * 64 * n;
  u32 v = gid();
  for (u32 i = 0; i < n; ++i) {
    if (tid() == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    __syncthreads();
    tile[i & 1][tid()] = v = mix(v, i);
    proxy_fence();
    __syncthreads();
    if (tid() == 0)
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;"
                   ::"l"(__cvta_generic_to_global(rows + 64 * i)), "r"(smem(tile[i & 1])) : "memory");
  }
  if (tid() == 0) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
  __syncthreads();
  out[gid()] = mix(v, __ldcg(&rows[64 * n - 1 - tid()]));
}

__device__ inline void copy_word(u32* to, const u32* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(smem(to)), "l"(__cvta_generic_to_global(from)) : "memory");
}
__device__ inline void copy_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Groups of cp.async of each size, an empty group, and a copy that is partly filled with zeros.
KERNEL(copy_groups) {
  __shared__ alignas(16) u32 one[64], two[64][2], four[64][4];
  u32* input = make_input(out, 256);
  u32 v = gid();
  for (u32 i = 0; i < n; ++i) {
    u32* mine = input + (tid() + 7 * i) % 64 * 4;
    copy_word(&one[tid()], mine + 3);
    copy_commit();
    copy_commit();
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(smem(two[tid()])), "l"(__cvta_generic_to_global(mine)) : "memory");
    copy_commit();
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 ::"r"(smem(four[tid()])), "l"(__cvta_generic_to_global(mine)), "r"((tid() + i) % 5 * 4) : "memory");
    asm volatile("cp.async.wait_group 2;" ::: "memory");
    v = mix(v, one[tid()]);
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    v = mix(v, two[tid()][1]);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (u32 word : four[63 - tid()]) v = mix(v, word);
    __syncthreads();
  }
  out[gid()] = v;
}

// The copies arrive on an mbarrier. With .noinc that arrival is the thread's own; without, it is one more.
template <bool kNoIncrement>
__device__ inline void copy_and_arrive(u32* out, u32 n) {
  __shared__ u64 full;
  __shared__ u32 tile[64];
  if (tid() == 0) mbar_init(&full, block_size());
  u32* input = make_input(out, 64 * n);
  u32 v = gid();
  for (u32 i = 0; i < n; ++i) {
    v = dawdle(v, tid() / 32 + i);
    copy_word(&tile[tid()], input + 64 * i + tid());
    if (kNoIncrement) {
      asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(smem(&full)) : "memory");
    } else {
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(smem(&full)) : "memory");
      mbar_arrive(&full);
    }
    mbar_wait(&full, i & 1);
    v = mix(v, tile[63 - tid()]);
    __syncthreads();
  }
  out[gid()] = v;
}
KERNEL(copy_arrive) { copy_and_arrive<false>(out, n); }
KERNEL(copy_arrive_noinc) { copy_and_arrive<true>(out, n); }

// The lanes of one instruction name eight mbarriers. Each joins every eighth thread of the block.
KERNEL(lane_barriers) {
  __shared__ u64 b[8];
  __shared__ u32 s[2][96];
  if (tid() < 8) mbar_init(&b[tid()], block_size() / 8);
  __syncthreads();
  u32 v = gid();
  for (u32 i = 0; i < n; ++i) {
    s[i & 1][tid()] = dawdle(v + 1, tid() / 32 + i);
    mbar_arrive(&b[tid() % 8]);
    mbar_wait(&b[tid() % 8], i & 1);
    v = mix(v, s[i & 1][(tid() + 40) % 96]);
  }
  out[gid()] = v;
}

// libcu++'s two-stage pipeline for a block.
KERNEL(library_pipeline) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ u32 tile[2][64];
  auto block = cg::this_thread_block();
  u32* input = make_input(out, 64 * n);
  auto pipe = cuda::make_pipeline(block, &state);
  u32 v = gid();
#pragma unroll 1
  for (u32 i = 0, fetched = 0; i < n; ++i) {
#pragma unroll 1
    for (; fetched < n && fetched < i + 2; ++fetched) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, tile[fetched & 1], input + 64 * fetched, cuda::aligned_size_t<4>(256), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    v = mix(dawdle(v, tid() / 32 + i), tile[i & 1][63 - tid()]);
    pipe.consumer_release();
  }
  out[gid()] = v;
}

// cuda::memcpy_async on a cuda::barrier: a bulk copy where it is aligned to 16 bytes, cp.async where to 4.
KERNEL(library_copy) {
  __shared__ cuda::barrier<cuda::thread_scope_block> b;
  __shared__ alignas(16) u32 wide[64], narrow[64];
  auto block = cg::this_thread_block();
  if (tid() == 0) init(&b, block_size());
  u32* input = make_input(out, 64 * n + 4);
  u32 v = gid();
#pragma unroll 1
  for (u32 i = 0; i < n; ++i) {
    cuda::memcpy_async(block, wide, input + 64 * i, cuda::aligned_size_t<16>(256), b);
    cuda::memcpy_async(block, narrow, input + 64 * i + 1, cuda::aligned_size_t<4>(256), b);
    b.arrive_and_wait();
    v = mix(mix(v, wide[63 - tid()]), narrow[tid() ^ 35]);
    block.sync();
  }
  out[gid()] = v;
}

// Cooperative Groups' copies, one of them a round ahead.
KERNEL(group_copy) {
  __shared__ u32 tile[2][64];
  auto block = cg::this_thread_block();
  u32* input = make_input(out, 64 * n + 64);
  u32 v = gid();
  cg::memcpy_async(block, tile[0], input, 256);
#pragma unroll 1
  for (u32 i = 0; i < n; ++i) {
    cg::memcpy_async(block, tile[~i & 1], input + 64 * i + 64, 256);
    cg::wait_prior<1>(block);
    v = mix(v, tile[i & 1][63 - tid()]);
    block.sync();
  }
  cg::wait(block);
  out[gid()] = mix(v, tile[n & 1][tid() ^ 32]);
}
