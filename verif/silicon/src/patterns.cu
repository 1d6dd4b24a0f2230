// Barriers inside ordinary work. The preset h100 was fitted on these.
#include <cuda/barrier>

#include "pattern.cuh"

KERNEL(tree_sum) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v + i;
    __syncthreads();
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
      if (t < half) s[t] += s[t + half];
      __syncthreads();
    }
    v = mix(v, s[0]);
    __syncthreads();
  });
}

// Its threads work on words ever further apart, which fall into few banks.
KERNEL(tree_strided) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32) {
    s[t] = v;
    for (u32 reach = 1; reach < blockDim.x; reach *= 2) {
      __syncthreads();
      if (u32 at = 2 * reach * t; at < blockDim.x) s[at] += s[at + reach];
    }
    __syncthreads();
    v += s[0];
    __syncthreads();
  });
}

KERNEL(shuffle_sum) {
  __shared__ u32 s[33];
  const u32 t = threadIdx.x;
  u32 v = t;
  auto warp_sum = [](u32 x) {
    for (u32 reach = 16; reach > 0; reach /= 2) x += __shfl_down_sync(~0u, x, reach);
    return x;
  };
  rolled(out, n, v, [&](u32) {
    u32 sum = warp_sum(v);
    if (t % 32 == 0) s[t / 32] = sum;
    __syncthreads();
    if (t < 32) {
      sum = warp_sum(t < blockDim.x / 32 ? s[t] : 0);
      if (t == 0) s[32] = sum;
    }
    __syncthreads();
    v = mix(v, s[32]);
  });
}

KERNEL(stencil_line) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32) {
    s[tid()] = v;
    __syncthreads();
    v = mix(v, s[(tid() + 1) % blockDim.x] + s[(tid() + blockDim.x - 1) % blockDim.x]);
    __syncthreads();
  });
}

KERNEL(stencil_plane) {
  __shared__ float s[2][34][34];
  const u32 x = threadIdx.x % 32 + 1, y = threadIdx.x / 32 + 1;
  for (u32 i = threadIdx.x; i < 2 * 34 * 34; i += blockDim.x) (&s[0][0][0])[i] = i;
  __syncthreads();
  float v = x;
  unrolled(out, n, v, [&](u32 i) {
    auto& from = s[i & 1];
    s[~i & 1][y][x] = v = 0.2f * (v + from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
    __syncthreads();
  });
}

KERNEL(transpose) {
  __shared__ u32 s[32][32];
  const u32 x = threadIdx.x % 32, y = threadIdx.x / 32;
  u32 v = x;
  rolled(out, n, v, [&](u32) {
    s[y][x] = v;
    __syncthreads();
    v = mix(v, s[x][y]);
    __syncthreads();
  });
}

KERNEL(bitonic_merge) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v = mix(v, i);
    __syncthreads();
    for (u32 reach = blockDim.x / 2; reach > 0; reach /= 2) {
      if (u32 other = t ^ reach; other > t) {
        u32 a = s[t], b = s[other];
        if (a > b) s[t] = b, s[other] = a;
      }
      __syncthreads();
    }
    v += s[t];
  });
}

KERNEL(histogram) {
  __shared__ u32 bins[64];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t < 64) bins[t] = 0;
    __syncthreads();
    v = mix(v, i);
    atomicAdd(&bins[v >> 26], 1);
    __syncthreads();
    v += bins[t % 64];
    __syncthreads();
  });
}

KERNEL(tile_product) {
  __shared__ float a[64][16], b[64][16];
  const u32 x = threadIdx.x % 16, y = threadIdx.x / 16;
  float v = x;
  rolled(out, n, v, [&](u32 i) {
    a[y][x] = i, b[y][x] = y;
    __syncthreads();
    for (u32 k = 0; k < 16; ++k) v += a[y][k] * b[k][x];
    __syncthreads();
  });
}

KERNEL(converge) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v;
    v += __syncthreads_count(v & 4);
    v = mix(v, s[tid() ^ 33]);
    if (__syncthreads_or(v == i)) ++v;
  });
}

KERNEL(uneven_work) {
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    v = dawdle(v, i + tid() / 32);
    __syncthreads();
  });
}

KERNEL(softmax) {
  __shared__ float s[2][32];
  const u32 t = threadIdx.x, warps = blockDim.x / 32;
  float v = t;
  rolled(out, n, v, [&](u32 i) {
    float e = __expf(-v), sum = e;
    for (u32 reach = 16; reach > 0; reach /= 2) sum += __shfl_xor_sync(~0u, sum, reach);
    if (t % 32 == 0) s[i & 1][t / 32] = sum;
    __syncthreads();
    sum = 1;
    for (u32 warp = 0; warp < warps; ++warp) sum += s[i & 1][warp];
    v = (e + 1) / sum;
  });
}

KERNEL(broadcast) {
  __shared__ u32 s[2];
  u32 v = tid();
  unrolled(out, n, v, [&](u32 i) {
    if (tid() == 0) s[i & 1] = mix(v, i);
    __syncthreads();
    v = mix(v, s[i & 1]);
  });
}

// The block works between its arrival and its wait.
KERNEL(split_work) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b;
  mbar_setup(&b, 1, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][tid()] = v;
    mbar_arrive(&b);
    v = mix(mix(mix(v, i), i), i);
    mbar_wait(&b, i & 1);
    v += s[i & 1][tid() ^ 32];
  });
}

KERNEL(library_barrier) {
  __shared__ u32 s[2][1024];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const u32 t = threadIdx.x;
  if (t == 0) init(&barrier, blockDim.x);
  __syncthreads();
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][t] = v;
    barrier.arrive_and_wait();
    v = mix(v, s[i & 1][blockDim.x - 1 - t]);
  });
}

// Half of the block feeds the other half through two slots, with named barriers.
KERNEL(named_ring) {
  __shared__ u32 s[2][512];
  const u32 t = threadIdx.x, half = blockDim.x / 2;
  u32 v = t;
  if (t < half) {
    rolled(out, n, v, [&](u32 i) {
      if (i >= 2) bar_sync(3 + i % 2, 2 * half);
      s[i % 2][t] = v = mix(v, i);
      bar_arrive(1 + i % 2, 2 * half);
    });
    bar_sync(3, 2 * half), bar_sync(4, 2 * half);
  } else {
    rolled(out, n, v, [&](u32 i) {
      bar_sync(1 + i % 2, 2 * half);
      v = mix(v, s[i % 2][t - half]);
      bar_arrive(3 + i % 2, 2 * half);
    });
  }
}

// The same through four slots, with mbarriers.
KERNEL(mbarrier_ring) {
  __shared__ u32 s[4][512];
  __shared__ u64 full[4], empty[4];
  const u32 t = threadIdx.x, half = blockDim.x / 2;
  mbar_setup(full, 4, half), mbar_setup(empty, 4, half);
  u32 v = t;
  if (t < half) {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&empty[i % 4], (i / 4 & 1) ^ 1);
      s[i % 4][t] = v = mix(v, i);
      mbar_arrive(&full[i % 4]);
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&full[i % 4], i / 4 & 1);
      v = mix(v, s[i % 4][t - half]);
      mbar_arrive(&empty[i % 4]);
    });
  }
}

// One warp feeds all the others through two slots, and one lane arrives for each warp.
KERNEL(elected_ring) {
  __shared__ u32 s[2][32];
  __shared__ u64 full[2], empty[2];
  const u32 t = threadIdx.x, lane = t % 32;
  mbar_setup(full, 2, 1), mbar_setup(empty, 2, blockDim.x / 32 - 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t < 32) {
      mbar_await(&empty[i % 2], (i / 2 & 1) ^ 1);
      s[i % 2][lane] = v = mix(v, i);
      __syncwarp();
      if (lane == 0) mbar_arrive(&full[i % 2]);
    } else {
      mbar_await(&full[i % 2], i / 2 & 1);
      v = mix(v, s[i % 2][lane]);
      __syncwarp();
      if (lane == 0) mbar_arrive(&empty[i % 2]);
    }
  });
}

// One thread keeps four bulk copies under way for the other warps.
KERNEL(bulk_pipeline) {
  __shared__ alignas(16) u32 s[4][1024];
  __shared__ u64 full[4], empty[4];
  const u32 t = threadIdx.x, readers = blockDim.x - 32;
  mbar_setup(full, 4, 1), mbar_setup(empty, 4, readers);
  u32 v = t;
  if (t < readers) {
    rolled(out, n, v, [&](u32 i) {
      mbar_await(&full[i % 4], i / 4 & 1);
      v = mix(v, s[i % 4][t]);
      mbar_arrive(&empty[i % 4]);
    });
  } else if (t == readers) {
    rolled(out, n, v, [&](u32 i) {
      mbar_await(&empty[i % 4], (i / 4 & 1) ^ 1);
      mbar_arrive_expect(&full[i % 4], 4 * readers);
      bulk_load(s[i % 4], out + 64, 4 * readers, &full[i % 4]);
    });
  }
}

KERNEL(copy_pipeline) {
  __shared__ uint4 s[2][1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; cp.async.wait_group 1;"
                 ::"r"(smem(&s[i & 1][t])), "l"(out + 64 + 4 * t) : "memory");
    __syncthreads();
    uint4 q = s[~i & 1][t ^ 1];
    v = mix(v, q.x + q.y + q.z + q.w);
    __syncthreads();
  });
  asm volatile("cp.async.wait_all;" ::: "memory");
}

// The threads at the ends read from the neighbouring blocks.
KERNEL(halo_pull) {
  __shared__ u32 s[2][1024];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32* row = s[i & 1];
    row[t] = v;
    cluster_sync();
    u32 left = t > 0 ? row[t - 1] : *at_rank(&row[last], (rank() + ranks() - 1) % ranks());
    u32 right = t < last ? row[t + 1] : *at_rank(&row[0], (rank() + 1) % ranks());
    v = mix(v, left + right);
  });
  cluster_sync();
}

// They write to them instead, and the block works between its arrival and its wait.
KERNEL(halo_push) {
  __shared__ u32 s[2][1026];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  u32 v = t;
  cluster_sync();
  rolled(out, n, v, [&](u32 i) {
    u32* row = s[i & 1];
    row[t + 1] = v;
    if (t == 0 && rank() > 0) *at_rank(&row[last + 2], rank() - 1) = v;
    if (t == last && rank() + 1 < ranks()) *at_rank(&row[0], rank() + 1) = v;
    cluster_arrive();
    v = mix(mix(v, i), i);
    cluster_wait();
    v += row[t] + row[t + 2];
  });
}

// The same with st.async, and no cluster barrier.
KERNEL(halo_async) {
  __shared__ u32 s[2][1026];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  const u32 before = (rank() + ranks() - 1) % ranks(), after = (rank() + 1) % ranks();
  mbar_setup(b, 2, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32* row = s[i & 1];
    row[t + 1] = v;
    __syncthreads();
    if (t == 0) mbar_arrive_expect(&b[i & 1], 8), store_async(&row[last + 2], v, &b[i & 1], before);
    if (t == last) store_async(&row[0], v, &b[i & 1], after);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, row[t] + row[t + 2]);
  });
  cluster_sync();
}

// Each block stores a row to the next, which hands the slot back by a remote arrival.
KERNEL(credit_ring) {
  __shared__ u32 s[2][1024];
  __shared__ u64 full[2], empty[2];
  const u32 t = threadIdx.x, before = (rank() + ranks() - 1) % ranks(), after = (rank() + 1) % ranks();
  mbar_setup(full, 2, 1), mbar_setup(empty, 2, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    mbar_await(&empty[i % 2], (i / 2 & 1) ^ 1);
    if (t == 0) mbar_arrive_expect(&full[i % 2], 4 * blockDim.x);
    store_async(&s[i % 2][t], v, &full[i % 2], after);
    mbar_await(&full[i % 2], i / 2 & 1);
    v = mix(v, s[i % 2][t]);
    __syncthreads();
    if (t == 0) mbar_signal(&empty[i % 2], before);
  });
  cluster_sync();
}

// Ordinary stores to the peer, which one thread then releases.
KERNEL(release_pair) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b[2];
  mbar_setup(b, 2, 1);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    *at_rank(&s[i & 1][tid()], rank() ^ 1) = v;
    __syncthreads();
    if (tid() == 0) mbar_arrive_in(&b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, s[i & 1][tid()]);
  });
  cluster_sync();
}

KERNEL(bulk_pair) {
  __shared__ alignas(16) u32 mine[4][1024], theirs[2][1024];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x;
  mbar_setup(b, 2, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    mine[i % 4][t] = v;
    proxy_fence();
    __syncthreads();
    if (t == 0) mbar_arrive_expect(&b[i & 1], 4 * blockDim.x), bulk_send(theirs[i & 1], mine[i % 4], 4 * blockDim.x, &b[i & 1], rank() ^ 1);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, theirs[i & 1][t]);
  });
  cluster_sync();
}

KERNEL(cluster_sum) {
  __shared__ u32 total[2];
  const u32 t = threadIdx.x;
  u32 v = t;
  cluster_sync();
  rolled(out, n, v, [&](u32 i) {
    u32 sum = __reduce_add_sync(~0u, v);
    if (t % 32 == 0) atomicAdd(at_rank(&total[i & 1], 0), sum);
    cluster_sync();
    v = mix(v, *at_rank(&total[i & 1], 0));
  });
  cluster_sync();
}

KERNEL(grid_shift) {
  u32 v = gid();
  const u32 threads = gridDim.x * blockDim.x;
  rolled(out, n, v, [&](u32 i) {
    u32* row = out + 64 + (i & 1) * threads;
    row[gid()] = v;
    cg::this_grid().sync();
    v = mix(v, row[(gid() + blockDim.x) % threads]);
  });
}
