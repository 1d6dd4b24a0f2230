// Tensor copies and matrix instructions as agents, and the hand-overs of the kernels that use them.
#include <cuda/barrier>
#include <cooperative_groups/memcpy_async.h>

#include "copies.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

// D += A * B, where both are the tile: 64 rows of 32 bytes, of which B is the first 8.
struct Product {
  __device__ void start(const u32* tile) {
    const u64 descriptor = smem(tile) >> 4 | u64(8) << 16 | u64(16) << 32;
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %4, 1;"
                 "wgmma.commit_group.sync.aligned;"
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "l"(descriptor) : "memory");
  }
  template <int kPending = 0>
  __device__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %4;"
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "n"(kPending) : "memory");
  }
  __device__ u32 sum() const { return mix(mix(d[0], d[1]), mix(d[2], d[3])); }

  u32 d[4] = {};
};

__device__ inline void fill_tile(u32* tile, u32 salt) {
  for (u32 i = tid() % 128; i < 512; i += 128) tile[i] = mix(i, salt);
}

KERNEL(product_without_proxy_fence) {
  __shared__ alignas(128) u32 tile[512];
  fill_tile(tile, 1);
  if (!n) proxy_fence();
  __syncthreads();
  Product product;
  product.start(tile), product.wait();
  out[tid()] = product.sum();
}

// A barrier does not wait for products.
KERNEL(refill_under_product) {
  __shared__ alignas(128) u32 tile[2][512];
  Product product;
#pragma unroll 1
  for (u32 i = 0; i < 4; ++i) {
    fill_tile(tile[i % 2], i), proxy_fence();
    __syncthreads();
    product.start(tile[i % 2]);
    n ? product.wait<2>() : product.wait<1>();
    __syncthreads();
  }
  product.wait();
  out[tid()] = product.sum();
}

KERNEL(accumulator_before_wait) {
  __shared__ alignas(128) u32 tile[512];
  fill_tile(tile, 2), proxy_fence();
  __syncthreads();
  Product first, second;
  first.start(tile), second.start(tile);
  n ? first.wait<2>() : first.wait<1>();
  out[tid()] = first.sum();
  second.wait();
  out[128 + tid()] = second.sum();
}

// Two warpgroups read one tile, and the first refills it when only its own products are done.
KERNEL(other_warpgroup_still_reads) {
  __shared__ alignas(128) u32 tile[512];
  Product product;
#pragma unroll 1
  for (u32 i = 0; i < 2; ++i) {
    if (tid() < 128) fill_tile(tile, i), proxy_fence();
    __syncthreads();
    product.start(tile), product.wait();
    n ? bar_sync(1 + tid() / 128, 128) : __syncthreads();
  }
  out[tid()] = product.sum();
}

KERNEL(matrix_load_of_other_warp) {
  __shared__ alignas(16) u32 tile[2][32];
  u32 v = mix(tid(), 4);
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};"
               ::"r"(smem(&tile[tid() / 32][tid() % 8 * 4])), "r"(v) : "memory");
  n ? __syncwarp() : __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
               : "=r"(v) : "r"(smem(&tile[1 - tid() / 32][tid() % 8 * 4])) : "memory");
  out[tid()] = v;
}

__device__ __align__(128) u32 published_map[32];

// The first warp maps the buffer as 16 rows of 32 words, in boxes of 4 rows of 16.
__device__ inline void map_buffer(u32* out) {
  __shared__ alignas(128) u32 map[32];
  if (tid() >= 32) return;
  map[tid()] = 0;
  __syncwarp();
#define SET(field, operands) "tensormap.replace.tile." field ".shared::cta.b1024." operands ";"
  if (tid() == 0)
    asm volatile(SET("global_address", "b64 [%0], %1") SET("rank", "b32 [%0], 1") SET("elemtype", "b32 [%0], 2")
                 SET("global_dim", "b32 [%0], 0, 32") SET("global_dim", "b32 [%0], 1, 16")
                 SET("box_dim", "b32 [%0], 0, 16") SET("box_dim", "b32 [%0], 1, 4")
                 SET("element_stride", "b32 [%0], 0, 1") SET("element_stride", "b32 [%0], 1, 1")
                 SET("global_stride", "b64 [%0], 0, 128") ::"r"(smem(map)), "l"(out) : "memory");
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(published_map), "r"(smem(map)) : "memory");
}

__device__ inline void load_box(u32* to, u32 x, u32 y, u64* b) {
  mbar_arrive_expect(b, 256);
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(smem(to)), "l"(published_map), "r"(x), "r"(y), "r"(smem(b)) : "memory");
}

__device__ inline void store_box(u32 x, u32 y, const u32* from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
               ::"l"(published_map), "r"(x), "r"(y), "r"(smem(from)) : "memory");
}

// The box hangs over the tensor's edge, so the copy writes zeros there.
KERNEL(barrier_skips_tensor_load) {
  __shared__ alignas(128) u32 box[64];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 1);
  map_buffer(out), fill_input(out, 512);
  __syncthreads();
  if (tid() == 0) load_box(box, 24, 14, &full);
  __syncthreads();
  if (!n || tid() < 32) mbar_wait(&full, 0);
  out[512 + tid()] = box[tid()];
}

KERNEL(refill_under_tensor_store) {
  __shared__ alignas(128) u32 box[64];
  map_buffer(out);
#pragma unroll 1
  for (u32 i = 0; i < 3; ++i) {
    box[tid()] = mix(tid(), i), proxy_fence();
    __syncthreads();
    if (tid() == 0) store_box(0, 4 * i, box);
    if (tid() == (n ? 1 : 0)) wait_until_read();
    __syncthreads();
  }
  if (tid() == 0) wait_until_stored();
}

KERNEL(tensor_stores_overlap) {
  __shared__ alignas(128) u32 box[64];
  map_buffer(out);
  box[tid()] = mix(tid(), 5), proxy_fence();
  __syncthreads();
  if (tid() == 0) store_box(0, 0, box), store_box(n ? 12 : 16, 3, box), wait_until_stored();
}

// Two warpgroups take turns at one buffer, as in a ping-pong schedule. The bug hands the turn over too early.
KERNEL(turn_passed_early) {
  __shared__ u32 s[128];
  const u32 side = tid() / 128;
  u32 v = tid();
  if (side == 1) s[tid() % 128] = v, bar_arrive(1, 256);
#pragma unroll 1
  for (u32 i = 0; i < 3; ++i) {
    const bool passes = side == 0 || i < 2;
    bar_sync(1 + side, 256);
    v = mix(v, s[tid() % 128]);
    if (n && passes) bar_arrive(2 - side, 256);
    s[tid() % 128] = v;
    if (!n && passes) bar_arrive(2 - side, 256);
  }
  out[tid()] = v;
}

// A split-K fix-up: one thread signals for its block, which it has to meet first.
KERNEL(partial_sums_signalled_early) {
  if (bid() > 0) {
    out[32 + gid()] = mix(gid(), 6);
    if (!n) __syncthreads();
    if (tid() == 0) asm volatile("fence.acq_rel.gpu; red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(out) : "memory");
    return;
  }
  for (u32 done = 0; tid() == 0 && done < gridDim.x - 1;)
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(done) : "l"(out) : "memory");
  __syncthreads();
  for (u32 block = 1; block < gridDim.x; ++block) out[32 + tid()] += out[32 + block * block_size() + tid()];
}

// Each block sends its peer a buffer, and may write the next one only when the peer says that it has arrived.
KERNEL(source_of_peer_copy_reused) {
  __shared__ alignas(16) u32 mine[32], theirs[2][32];
  __shared__ u64 full[2];
  if (tid() < 2) mbar_init(&full[tid()], 1);
  cluster_sync();
#pragma unroll 1
  for (u32 i = 0; i < 2; ++i) {
    mine[tid()] = mix(gid(), i), proxy_fence();
    __syncwarp();
    if (tid() == 0) {
      mbar_arrive_expect(&full[i], 128);
      asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"
                   ::"r"(in_block(smem(theirs[i]), rank() ^ 1)), "r"(smem(mine)),
                   "r"(in_block(smem(&full[i]), rank() ^ 1)) : "memory");
    }
    mbar_wait(&full[i], 0);
    if (!n || i == 1) cluster_sync();
  }
  out[gid()] = mix(theirs[0][tid()], theirs[1][tid()]);
}

// libcu++ and Cooperative Groups choose the copies.
KERNEL(library_copy_overwrites_tile) {
  __shared__ alignas(16) u32 tile[64], other[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (tid() == 0) init(&barrier, block_size());
  fill_input(out, 256);
  block.sync();
  u32 v = 0;
#pragma unroll 1
  for (u32 i = 0; i < 3; ++i) {
    cuda::memcpy_async(block, tile, out + 64 * i, cuda::aligned_size_t<16>(256), barrier);
    cg::memcpy_async(block, other, out + 64 * i + 64, 256);
    cg::wait(block);
    barrier.arrive_and_wait();
    v = mix(v, tile[63 - tid()] + other[63 - tid()]);
    if (!n) barrier.arrive_and_wait();
  }
  out[256 + tid()] = v;
}

KERNEL(grid_barrier_missing) {
  const cg::grid_group grid = cg::this_grid();
  u32 v = gid();
#pragma unroll 1
  for (u32 i = 0; i < 3; ++i) {
    out[gid()] = v;
    grid.sync();
    v = mix(v, out[(gid() + 100) % grid.size()]);
    n ? __syncthreads() : grid.sync();
  }
  out[grid.size() + gid()] = v;
}

// Warps leave a loop one by one, and drop out of its mbarrier. The bug reads a neighbour's word after that.
KERNEL(read_after_drop) {
  __shared__ u32 s[96];
  __shared__ u64 step;
  if (tid() == 0) mbar_init(&step, 96);
  __syncthreads();
  u32 v = tid();
#pragma unroll 1
  for (u32 i = 0; i <= tid() / 32; ++i) {
    if (i > 0) mbar_arrive(&step), mbar_wait(&step, 1);
    s[tid()] = v;
    mbar_arrive(&step), mbar_wait(&step, 0);
    if (!n) v = mix(v, s[95]);
  }
  asm volatile("mbarrier.arrive_drop.shared.b64 _, [%0];" ::"r"(smem(&step)) : "memory");
  out[tid()] = n ? s[95] : v;
}
