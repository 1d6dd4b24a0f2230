// More barriers inside ordinary work, on which the preset h100 was also fitted.
#include "pattern.cuh"

// A maximum, whose last five levels are shuffles.
KERNEL(tree_max) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v = mix(v, i);
    __syncthreads();
    for (u32 half = blockDim.x / 2; half >= 32; half >>= 1) {
      if (tid() < half) s[tid()] = max(s[tid()], s[tid() + half]);
      __syncthreads();
    }
    if (tid() < 32) {
      u32 top = s[tid()];
      for (u32 reach = 16; reach > 0; reach >>= 1) top = max(top, __shfl_xor_sync(~0u, top, reach));
      v ^= top;
    }
  });
}

// A prefix sum, up a tree and down again.
KERNEL(two_sweep_scan) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x, size = blockDim.x;
  u32 v = t;
  rolled(out, n, v, [&](u32) {
    s[t] = v;
    for (u32 reach = 1; reach < size; reach *= 2) {
      __syncthreads();
      if (u32 at = (t + 1) * 2 * reach - 1; at < size) s[at] += s[at - reach];
    }
    for (u32 reach = size / 4; reach > 0; reach /= 2) {
      __syncthreads();
      if (u32 at = (t + 1) * 2 * reach - 1; at + reach < size) s[at + reach] += s[at];
    }
    __syncthreads();
    v = s[t];
  });
}

KERNEL(wide_stencil) {
  __shared__ float s[1028];
  const u32 t = threadIdx.x;
  float v = t;
  if (t < 2) s[t] = s[blockDim.x + 2 + t] = 0;
  rolled(out, n, v, [&](u32) {
    s[t + 2] = v;
    __syncthreads();
    v = 0.1f * (s[t] + s[t + 4]) + 0.2f * (s[t + 1] + s[t + 3]) + 0.4f * v;
    __syncthreads();
  });
}

KERNEL(red_black) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = s[t] = t;
  __syncthreads();
  unrolled(out, n, v, [&](u32 i) {
    if (((t ^ i) & 1) != 0 && t > 0 && t + 1 < blockDim.x) s[t] = v = mix(s[t - 1], s[t + 1]);
    __syncthreads();
  });
}

KERNEL(butterfly) {
  __shared__ float2 s[1024];
  const u32 t = threadIdx.x;
  float v = t, w = 1;
  rolled(out, n, v, [&](u32 i) {
    s[t] = {v, w};
    __syncthreads();
    float2 other = s[t ^ (1 << i % 6)];
    v = 0.6f * other.x - 0.3f * other.y + 0.1f * v, w = 0.3f * other.x + 0.6f * other.y;
    __syncthreads();
  });
}

KERNEL(compaction) {
  __shared__ u32 s[1024], counts[32];
  const u32 t = threadIdx.x, lane = t % 32;
  u32 v = s[t] = t;
  rolled(out, n, v, [&](u32 i) {
    v = mix(v, i);
    u32 keep = __ballot_sync(~0u, v >> 31);
    if (lane == 0) counts[t / 32] = __popc(keep);
    __syncthreads();
    u32 base = __reduce_add_sync(~0u, lane < t / 32 ? counts[lane] : 0);
    if (v >> 31) s[base + __popc(keep & ((1u << lane) - 1))] = v;
    __syncthreads();
    v ^= s[t];
  });
}

// Pairs of warps swap words, each pair at a barrier of its own.
KERNEL(warp_pairs) {
  __shared__ u32 s[512];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v;
    bar_sync(1 + tid() / 64, 64);
    v = mix(v, s[tid() ^ 32] + i);
    bar_sync(1 + tid() / 64, 64);
  });
}

// Half of the block feeds the other half through one slot.
KERNEL(one_slot) {
  __shared__ u32 s[512];
  __shared__ u64 b[2];
  const u32 half = blockDim.x / 2;
  mbar_setup(b, 2, half);
  u32 v = tid();
  if (tid() < half)
    rolled(out, n, v, [&](u32 i) { s[tid()] = v = mix(v, i), mbar_arrive(b), mbar_wait(b + 1, i & 1); });
  else
    rolled(out, n, v, [&](u32 i) { mbar_wait(b, i & 1), v = mix(v, s[tid() - half]), mbar_arrive(b + 1); });
}

// The first warp feeds the others through three slots, and they do more work than it does.
KERNEL(three_slots) {
  __shared__ u32 s[3][32];
  __shared__ u64 full[3], empty[3];
  const u32 t = threadIdx.x;
  mbar_setup(full, 3, 32), mbar_setup(empty, 3, blockDim.x - 32);
  u32 v = t, slot = 0, phase = 0;
  auto advance = [&] { if (++slot == 3) slot = 0, phase ^= 1; };
  if (t < 32) {
    rolled(out, n, v, [&](u32 i) { mbar_await(&empty[slot], phase ^ 1), s[slot][t] = v += i, mbar_arrive(&full[slot]), advance(); });
  } else {
    rolled(out, n, v, [&](u32) {
      mbar_await(&full[slot], phase);
      for (u32 k = 0; k < 4; ++k) v = mix(v, s[slot][(t + k) % 32]);
      mbar_arrive(&empty[slot]), advance();
    });
  }
}

// A word goes round the warps, from each to the next.
KERNEL(relay) {
  __shared__ u32 s[32][32];
  __shared__ u64 b[32];
  const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32, next = (warp + 1) % (blockDim.x / 32);
  mbar_setup(b, 32, 32);
  u32 v = lane;
  rolled(out, n, v, [&](u32 i) {
    if (warp != 0) mbar_await(&b[warp], i & 1), v = mix(v, s[warp][lane]);
    s[next][lane] = v;
    mbar_arrive(&b[next]);
    if (warp == 0) mbar_await(&b[0], i & 1), v = mix(v, s[0][lane]);
  });
}

// Thread 0 fetches the next tile while the block reads this one.
KERNEL(prefetch) {
  __shared__ alignas(16) u32 s[2][2048];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x, bytes = 8 * blockDim.x;
  mbar_setup(b, 2, 1);
  auto fetch = [&](u32 slot) { if (t == 0) mbar_arrive_expect(&b[slot], bytes), bulk_load(s[slot], out + 64, bytes, &b[slot]); };
  fetch(0);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    fetch(~i & 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(mix(v, s[i & 1][t]), s[i & 1][t + blockDim.x]);
    __syncthreads();
  });
  mbar_wait(&b[0], 0);
}

// A plane, of which each block reads the last row of the block before.
KERNEL(halo_rows) {
  __shared__ u32 s[1056];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32) {
    s[32 + t] = v;
    cluster_sync();
    if (t < 32) s[t] = *at_rank(&s[blockDim.x + t], (rank() + ranks() - 1) % ranks());
    cluster_sync();
    v = mix(v, s[t]);
    __syncthreads();
  });
}

// Every block writes its row to the next.
KERNEL(rotate_rows) {
  __shared__ u32 s[2][1024];
  u32 v = tid();
  cluster_sync();
  rolled(out, n, v, [&](u32 i) {
    *at_rank(&s[i & 1][tid()], (rank() + 1) % ranks()) = v;
    cluster_sync();
    v = mix(v, s[i & 1][tid()]);
  });
}

KERNEL(cluster_butterfly) {
  __shared__ u32 s[2][1024];
  u32 v = tid(), turn = 0;
  rolled(out, n, v, [&](u32) {
    for (u32 reach = 1; reach < ranks(); reach *= 2, turn ^= 1) {
      s[turn][tid()] = v;
      cluster_sync();
      v += *at_rank(&s[turn][tid()], rank() ^ reach);
    }
  });
  cluster_sync();
}

// Pairs of blocks swap rows with st.async.
KERNEL(async_swap) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b[2];
  mbar_setup(b, 2, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    mbar_arrive_expect(&b[i & 1], 4);
    store_async(&s[i & 1][tid()], v, &b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, s[i & 1][tid()]);
  });
  cluster_sync();
}

// Every block sends its sum to all blocks with st.async.
KERNEL(async_all_sum) {
  __shared__ u32 warps[32], sums[2][16];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x;
  mbar_setup(b, 2, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32 sum = __reduce_add_sync(~0u, v);
    if (t % 32 == 0) warps[t / 32] = sum;
    __syncthreads();
    if (t < 32) {
      sum = __reduce_add_sync(~0u, t < blockDim.x / 32 ? warps[t] : 0);
      if (t == 0) mbar_arrive_expect(&b[i & 1], 4 * ranks());
      if (t < ranks()) store_async(&sums[i & 1][rank()], sum, &b[i & 1], t);
    }
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, __reduce_add_sync(~0u, t % 32 < ranks() ? sums[i & 1][t % 32] : 0));
  });
  cluster_sync();
}
