// Barriers inside ordinary work of several kinds, on which the preset h100 was also fitted.
#include "pattern.cuh"

KERNEL(dot_product) {
  __shared__ float s[1024];
  const u32 t = threadIdx.x;
  float v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v * float(i & 3);
    for (u32 live = blockDim.x; live > 1; live >>= 1) {
      __syncthreads();
      if (2 * t < live) s[t] += s[live - 1 - t];
    }
    __syncthreads();
    v = 0.001f * s[0] + 1;
    __syncthreads();
  });
}

// A tree in which each thread adds four words.
KERNEL(wide_tree) {
  __shared__ u32 s[2][1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32 side = 0;
    s[0][t] = v ^ i;
    __syncthreads();
    for (u32 live = blockDim.x / 4; live > 0; live /= 4, side ^= 1) {
      if (t < live) s[side ^ 1][t] = v = s[side][t] + s[side][t + live] + s[side][t + 2 * live] + s[side][t + 3 * live];
      __syncthreads();
    }
  });
}

KERNEL(warp_scan) {
  __shared__ u32 totals[2][32];
  const u32 lane = tid() % 32, warp = tid() / 32;
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    for (u32 reach = 1; reach < 32; reach *= 2) {
      u32 below = __shfl_up_sync(~0u, v, reach);
      if (lane >= reach) v += below;
    }
    if (lane == 31) totals[i & 1][warp] = v;
    __syncthreads();
    if (warp > 0) v += totals[i & 1][warp - 1];
  });
}

KERNEL(jacobi) {
  __shared__ u32 s[2][1024];
  const u32 t = tid(), left = max(t, 1u) - 1, right = min(t + 1, blockDim.x - 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][t] = v;
    __syncthreads();
    v = mix(s[i & 1][left], s[i & 1][right]) + v;
  });
}

KERNEL(game_of_life) {
  __shared__ u32 s[66][18];
  const u32 x = threadIdx.x % 16 + 1, y = threadIdx.x / 16 + 1;
  for (u32 i = threadIdx.x; i < 66 * 18; i += blockDim.x) (&s[0][0])[i] = 0;
  __syncthreads();
  u32 v = mix(x, y) >> 31;
  rolled(out, n, v, [&](u32) {
    s[y][x] = v;
    __syncthreads();
    u32 near = s[y - 1][x - 1] + s[y - 1][x] + s[y - 1][x + 1] + s[y][x - 1] + s[y][x + 1] + s[y + 1][x - 1] + s[y + 1][x] + s[y + 1][x + 1];
    v = (near | v) == 3 ? near : near >> 3;
    __syncthreads();
  });
}

KERNEL(odd_even_sort) {
  __shared__ u32 s[2050];
  const u32 t = threadIdx.x;
  u32 v = s[2 * t] = s[2 * t + 1] = s[2 * t + 2] = mix(t, 7);
  __syncthreads();
  unrolled(out, n, v, [&](u32 i) {
    u32* pair = &s[2 * t + (i & 1)];
    u32 a = pair[0], b = pair[1];
    pair[0] = v = min(a, b), pair[1] = max(a, b);
    __syncthreads();
  });
}

// The first warp feeds all the others through named barriers.
KERNEL(named_fan_out) {
  __shared__ u32 s[32];
  u32 v = tid();
  if (tid() < 32)
    rolled(out, n, v, [&](u32 i) { s[tid()] = v = mix(mix(v, i), i), bar_arrive(1, blockDim.x), bar_sync(2, blockDim.x); });
  else
    rolled(out, n, v, [&](u32) { bar_sync(1, blockDim.x), v += s[tid() % 32], bar_arrive(2, blockDim.x); });
}

KERNEL(mbarrier_stencil) {
  __shared__ u32 s[2][1025];
  __shared__ u64 b;
  mbar_setup(&b, 1, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][tid() + 1] = v;
    mbar_arrive(&b);
    mbar_wait(&b, i & 1);
    v = mix(v, s[i & 1][tid()]);
  });
}

// The second half of the block feeds the first through two slots.
KERNEL(two_slots) {
  __shared__ uint2 s[2][512];
  __shared__ u64 full[2], empty[2];
  const u32 half = blockDim.x / 2;
  mbar_setup(full, 2, half), mbar_setup(empty, 2, half);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    const u32 slot = i & 1, phase = i >> 1 & 1;
    if (tid() >= half) {
      mbar_wait(&empty[slot], phase ^ 1);
      s[slot][tid() - half] = {v = mix(v, i), i};
      mbar_arrive(&full[slot]);
    } else {
      mbar_wait(&full[slot], phase);
      uint2 got = s[slot][tid()];
      mbar_arrive(&empty[slot]);
      v = mix(mix(v, got.x), got.y);
    }
  });
}

// A tile comes from global memory, and is then read mirrored.
KERNEL(bulk_tile) {
  __shared__ alignas(16) u32 s[2048];
  __shared__ u64 b;
  const u32 t = threadIdx.x;
  mbar_setup(&b, 1, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t == 0) mbar_arrive_expect(&b, 8 * blockDim.x), bulk_load(s, out + 512, 8 * blockDim.x, &b);
    mbar_await(&b, i & 1);
    v = mix(v, s[t] ^ s[2 * blockDim.x - 1 - t]);
    __syncthreads();
  });
}

// The first and the last warp write their rows into the neighbouring blocks.
KERNEL(halo_both_ways) {
  __shared__ u32 s[1088];
  const u32 t = threadIdx.x;
  u32* above = at_rank(s + 32 + blockDim.x, (rank() + ranks() - 1) % ranks());
  u32* below = at_rank(s, (rank() + 1) % ranks());
  u32 v = t;
  cluster_sync();
  rolled(out, n, v, [&](u32) {
    s[32 + t] = v;
    if (t < 32) above[t] = v;
    if (t + 32 >= blockDim.x) below[t % 32] = v;
    cluster_sync();
    v = mix(s[t], s[t + 64]);
    cluster_sync();
  });
}

KERNEL(cluster_broadcast) {
  __shared__ u32 s[2][32];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() < 32) s[i & 1][tid()] = v;
    cluster_sync();
    v = mix(v, *at_rank(&s[i & 1][tid() % 32], i & (ranks() - 1)));
  });
  cluster_sync();
}

// The first warp sends a row to the peer with st.async, and all read it.
KERNEL(async_row) {
  __shared__ u32 s[2][32];
  __shared__ u64 b[2];
  mbar_setup(b, 2, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) mbar_arrive_expect(&b[i & 1], 128);
    if (tid() < 32) store_async(&s[i & 1][tid()], v, &b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, s[i & 1][tid() % 32]);
    __syncthreads();
  });
  cluster_sync();
}

// Every thread sends 16 bytes to the next block, and a relaxed cluster barrier hands the buffer back.
KERNEL(async_vectors) {
  __shared__ uint4 s[512];
  __shared__ u64 b;
  const u32 t = threadIdx.x, next = (rank() + 1) % ranks();
  mbar_setup(&b, 1, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t == 0) mbar_arrive_expect(&b, 16 * blockDim.x);
    store_async4(&s[t], v, &b, next);
    mbar_wait(&b, i & 1);
    v = mix(s[t].x, s[t].w);
    cluster_meet();
  });
  cluster_sync();
}
