// Stencils, rings and sums, on which the preset h100 was also fitted.
#include "pattern.cuh"

// The mean and the mean square, in one tree.
KERNEL(tree_moments) {
  __shared__ float sum[1024], square[1024];
  const u32 t = threadIdx.x;
  float v = t;
  rolled(out, n, v, [&](u32) {
    sum[t] = v, square[t] = v * v;
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
      __syncthreads();
      if (t < half) sum[t] += sum[t + half], square[t] += square[t + half];
    }
    __syncthreads();
    v = 1e-4f * sum[0] + 1e-9f * square[0] + 1;
    __syncthreads();
  });
}

// Every thread ends with the sum of all.
KERNEL(all_reduce) {
  __shared__ u32 s[2][1024];
  u32 v = tid(), side = 0;
  rolled(out, n, v, [&](u32 i) {
    v = mix(v, i);
    for (u32 reach = 1; reach < blockDim.x; reach <<= 1, side ^= 1) {
      s[side][tid()] = v;
      __syncthreads();
      v += s[side][tid() ^ reach];
    }
  });
}

KERNEL(two_level_max) {
  __shared__ u32 s[2][32];
  const u32 lane = threadIdx.x % 32;
  u32 v = threadIdx.x;
  rolled(out, n, v, [&](u32 i) {
    const u32 top = __reduce_max_sync(~0u, v);
    if (lane == 0) s[i & 1][threadIdx.x / 32] = top;
    __syncthreads();
    v = mix(v, __reduce_max_sync(~0u, lane < blockDim.x / 32 ? s[i & 1][lane] : 0));
  });
}

KERNEL(blur) {
  __shared__ u32 s[1030];
  u32 v = tid();
  if (tid() < 3) s[tid()] = s[blockDim.x + 3 + tid()] = 0;
  rolled(out, n, v, [&](u32 i) {
    s[tid() + 3] = v;
    __syncthreads();
    u32 sum = i;
    for (u32 k = 0; k < 7; ++k) sum += s[tid() + k];
    v = sum / 7;
    __syncthreads();
  });
}

KERNEL(torus) {
  __shared__ u32 s[2][1024];
  const u32 t = threadIdx.x, mask = blockDim.x - 1;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32* cells = s[i & 1];
    cells[t] = v;
    __syncthreads();
    v = mix(v, cells[(t + 1) & mask] + cells[(t - 1) & mask] + cells[(t + 16) & mask] + cells[(t - 16) & mask]);
  });
}

KERNEL(leapfrog) {
  __shared__ float e[1025], h[1025];
  const u32 t = threadIdx.x;
  float v = t, w = 0;
  if (t == 0) e[blockDim.x] = h[0] = 0;
  unrolled(out, n, v, [&](u32) {
    e[t] = v;
    __syncthreads();
    h[t + 1] = w += 0.5f * (e[t + 1] - v);
    __syncthreads();
    v += 0.5f * (w - h[t]);
  });
}

KERNEL(padded_transpose) {
  __shared__ u32 s[32][33];
  const u32 x = tid() % 32, y = tid() / 32;
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[y][x] = v + i;
    __syncthreads();
    v = mix(s[x][y], v);
    __syncthreads();
  });
}

KERNEL(pointer_jump) {
  __shared__ u32 next[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    next[t] = (t + i) & (blockDim.x - 1);
    __syncthreads();
    v += next[next[t]];
    __syncthreads();
  });
}

// The halves of the block take turns to write.
KERNEL(named_ping_pong) {
  __shared__ u32 s[512];
  const u32 half = blockDim.x / 2, at = tid() % half;
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() < half) {
      s[at] = mix(v, i);
      bar_arrive(1, blockDim.x), bar_sync(2, blockDim.x);
      v += s[at];
    } else {
      bar_sync(1, blockDim.x);
      s[at] = v = mix(v, s[at]);
      bar_arrive(2, blockDim.x);
    }
  });
}

KERNEL(mbarrier_tree) {
  __shared__ u32 s[1024];
  __shared__ u64 b;
  mbar_setup(&b, 1, blockDim.x);
  u32 v = tid(), phase = 0;
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v = mix(v, i);
    for (u32 half = blockDim.x / 2; half >= 16; half /= 2, phase ^= 1) {
      mbar_arrive(&b), mbar_wait(&b, phase);
      if (tid() < half) s[tid()] = v += s[tid() + half];
    }
    mbar_arrive(&b), mbar_wait(&b, phase), phase ^= 1;
  });
}

KERNEL(mbarrier_diffusion) {
  __shared__ float s[2][1026];
  __shared__ u64 b;
  const u32 t = threadIdx.x;
  if (t < 2) s[t][0] = s[t][blockDim.x + 1] = 0;
  mbar_setup(&b, 1, blockDim.x);
  float v = t;
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][t + 1] = v;
    mbar_arrive(&b);
    v *= 0.5f;
    mbar_await(&b, i & 1);
    v += 0.25f * (s[i & 1][t] + s[i & 1][t + 2]);
  });
}

// Half of the block feeds the other half two words each, through three slots.
KERNEL(wide_ring) {
  __shared__ u32 s[3][1024];
  __shared__ u64 full[3], empty[3];
  const u32 half = blockDim.x / 2;
  mbar_setup(full, 3, half), mbar_setup(empty, 3, half);
  u32 v = tid();
  if (tid() < half) {
    rolled(out, n, v, [&](u32 i) {
      if (i >= 3) mbar_wait(&empty[i % 3], (i / 3 - 1) & 1);
      s[i % 3][tid()] = v = mix(v, i), s[i % 3][tid() + half] = ~v;
      mbar_arrive(&full[i % 3]);
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&full[i % 3], i / 3 & 1);
      v = mix(v + s[i % 3][tid()], s[i % 3][tid() - half]);
      mbar_arrive(&empty[i % 3]);
    });
  }
}

// All other warps fill a slot, of which the first warp reads two rows.
KERNEL(collector) {
  __shared__ u32 s[2][1024];
  __shared__ u64 full[2], empty[2];
  const u32 t = threadIdx.x;
  mbar_setup(full, 2, blockDim.x - 32), mbar_setup(empty, 2, 32);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t < 32) {
      mbar_await(&full[i & 1], i / 2 & 1);
      v = mix(v, s[i & 1][32 + t] + s[i & 1][blockDim.x - 1 - t]);
      mbar_arrive(&empty[i & 1]);
    } else {
      mbar_await(&empty[i & 1], ~(i / 2) & 1);
      s[i & 1][t] = v = mix(v, i);
      mbar_arrive(&full[i & 1]);
    }
  });
}

// A bulk copy brings a row, on which the block runs a stencil.
KERNEL(bulk_stencil) {
  __shared__ alignas(16) u32 s[1028];
  __shared__ u64 b;
  mbar_setup(&b, 1, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) mbar_arrive_expect(&b, 4 * blockDim.x + 16), bulk_load(s, out + 64, 4 * blockDim.x + 16, &b);
    mbar_wait(&b, i & 1);
    v = mix(v, s[tid()] + 2 * s[tid() + 1] + s[tid() + 2]);
    __syncthreads();
  });
}

// Every thread reads its word in both neighbouring blocks.
KERNEL(halo_planes) {
  __shared__ float s[2][1024];
  const u32 t = threadIdx.x, before = (rank() + ranks() - 1) % ranks(), after = (rank() + 1) % ranks();
  float v = t;
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][t] = v;
    cluster_sync();
    v = 0.5f * v + 0.25f * (*at_rank(&s[i & 1][t], before) + *at_rank(&s[i & 1][t], after));
  });
  cluster_sync();
}

// The first block gathers one word from each, and all fetch the sum.
KERNEL(cluster_root) {
  __shared__ u32 words[8], total;
  u32 v = tid();
  cluster_sync();
  rolled(out, n, v, [&](u32) {
    if (tid() == 0) *at_rank(&words[rank()], 0) = v;
    cluster_sync();
    if (rank() == 0 && tid() < 32) {
      const u32 sum = __reduce_add_sync(~0u, tid() < ranks() ? words[tid()] : 0);
      if (tid() == 0) total = sum;
    }
    cluster_sync();
    v = mix(v, *at_rank(&total, 0));
  });
  cluster_sync();
}

// Each level of a sum across the cluster is a swap with st.async.
KERNEL(async_butterfly) {
  __shared__ u32 s[2][3][512];
  __shared__ u64 b[6];
  mbar_setup(b, 6, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    for (u32 level = 0; 1u << level < ranks(); ++level) {
      u64* full = &b[2 * level + (i & 1)];
      mbar_arrive_expect(full, 4);
      store_async(&s[i & 1][level][tid()], v, full, rank() ^ 1u << level);
      mbar_wait(full, i / 2 & 1);
      v += s[i & 1][level][tid()];
    }
  });
  cluster_sync();
}

// The threads at the ends send their words to the neighbours, and only they wait for the answer.
KERNEL(async_ends) {
  __shared__ u32 s[1024], ghosts[2][2];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  const u32 neighbour = (rank() + (t == 0 ? ranks() - 1 : 1)) % ranks();
  mbar_setup(b, 2, 2);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v;
    u32 ghost = 0;
    if (t == 0 || t == last) {
      mbar_arrive_expect(&b[i & 1], 4);
      store_async(&ghosts[i & 1][t == 0], v, &b[i & 1], neighbour);
      mbar_wait(&b[i & 1], i / 2 & 1);
      ghost = ghosts[i & 1][t != 0];
    }
    __syncthreads();
    v = mix(t == 0 ? ghost : s[t - 1], t == last ? ghost : s[t + 1]);
    __syncthreads();
  });
  cluster_sync();
}

// Each thread sends two words to the peer.
KERNEL(async_pairs) {
  __shared__ u32 s[2][2][512];
  __shared__ u64 b[2];
  mbar_setup(b, 2, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) mbar_arrive_expect(&b[i & 1], 8 * blockDim.x);
    store_async(&s[i & 1][0][tid()], v, &b[i & 1], rank() ^ 1);
    store_async(&s[i & 1][1][tid()], v + i, &b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(s[i & 1][0][tid()], s[i & 1][1][tid()]);
    __syncthreads();
  });
  cluster_sync();
}

// Every thread writes to the next block, and then the block sums what it has got.
KERNEL(shift_and_count) {
  __shared__ u32 s[2][1024];
  u32 v = tid();
  cluster_sync();
  rolled(out, n, v, [&](u32 i) {
    *at_rank(&s[i & 1][blockDim.x - 1 - tid()], (rank() + 1) % ranks()) = mix(v, i);
    cluster_sync();
    v += __syncthreads_count(s[i & 1][tid()] & 1);
  });
}
