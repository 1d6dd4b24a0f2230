// One rule of the PTX memory model each: scopes, release and acquire patterns, proxies and groups of copies.
#include <cuda/atomic>

#include "copies.cuh"

using Flag = cuda::atomic_ref<u32, cuda::thread_scope_device>;
constexpr auto kRelaxed = cuda::memory_order_relaxed;

// Block 0 writes out[1] and raises the flag out[0]. The last block polls the flag and reads.
template <class Raise, class Poll>
__device__ inline void pass_message(u32* out, Raise raise, Poll poll) {
  if (gid() == 0) out[1] = 42, raise(Flag(out[0]));
  if (bid() == gridDim.x - 1 && tid() == 0) poll(Flag(out[0])), out[2] = out[1] + 1;
}

__device__ inline void await(Flag flag, u32 value = 1) { while (flag.load(cuda::memory_order_acquire) != value) {} }

KERNEL(relaxed_store_of_flag) {
  pass_message(out, [n](Flag f) { n ? f.store(1, kRelaxed) : f.store(1, cuda::memory_order_release); }, [](Flag f) { await(f); });
}

KERNEL(no_fence_after_poll) {
  pass_message(out, [](Flag f) { __threadfence(), f.store(1, kRelaxed); }, [n](Flag f) {
    while (!f.load(kRelaxed)) {}
    if (!n) __threadfence();
  });
}

KERNEL(fence_of_block_scope) {
  pass_message(out, [n](Flag f) { n ? __threadfence_block() : __threadfence(), f.store(1, kRelaxed); }, [](Flag f) { await(f); });
}

// A fence releases only what came before it.
KERNEL(write_after_fence) {
  pass_message(out, [=](Flag f) {
    __threadfence();
    *const_cast<volatile u32*>(out + 3) = 7;
    asm volatile("st.u32 [%0], 43;" ::"l"(out + 1) : "memory");
    if (!n) __threadfence();
    f.store(1, kRelaxed);
  }, [](Flag f) { await(f); });
}

// A third thread's atomic goes on with a release. Its store does not.
KERNEL(store_ends_release) {
  if (bid() == 1 && tid() == 0) {
    while (Flag(out[0]).load(kRelaxed) != 1) {}
    if (n) Flag(out[0]).store(2, kRelaxed);
    else Flag(out[0]).fetch_add(1, kRelaxed);
  }
  pass_message(out, [](Flag f) { f.store(1, cuda::memory_order_release); }, [](Flag f) { __nanosleep(5000), await(f, 2); });
}

// One thread releases for its block, and so has to follow a barrier.
KERNEL(release_for_whole_block) {
  if (bid() == 0) {
    out[64 + tid()] = mix(tid(), 1);
    if (!n) __syncthreads();
    if (tid() == 0) Flag(out[0]).store(1, cuda::memory_order_release);
  } else {
    if (tid() == 0) await(Flag(out[0]));
    __syncthreads();
    out[128 + tid()] = out[127 - tid()];
  }
}

KERNEL(lock_without_fences) {
  if (tid() % 32 != 0) return;
  while (atomicCAS(&out[0], 0, 1) != 0) {}
  if (!n) __threadfence();
  out[1] += gid();
  if (!n) __threadfence();
  atomicExch(&out[0], 0);
}

KERNEL(volatile_flag_without_fences) {
  __shared__ u32 data;
  __shared__ volatile u32 ready;
  if (tid() == 0) ready = data = 0;
  __syncthreads();
  if (tid() == 0) {
    data = 42;
    if (!n) __threadfence_block();
    ready = 1;
  } else if (tid() == 32) {
    while (!ready) {}
    if (!n) __threadfence_block();
    out[0] = data;
  }
}

KERNEL(atomic_of_block_scope) { n ? atomicAdd_block(&out[0], 1) : atomicAdd(&out[0], 1); }

// The first thread's own atomic follows its plain store, but those of the others need not.
KERNEL(cleared_beside_atomics) {
  __shared__ u32 sum;
  if (tid() == 0) sum = 0, atomicAdd(&sum, 5);
  if (n) __nanosleep(500);
  else __syncthreads();
  if (tid() >= 32) atomicAdd(&sum, tid());
  __syncthreads();
  out[tid()] = sum;
}

// The reader's own atomic happens to be the last, but it does not look at the result.
KERNEL(read_beside_atomics) {
  __shared__ u32 sum;
  if (tid() == 0) sum = 0;
  __syncthreads();
  if (tid() == 0) __nanosleep(500);
  if (tid() % 32 == 0) atomicAdd(&sum, tid() + 1);
  if (!n) __syncthreads();
  if (tid() == 0) out[0] = sum;
}

// Data goes to a peer, and the arrival that says so has the default scope, which is the block.
KERNEL(arrival_of_block_scope) {
  __shared__ u32 s[32];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 32);
  cluster_sync();
  in_peer(s, rank() ^ 1)[tid()] = mix(gid(), 1);
  if (n) asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(smem(&full), rank() ^ 1)) : "memory");
  else mbar_arrive_in(&full, rank() ^ 1);
  mbar_wait(&full, 0);
  out[gid()] = s[31 - tid()];
  cluster_sync();
}

// A relaxed arrival on an mbarrier releases only after a fence.
KERNEL(relaxed_mbarrier_arrival) {
  __shared__ u32 s[64];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 64);
  __syncthreads();
  s[tid()] = mix(tid(), 1);
  if (!n) asm volatile("fence.acq_rel.cta;" ::: "memory");
  asm volatile("mbarrier.arrive.relaxed.cta.shared.b64 _, [%0];" ::"r"(smem(&full)) : "memory");
  mbar_wait(&full, 0);
  out[tid()] = s[63 - tid()];
}

KERNEL(write_after_arrival) {
  __shared__ u32 s[32];
  if (tid() >= 32) return bar_sync(1, 64), void(out[tid()] = s[tid() - 32]);
  s[tid()] = 1;
  if (n) bar_arrive(1, 64);
  s[tid()] = mix(tid(), 2);
  if (!n) bar_arrive(1, 64);
}

KERNEL(read_before_cluster_wait) {
  __shared__ u32 s[32];
  s[tid()] = 0;
  cluster_sync();
  s[tid()] = mix(gid(), 2);
  cluster_arrive();
  if (!n) cluster_wait();
  out[gid()] = in_peer(s, rank() ^ 1)[tid()];
  if (n) cluster_wait();
  cluster_sync();
}

// A shuffle makes lanes meet, but is no memory barrier.
KERNEL(shuffle_orders_nothing) {
  __shared__ u32 s[32];
  s[tid()] = mix(tid(), 1);
  const u32 other = __shfl_xor_sync(~0u, tid(), 1);
  if (!n) __syncwarp();
  out[tid()] = s[other];
}

KERNEL(mask_leaves_out_writer) {
  __shared__ u32 s[32];
  s[tid()] = mix(tid(), 1);
  __syncwarp(n ? 0xFFFFu << (tid() & 16) : ~0u);
  out[tid()] = s[(tid() + 1) % 32];
}

// Neighbouring bytes are different locations. Two lanes with different values for one byte race.
KERNEL(two_lanes_one_byte) {
  __shared__ alignas(4) unsigned char s[64];
  s[tid() == 9 ? 9 - n : tid()] = tid() + 1;
  __syncthreads();
  out[tid()] = s[tid() & ~1];
}

// Of 32 warps that read a word, the first does not take part in the barrier before it is overwritten.
KERNEL(first_of_many_readers) {
  __shared__ u32 s[32];
  if (tid() < 32) s[tid()] = 5;
  __syncthreads();
  if (tid() >= 32) __nanosleep(200);
  out[tid()] = s[3];
  if (!n || tid() >= 32) bar_sync(1, 1024 - 32 * n);
  if (tid() == 1023) s[3] = 6;
  __syncthreads();
  out[1024 + tid()] = s[3];
}

// Every value is zero, so no schedule gives a wrong one.
KERNEL(race_on_zeros) {
  __shared__ u32 s[64];
  s[tid()] = out[tid()];
  __syncthreads();
  const u32 other = s[63 - tid()];
  if (!n) __syncthreads();
  s[tid()] = other * 3;
  __syncthreads();
  out[64 + tid()] = s[tid() ^ 1] + tid();
}

// Nothing orders the blocks of a grid.
KERNEL(blocks_overlap) { out[bid() * (32 - n) + tid()] = gid() + 1; }

KERNEL(one_group_too_many_pending) {
  __shared__ u32 s[3][32];
  for (u32 i = 0; i < 3; ++i) out[32 * i + tid()] = mix(tid(), i), copy_word(&s[i][tid()], &out[32 * i + tid()]);
  if (n) asm volatile("cp.async.wait_group 2;" ::: "memory");
  else asm volatile("cp.async.wait_group 1;" ::: "memory");
  out[96 + tid()] = s[0][tid()] + s[1][tid()];
  asm volatile("cp.async.wait_all;" ::: "memory");
}

// A lane waits only for its own copies.
KERNEL(copy_of_another_lane) {
  __shared__ u32 s[32];
  out[tid()] = mix(tid(), 1);
  copy_word(&s[tid()], &out[tid()]);
  asm volatile("cp.async.wait_all;" ::: "memory");
  if (!n) __syncwarp();
  out[32 + tid()] = s[tid() ^ 1];
}

// wait_group.read says that the source is free, not that the data has arrived.
KERNEL(read_back_after_source_wait) {
  __shared__ alignas(16) u32 s[32];
  s[tid()] = mix(tid(), 1);
  proxy_fence();
  __syncthreads();
  if (tid() == 0) bulk_store(out, s, 128), n ? wait_until_read() : wait_until_stored();
  __syncthreads();
  out[32 + tid()] = out[31 - tid()];
}

// The copy reads global memory, and the fence is for shared memory.
KERNEL(proxy_fence_of_other_space) {
  __shared__ alignas(16) u32 s[32];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 1);
  out[tid()] = mix(tid(), 1);
  if (n) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  else asm volatile("fence.proxy.async.global;" ::: "memory");
  __syncthreads();
  if (tid() == 0) mbar_arrive_expect(&full, 128), bulk_load(s, out, 128, &full);
  mbar_wait(&full, 0);
  out[32 + tid()] = s[31 - tid()];
}

// One thread's proxy fence serves all after the barrier, but only itself before it.
KERNEL(proxy_fence_of_one_thread) {
  __shared__ alignas(16) u32 s[64];
  s[tid()] = mix(tid(), 2);
  if (n && tid() == 0) proxy_fence();
  __syncthreads();
  if (!n && tid() == 0) proxy_fence();
  if (tid() == 0) bulk_store(out, s, 256), wait_until_stored();
}

// A copy's completion does not publish what its thread wrote after its arrival.
KERNEL(write_beside_copy) {
  __shared__ alignas(16) u32 s[64];
  __shared__ u32 scale;
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 1), scale = 1;
  fill_input(out, 64);
  __syncthreads();
  if (tid() == 0) {
    if (!n) scale = 3;
    mbar_arrive_expect(&full, 256);
    if (n) scale = 3;
    bulk_load(s, out, 256, &full);
  }
  mbar_wait(&full, 0);
  out[64 + tid()] = s[tid()] * scale;
}
