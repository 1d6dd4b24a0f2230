// Working code that a checker might take for a race. These kernels have no bug, and n does not matter.
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "copies.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

// The last block draws the last ticket, has no fence after it, and clears the counter with a plain store.
KERNEL(last_block_by_ticket) {
  __shared__ bool last;
  if (tid() == 0) {
    out[2 + bid()] = mix(bid(), 9);
    __threadfence();
    last = atomicInc(&out[0], gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last) return;
  if (tid() < gridDim.x) atomicAdd(&out[1], out[2 + tid()]);
  if (tid() == 0) out[0] = 0;
}

// Every thread of the grid fills a table with the same values, and reads it with no barrier.
KERNEL(all_fill_one_table) {
  __shared__ u32 table[8];
#pragma unroll 1
  for (u32 i = 0; i < 8; ++i) table[i] = mix(i, 1), out[i] = mix(i, 2);
  out[8 + gid()] = table[tid() % 8] + out[tid() % 8];
}

// A vector load covers a word that nobody writes, and that nothing uses.
KERNEL(widened_load) {
  __shared__ alignas(16) u32 s[4];
  if (tid() < 3) s[tid()] = mix(tid(), 1);
  __syncthreads();
  [[maybe_unused]] u32 a, b, c, unused;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(unused) : "r"(smem(s)));
  out[tid()] = a + b + c;
}

// The reader of a volatile flag takes it down with a plain store.
KERNEL(flag_taken_down) {
  if (gid() == 0) *const_cast<volatile u32*>(out) = 1;
  if (gid() != 32) return;
  while (*const_cast<volatile u32*>(out) == 0) {}
  asm volatile("st.u32 [%0], 2;" ::"l"(out) : "memory");
}

// Each block waits for the sum of those before it.
KERNEL(chained_scan) {
  cuda::atomic_ref<u32, cuda::thread_scope_device> turn(out[0]);
  if (tid() == 0) while (turn.load(cuda::memory_order_acquire) != bid()) {}
  __syncthreads();
  out[32 + gid()] = mix(bid() > 0 ? out[32 + gid() - 1 - 2 * tid()] : 0, gid());
  __syncthreads();
  if (tid() == 0) turn.store(bid() + 1, cuda::memory_order_release);
}

KERNEL(library_semaphore_and_latch) {
  __shared__ cuda::binary_semaphore<cuda::thread_scope_block> lock;
  using Latch = cuda::latch<cuda::thread_scope_block>;
  __shared__ alignas(Latch) char storage[sizeof(Latch)];
  __shared__ u32 sum;
  if (tid() == 0) new (&lock) cuda::binary_semaphore<cuda::thread_scope_block>(1), sum = 0;
  if (tid() == 1) new (storage) Latch(block_size());
  __syncthreads();
  if (tid() % 16 == 0) lock.acquire(), sum += tid(), lock.release();
  reinterpret_cast<Latch*>(storage)->arrive_and_wait();
  out[tid()] = sum;
}

// A barrier with a completion function is made of atomics.
KERNEL(library_barrier_with_completion) {
  __shared__ u32 s[64], total;
  const auto add_up = [] {
    for (u32 value : s) total += value;
  };
  using Barrier = cuda::barrier<cuda::thread_scope_block, decltype(add_up)>;
  __shared__ alignas(Barrier) char storage[sizeof(Barrier)];
  if (tid() == 0) new (storage) Barrier(block_size(), add_up), total = 0;
  __syncthreads();
  for (u32 i = 0, v = tid(); i < 3; ++i) {
    s[tid()] = v;
    reinterpret_cast<Barrier*>(storage)->arrive_and_wait();
    out[tid()] = v = mix(v, total);
  }
}

// One warp produces and two consume, through a partitioned cuda::pipeline.
KERNEL(library_roles) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ u32 tile[2][32];
  fill_input(out, 160);
  __syncthreads();
  const bool produces = tid() < 32;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state,
                                  produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  u32 v = 0;
#pragma unroll 1
  for (u32 i = 0; i < 5; ++i) {
    if (produces) {
      pipe.producer_acquire();
      cuda::memcpy_async(&tile[i % 2][tid()], &out[32 * i + tid()], cuda::aligned_size_t<4>(4), pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      v = mix(v, tile[i % 2][(tid() + 7) % 32]);
      pipe.consumer_release();
    }
  }
  out[160 + tid()] = v;
}

KERNEL(library_scans_of_large_tiles) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  u32 v = gid();
#pragma unroll 1
  for (u32 i = 0; i < 3; ++i) {
    v = mix(v, cg::inclusive_scan(tile, v));
    v = mix(v, tile.shfl(v, 37) + tile.any(v & 1));
    v = mix(v, cg::reduce(tile, v, cg::greater<u32>()));
  }
  out[gid()] = v;
}
