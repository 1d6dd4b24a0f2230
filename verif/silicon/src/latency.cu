// Cost of one instruction of each class, and of barriers that warps reach at different times.
// With one warp a step gives the latency, and with many the issue interval.
#include "timed.cuh"

// Each step needs the result of the one before.
template <class T, class Step>
__device__ inline void chained(u32* out, u32 n, T v, Step step) {
  timed(out, n, [&](u32) { step(v); });
  if (v == T(0x7ffffff1)) out[1] = 1;
}

__device__ inline void square(u32& v) { asm volatile("mad.lo.u32 %0, %0, %0, %0;" : "+r"(v)); }

KERNEL(time_alu) { chained(out, n, tid(), [](u32& v) { square(v); }); }
KERNEL(time_double) { chained(out, n, double(tid()), [](double& v) { asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(v)); }); }
KERNEL(time_sfu) { chained(out, n, float(tid()), [](float& v) { asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(v)); }); }
KERNEL(time_shuffle) { chained(out, n, tid(), [](u32& v) { v = __shfl_sync(~0u, v, v); }); }

// A step is n trips round a loop of one multiplication.
KERNEL(time_loop) {
  chained(out, n, tid(), [&](u32& v) {
#pragma unroll 1
    for (u32 i = 0; i < n; ++i) square(v);
  });
}

KERNEL(time_shared_load) {
  __shared__ u32 s;
  s = smem(&s);
  __syncthreads();
  chained(out, n, smem(&s), [](u32& v) { asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(v)::"memory"); });
}

KERNEL(time_remote_load) {
  __shared__ u32 s;
  auto cluster = cg::this_cluster();
  s = in_block(smem(&s), cluster.block_rank());
  cluster.sync();
  chained(out, n, in_block(smem(&s), cluster.block_rank() ^ 1),
          [](u32& v) { asm volatile("ld.volatile.shared::cluster.u32 %0, [%0];" : "+r"(v)::"memory"); });
  cluster.sync();
}

// These read zeros.
KERNEL(time_global_load) {
  chained(out, n, 0u, [&](u32& v) { asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(v) : "l"(out + 1 + v) : "memory"); });
}
KERNEL(time_acquire) {
  chained(out, n, 0u, [&](u32& v) { asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(v) : "l"(out + 1 + v) : "memory"); });
}
KERNEL(time_atomic) {
  chained(out, n, 0u, [&](u32& v) { asm volatile("atom.relaxed.gpu.global.exch.b32 %0, [%1], %0;" : "+r"(v) : "l"(out + 1) : "memory"); });
}
KERNEL(time_release) {
  chained(out, n, 0u, [&](u32& v) { asm volatile("atom.release.gpu.global.exch.b32 %0, [%1], %0;" : "+r"(v) : "l"(out + 1) : "memory"); });
}

KERNEL(time_fence) { timed(out, n, [](u32) { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }); }
KERNEL(time_fence_sync) { timed(out, n, [](u32) { asm volatile("fence.acq_rel.gpu; bar.sync 0;" ::: "memory"); }); }
KERNEL(time_block_fence) { timed(out, n, [](u32) { asm volatile("fence.acq_rel.cta;" ::: "memory"); }); }

KERNEL(time_copy) {
  __shared__ u32 s[1024];
  timed(out, n, [&](u32) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(smem(&s[tid() % 256 * 4])), "l"(out) : "memory");
  });
}

KERNEL(time_mbarrier_arrive) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 1 << 19);
  __syncthreads();
  timed(out, n, [&](u32) { mbar_arrive(&b); });
}

KERNEL(time_mbarrier_test) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 1);
  __syncthreads();
  timed(out, n, [&](u32) { while (!mbar_test_parity(&b, 1)) {} });
}

// The phase never ends, so each step takes the default time-out.
KERNEL(time_try_wait) {
  __shared__ u64 b;
  mbar_init(&b, 1);
  chained(out, n, 0u, [&](u32& v) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %0; selp.u32 %0, 1, 0, p; }"
                 : "+r"(v) : "r"(smem(&b)) : "memory");
  });
}

KERNEL(time_counted_sync) { timed(out, n, [](u32) { bar_sync(1, block_size()); }); }

// In each step one warp of the cluster, the next each time, comes 8 * n dependent instructions late.
template <class Barrier>
__device__ inline void skewed(u32* out, u32 n, Barrier barrier) {
  u32 v = tid(), warp = gid() / 32, last = cg::this_cluster().num_threads() / 32 - 1;
  timed(out, n, [&](u32 step) {
    if (((step * 5 ^ warp) & last) == 0) {
#pragma unroll 1
      for (u32 i = 0; i < n; ++i) square(v), square(v), square(v), square(v), square(v), square(v), square(v), square(v);
    }
    barrier();
  });
  if (v == 0x7ffffff1) out[1] = 1;
}

KERNEL(time_skewed_sync) { skewed(out, n, [] { __syncthreads(); }); }
KERNEL(time_skewed_cluster) {
  skewed(out, n, [] { asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory"); });
}
KERNEL(time_skewed_cluster_sync) { skewed(out, n, [] { cg::this_cluster().sync(); }); }
