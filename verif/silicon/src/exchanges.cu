// More ways in which threads and blocks hand each other data. The preset h100 was also fitted on these.
#include "pattern.cuh"

// The minimum and its place.
KERNEL(tree_argmin) {
  __shared__ u32 key[1024], at[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    key[t] = mix(v, i), at[t] = t;
    __syncthreads();
    for (u32 half = blockDim.x >> 1; half != 0; half >>= 1) {
      if (t < half && key[t + half] < key[t]) key[t] = key[t + half], at[t] = at[t + half];
      __syncthreads();
    }
    v += at[0];
    __syncthreads();
  });
}

KERNEL(tree_modulo) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32) {
    s[tid()] = v;
    __syncthreads();
    for (u32 reach = 1; reach < blockDim.x; reach *= 2) {
      if ((tid() & (2 * reach - 1)) == 0) s[tid()] += s[tid() + reach];
      __syncthreads();
    }
    v = mix(v, s[tid()]);
  });
}

KERNEL(atomic_sum) {
  __shared__ u32 total[2];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    u32 sum = v;
    for (u32 reach = 16; reach > 0; reach /= 2) sum += __shfl_xor_sync(~0u, sum, reach);
    if (tid() % 32 == 0) atomicAdd(&total[i & 1], sum);
    __syncthreads();
    v = mix(v, total[i & 1]);
  });
}

KERNEL(heat_rod) {
  __shared__ float s[2][1026];
  const u32 t = threadIdx.x;
  float v = t;
  if (t < 2) s[t][0] = s[t][blockDim.x + 1] = 0;
  rolled(out, n, v, [&](u32 i) {
    float* row = s[i & 1];
    row[t + 1] = v;
    __syncthreads();
    v += 0.25f * (row[t] - 2 * v + row[t + 2]);
  });
}

KERNEL(edge_stencil) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v;
    __syncthreads();
    u32 left = tid() > 0 ? s[tid() - 1] : i, right = tid() + 1 < blockDim.x ? s[tid() + 1] : i;
    __syncthreads();
    v = mix(left, right ^ v);
  });
}

KERNEL(four_words) {
  __shared__ uint4 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = {v, v + i, v ^ i, i};
    __syncthreads();
    const uint4 q = s[blockDim.x - 1 - t];
    v = mix(q.x + q.y, q.z + q.w);
    __syncthreads();
  });
}

KERNEL(row_sums) {
  __shared__ u32 s[32][33], sums[32];
  const u32 x = threadIdx.x % 32, y = threadIdx.x / 32;
  u32 v = x;
  rolled(out, n, v, [&](u32) {
    s[y][x] = v;
    __syncthreads();
    if (threadIdx.x < blockDim.x / 32) {
      u32 sum = 0;
      for (u32 k = 0; k < 32; ++k) sum += s[threadIdx.x][k];
      sums[threadIdx.x] = sum;
    }
    __syncthreads();
    v = mix(v, sums[y]);
  });
}

KERNEL(wavefront) {
  __shared__ u32 s[3][1025];
  const u32 t = threadIdx.x;
  u32 v = s[0][t + 1] = s[1][t + 1] = s[2][t + 1] = t;
  __syncthreads();
  rolled(out, n, v, [&](u32 i) {
    const u32 *last = s[(i + 2) % 3], *older = s[(i + 1) % 3];
    s[i % 3][t + 1] = v = min(min(last[t], v) + 1, older[t] + (t == i));
    __syncthreads();
  });
}

// The last warp takes the words of all the others.
KERNEL(named_fan_in) {
  __shared__ u32 s[1024];
  const u32 writers = blockDim.x - 32;
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() < writers) {
      s[tid()] = v = mix(v, i);
      bar_arrive(1, blockDim.x);
      bar_sync(2, blockDim.x);
    } else {
      bar_sync(1, blockDim.x);
      for (u32 at = tid() % 32; at < writers; at += 32) v += s[at];
      bar_arrive(2, blockDim.x);
    }
  });
}

KERNEL(token_shift) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b;
  mbar_setup(&b, 1, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][tid()] = v;
    const u64 token = mbar_arrive(&b);
    while (!mbar_test(&b, token)) {}
    v = mix(v, s[i & 1][tid() ^ 63]);
  });
}

KERNEL(two_phases) {
  __shared__ u32 s[1024];
  __shared__ u64 b[2];
  mbar_setup(b, 2, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v;
    mbar_arrive(&b[0]), mbar_wait(&b[0], i & 1);
    v = mix(v, s[(tid() + 32) % blockDim.x]);
    mbar_arrive(&b[1]), mbar_wait(&b[1], i & 1);
  });
}

// Each odd warp is fed by its neighbour, through two slots of their own.
KERNEL(paired_rings) {
  __shared__ u32 s[16][2][32];
  __shared__ u64 full[32], empty[32];
  const u32 pair = tid() / 64, lane = tid() % 32;
  mbar_setup(full, 32, 32), mbar_setup(empty, 32, 32);
  u32 v = tid();
  if (tid() & 32) {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&full[2 * pair + i % 2], i / 2 & 1);
      v = mix(v, s[pair][i % 2][lane]);
      mbar_arrive(&empty[2 * pair + i % 2]);
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      if (i >= 2) mbar_wait(&empty[2 * pair + i % 2], (i / 2 - 1) & 1);
      s[pair][i % 2][lane] = v = mix(v, i);
      mbar_arrive(&full[2 * pair + i % 2]);
    });
  }
}

KERNEL(deep_ring) {
  __shared__ u32 s[8][32];
  __shared__ u64 full[8], empty[8];
  mbar_setup(full, 8, 32), mbar_setup(empty, 8, blockDim.x - 32);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    const u32 slot = i % 8, lap = i / 8;
    if (tid() < 32) {
      if (lap > 0) mbar_wait(&empty[slot], (lap - 1) & 1);
      s[slot][tid()] = v = mix(v, i);
      mbar_arrive(&full[slot]);
    } else {
      mbar_wait(&full[slot], lap & 1);
      v = mix(v, s[slot][tid() % 32]);
      mbar_arrive(&empty[slot]);
    }
  });
}

// Two bulk copies fill the halves of a tile.
KERNEL(bulk_halves) {
  __shared__ alignas(16) u32 s[2][1024];
  __shared__ u64 b;
  mbar_setup(&b, 1, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) {
      mbar_arrive_expect(&b, 8 * blockDim.x);
      bulk_load(s[0], out + 64, 4 * blockDim.x, &b), bulk_load(s[1], out + 1088, 4 * blockDim.x, &b);
    }
    mbar_wait(&b, i & 1);
    v += s[0][tid()] * s[1][tid()] + i;
    __syncthreads();
  });
}

KERNEL(halo_ghosts) {
  __shared__ u32 s[1026];
  u32 v = tid();
  rolled(out, n, v, [&](u32) {
    s[tid() + 1] = v;
    cluster_sync();
    if (tid() == 0) s[0] = *at_rank(&s[blockDim.x], (rank() + ranks() - 1) % ranks());
    if (tid() == 32) s[blockDim.x + 1] = *at_rank(&s[1], (rank() + 1) % ranks());
    cluster_sync();
    v = mix(s[tid()], s[tid() + 2]);
    __syncthreads();
  });
}

KERNEL(cluster_tree) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v = mix(v, i);
    cluster_sync();
    for (u32 half = ranks() / 2; half > 0; half /= 2) {
      if (rank() < half) s[tid()] = v += *at_rank(&s[tid()], rank() + half);
      cluster_sync();
    }
  });
}

// One word goes round the blocks with st.async.
KERNEL(async_token) {
  __shared__ u32 word;
  __shared__ u64 b;
  mbar_setup(&b, 1, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) {
      mbar_arrive_expect(&b, 4);
      if (rank() == 0) store_async(&word, v, &b, 1);
      mbar_wait(&b, i & 1);
      v = mix(v, word);
      if (rank() != 0) store_async(&word, v, &b, (rank() + 1) % ranks());
    }
    __syncthreads();
  });
  cluster_sync();
}

// The first and the last warp send their rows to the neighbours with st.async.
KERNEL(async_rows) {
  __shared__ u32 s[2][1088];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x, before = (rank() + ranks() - 1) % ranks(), after = (rank() + 1) % ranks();
  mbar_setup(b, 2, blockDim.x);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32* rows = s[i & 1];
    rows[32 + t] = v;
    if (t < 32) store_async(&rows[32 + blockDim.x + t], v, &b[i & 1], before);
    if (t >= blockDim.x - 32) store_async(&rows[t % 32], v, &b[i & 1], after);
    mbar_arrive_expect(&b[i & 1], t == 0 ? 256 : 0);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(rows[t], rows[t + 64]);
  });
  cluster_sync();
}

// Every block's first warp sends its row to every block.
KERNEL(async_all_gather) {
  __shared__ u32 s[2][8][32];
  __shared__ u64 b[2];
  mbar_setup(b, 2, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() == 0) mbar_arrive_expect(&b[i & 1], 128 * ranks());
    if (tid() < 32)
      for (u32 to = 0; to < ranks(); ++to) store_async(&s[i & 1][rank()][tid()], v, &b[i & 1], to);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, s[i & 1][tid() / 32 & (ranks() - 1)][tid() % 32]);
    __syncthreads();
  });
  cluster_sync();
}

// Each block reads its peer's row, and the two tell each other when with remote arrivals.
KERNEL(signalled_pull) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b[2];
  mbar_setup(b, 2, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][tid()] = v;
    __syncthreads();
    if (tid() == 0) mbar_arrive_in(&b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, *at_rank(&s[i & 1][tid()], rank() ^ 1));
  });
  cluster_sync();
}
