// Each kernel isolates one mechanism of docs/timing.md. One warp gives its latency, and many its interval.
#include "pattern.cuh"

#define STEPS(name, setup, ...)                       \
  KERNEL(name) {                                      \
    __shared__ alignas(16) u32 s[8192];               \
    const u32 t = threadIdx.x;                        \
    u32 v = t, w = n, x = t + 1, y = t + 2;           \
    s[t] = 0;                                         \
    setup;                                            \
    cluster_sync();                                   \
    unrolled(out, n, v, [&](u32 i) { __VA_ARGS__; }); \
    cluster_sync();                                   \
    if (w + x + y == 0x7ffffff1) out[1] = s[t];       \
  }

__device__ inline u32 load(u32 at) { u32 v; asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(v) : "r"(at) : "memory"); return v; }
__device__ inline u32 load4(u32 at) {
  uint4 v;
  asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "r"(at) : "memory");
  return v.x | v.y | v.w;
}
__device__ inline void store(u32 at, u32 v) { asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at), "r"(v) : "memory"); }
__device__ inline u32 load_far(u32 at) { u32 v; asm volatile("ld.volatile.shared::cluster.u32 %0, [%1];" : "=r"(v) : "r"(at) : "memory"); return v; }
__device__ inline void store_far(u32 at, u32 v) { asm volatile("st.volatile.shared::cluster.u32 [%0], %1;" ::"r"(at), "r"(v) : "memory"); }
__device__ inline u32 next_rank() { return (rank() + 1) % ranks(); }

// Arithmetic and branches.
STEPS(cost_mix, , v = mix(mix(v, w), w))
STEPS(cost_mix_four, , (v = mix(v, n), w = mix(w, t), x = mix(x, n), y = mix(y, n)))
STEPS(cost_select, , v = v > w ? v ^ x : v + y)
STEPS(cost_remainder, , v = (v + x) % (w + 1000))
STEPS(cost_divide, , v = 0x7fffffff / (v | 1))
STEPS(cost_float_divide, , v = __float_as_uint(3.f / __uint_as_float(v & 0xffff | 0x40000000)))
STEPS(cost_convert, , v = u32(float(v) * 1.01f))
STEPS(cost_one_lane, , if (t % 32 == 0) v = dawdle(v, w * 0 + 5); __syncwarp())
STEPS(cost_two_ways, , if (t & 1) v = dawdle(v, 5); else x = dawdle(x + 1, 13); __syncwarp())
STEPS(cost_vote, , v += __ballot_sync(~0u, v & 1))
STEPS(cost_redux, , v += __reduce_add_sync(~0u, v))
STEPS(cost_syncwarp, w = smem(&s[t]); x = smem(&s[t ^ 1]), store(w, v); __syncwarp(); v = load(x); __syncwarp())

// Shared memory and its banks.
#define STRIDED(stride) w = smem(&s[t % 32 * stride]), s[t % 32 * stride] = w, __syncthreads(), v = s[t % 32 * stride] = w
STEPS(cost_load_banks_1, STRIDED(1), v = load(v))
STEPS(cost_load_banks_2, STRIDED(2), v = load(v))
STEPS(cost_load_banks_8, STRIDED(8), v = load(v))
STEPS(cost_load_banks_32, STRIDED(32), v = load(v))
STEPS(cost_load_wide, v = smem(&s[t * 4]); __syncthreads(); *(uint4*)&s[t * 4] = make_uint4(v, 0, 0, 0), v = load4(v))
STEPS(cost_load_four, w = smem(&s[t]), v += load(w) + load(w + 128) + load(w + 256) + load(w + 384))
STEPS(cost_store, w = smem(&s[t]), store(w, v))
STEPS(cost_store_banks_8, STRIDED(8), store(w, v))
STEPS(cost_store_load, w = smem(&s[t]), store(w, v); v = load(w))
STEPS(cost_store_sync, w = smem(&s[t]), store(w, v); __syncthreads())
STEPS(cost_store_banks_sync, STRIDED(8), store(w, v); __syncthreads())
STEPS(cost_load_sync, w = smem(&s[t]), v ^= load(w); __syncthreads())
STEPS(cost_store_sync_load, w = smem(&s[t]), store(w, v); __syncthreads(); v = load(w))
STEPS(cost_atomic, , v = atomicAdd(&s[t], v))
STEPS(cost_atomic_4, , v = atomicAdd(&s[t / 4], v))
STEPS(cost_atomic_32, , v = atomicAdd(&s[t / 32], v))
STEPS(cost_atomic_sync, , atomicAdd(&s[t], v); __syncthreads())
STEPS(cost_atomic_one_word, , atomicAdd(&s[0], v); __syncthreads())
STEPS(cost_global_store_sync, , *(volatile u32*)&out[64 + t] = v; __syncthreads())

// Other blocks' shared memory.
STEPS(cost_far_load, w = in_block(smem(&s[t]), next_rank()); v = 0, v = load_far(w + v))
STEPS(cost_far_load_own, w = in_block(smem(&s[t]), rank()); v = 0, v = load_far(w + v))
STEPS(cost_far_load_one_way, w = in_block(smem(&s[t]), next_rank()); v = 0, if (rank() == 0) v = load_far(w + v))
STEPS(cost_far_load_last, w = in_block(smem(&s[t]), ranks() - 1); v = 0, v = load_far(w + v); cluster_meet())
STEPS(cost_far_load_four, w = in_block(smem(&s[t]), next_rank()), v += load_far(w) + load_far(w + 128) + load_far(w + 256) + load_far(w + 384))
STEPS(cost_far_load_banks, w = in_block(smem(&s[t * 8]), next_rank()); v = s[t * 8] = 0, v = load_far(w + v))
STEPS(cost_far_store, w = in_block(smem(&s[t]), next_rank()), store_far(w, v))
STEPS(cost_far_atomic, u32* p = at_rank(&s[t], next_rank()), v = atomicAdd(p, v))
STEPS(cost_far_atomic_one_word, u32* p = at_rank(&s[0], 0), atomicAdd(p, v); cluster_sync())

// What a fence waits for.
STEPS(cost_bare_release, , cluster_sync())
STEPS(cost_unaligned_release, , cluster_arrive(); cluster_wait())
STEPS(cost_store_release, w = smem(&s[t]), store(w, v); cluster_sync())
STEPS(cost_load_release, w = smem(&s[t]), v = mix(v, load(w)); cluster_sync())
STEPS(cost_far_store_release, w = in_block(smem(&s[t]), next_rank()), store_far(w, v); cluster_sync())
STEPS(cost_far_load_release, w = in_block(smem(&s[t]), next_rank()), v = mix(v, load_far(w)); cluster_sync())
STEPS(cost_global_store_release, , *(volatile u32*)&out[64 + blockIdx.x * blockDim.x + t] = v; cluster_sync())
STEPS(cost_store_block_fence, w = smem(&s[t]), store(w, v); __threadfence_block())
STEPS(cost_one_fence, , if (t == 0) __threadfence(); __syncthreads())
STEPS(cost_proxy_fence, , proxy_fence())
STEPS(cost_store_proxy_fence, w = smem(&s[t]), store(w, v); proxy_fence(); __syncthreads())

// mbarriers. In a rally, a step goes from the first warp or block to the second and back.
#define OBJECTS(arrivals) __shared__ u64 b[2]; mbar_setup(b, 2, arrivals)
STEPS(cost_parity_round, OBJECTS(blockDim.x), mbar_arrive(b); mbar_await(b, i & 1))
STEPS(cost_acquire_round, OBJECTS(blockDim.x), mbar_arrive(b); mbar_wait(b, i & 1))
STEPS(cost_elected_round, OBJECTS(blockDim.x / 32), __syncwarp(); if (t % 32 == 0) mbar_arrive(b); mbar_await(b, i & 1))
STEPS(cost_passing_wait, OBJECTS(1), mbar_await(b, 1))
STEPS(cost_rally, OBJECTS(blockDim.x / 2), if (t < blockDim.x / 2) mbar_arrive(b), mbar_await(b + 1, i & 1); else mbar_await(b, i & 1), mbar_arrive(b + 1))
STEPS(cost_late_arrival, OBJECTS(32), if (t < 32) v = dawdle(v, 3), mbar_arrive(b); else mbar_await(b, i & 1); __syncthreads())
STEPS(cost_far_rally, OBJECTS(1), if (rank() == 0) mbar_signal(b, 1), mbar_await(b, i & 1); else mbar_await(b, i & 1), mbar_signal(b, 0))
STEPS(cost_far_release_rally, OBJECTS(1), if (rank() == 0) mbar_arrive_in(b, 1), mbar_wait(b, i & 1); else mbar_wait(b, i & 1), mbar_arrive_in(b, 0))
STEPS(cost_far_arrivals, OBJECTS(blockDim.x); w = rank() ^ 1, mbar_signal(b + i % 2, w); mbar_await(b + i % 2, i / 2 & 1); __syncthreads())

// Asynchronous stores and copies, of 4 or 16 bytes a thread. Two objects take turns, so that no block laps its peer.
#define EXCHANGE(bytes, send) u64* full = b + i % 2; if (t == 0) mbar_arrive_expect(full, bytes); send; mbar_await(full, i / 2 & 1); __syncthreads()
STEPS(cost_store_async, OBJECTS(1); w = rank() ^ 1, EXCHANGE(4 * blockDim.x, store_async(&s[t], v, full, w)))
STEPS(cost_store_async_wide, OBJECTS(1); w = rank() ^ 1, EXCHANGE(16 * blockDim.x, store_async4((uint4*)s + t, v, full, w)))
STEPS(cost_store_async_own, OBJECTS(1); w = rank(), EXCHANGE(4 * blockDim.x, store_async(&s[t], v, full, w)))
STEPS(cost_bulk_load, OBJECTS(1), EXCHANGE(16 * blockDim.x, if (t == 0) bulk_load(s, out + 64, 16 * blockDim.x, full)))
STEPS(cost_bulk_four, OBJECTS(1), EXCHANGE(16 * blockDim.x, if (t == 0) for (u32 k = 0; k < 4; ++k) bulk_load(s + k * 1024, out + 64, 4 * blockDim.x, full)))
STEPS(cost_bulk_send, OBJECTS(1); w = rank() ^ 1, EXCHANGE(16 * blockDim.x, if (t == 0) bulk_send(s, s + 4096, 16 * blockDim.x, full, w)))
STEPS(cost_bulk_store, , if (t == 0) { bulk_store(out + 64, s, 16 * blockDim.x); asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); } __syncthreads())
STEPS(cost_bulk_store_read, , if (t == 0) { bulk_store(out + 64, s, 16 * blockDim.x); asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); } __syncthreads())
STEPS(cost_copy, , asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(smem(&s[t * 4])), "l"(out + 64 + t * 4) : "memory"); __syncthreads())

// The last warp comes to the fence some cycles after the others.
template <u32 Cycles>
__device__ inline void delay(u32& v) {
#pragma unroll
  for (u32 i = 0; i < Cycles / 4; ++i) asm volatile("mad.lo.u32 %0, %0, %0, %0;" : "+r"(v)::"memory");
}
#define LATE_FENCE(cycles) STEPS(cost_late_fence_##cycles, , if (t + 32 >= blockDim.x) delay<cycles>(v), store(smem(s), v); cluster_sync())
LATE_FENCE(16)
LATE_FENCE(32)
LATE_FENCE(48)
LATE_FENCE(64)
LATE_FENCE(96)
LATE_FENCE(128)
LATE_FENCE(256)
