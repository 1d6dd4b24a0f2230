// Barriers inside ordinary work, in one block.
#include "pattern.cuh"

KERNEL(tree_min_pairs) {
  __shared__ u32 s[2048];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v, s[tid() + blockDim.x] = mix(v, i);
    __syncthreads();
    for (u32 half = blockDim.x; half > 0; half /= 2) {
      if (tid() < half) s[tid()] = min(s[tid()], s[tid() + half]);
      __syncthreads();
    }
    v += s[0];
    __syncthreads();
  });
}

KERNEL(doubling_scan) {
  __shared__ u32 s[2][1024];
  const u32 t = threadIdx.x;
  u32 v = t, side = 0;
  rolled(out, n, v, [&](u32 i) {
    v ^= i;
    for (u32 reach = 1; reach < blockDim.x; reach *= 2, side ^= 1) {
      s[side][t] = v;
      __syncthreads();
      if (t >= reach) v += s[side][t - reach];
    }
  });
}

KERNEL(normalize) {
  __shared__ float s[32];
  const u32 lane = threadIdx.x % 32;
  float v = threadIdx.x;
  auto warp_sum = [](float x) {
    for (u32 reach = 16; reach > 0; reach /= 2) x += __shfl_xor_sync(~0u, x, reach);
    return x;
  };
  rolled(out, n, v, [&](u32) {
    const float sum = warp_sum(v * v);
    if (lane == 0) s[threadIdx.x / 32] = sum;
    __syncthreads();
    v *= rsqrtf(1 + warp_sum(lane < blockDim.x / 32 ? s[lane] : 0));
    __syncthreads();
  });
}

KERNEL(median_filter) {
  __shared__ u32 s[1026];
  u32 v = tid();
  if (tid() == 0) s[0] = s[blockDim.x + 1] = 0;
  rolled(out, n, v, [&](u32 i) {
    s[tid() + 1] = v;
    __syncthreads();
    const u32 left = s[tid()], right = s[tid() + 2];
    v = mix(max(min(left, right), min(max(left, right), v)), i);
    __syncthreads();
  });
}

KERNEL(bounded_plane) {
  __shared__ u32 s[2][1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    u32* cells = s[i & 1];
    cells[t] = v;
    __syncthreads();
    u32 sum = 0;
    if (t >= 32) sum += cells[t - 32];
    if (t + 32 < blockDim.x) sum += cells[t + 32];
    if (t % 32 != 0) sum += cells[t - 1];
    if (t % 32 != 31) sum += cells[t + 1];
    v = mix(v, sum);
  });
}

KERNEL(rotation) {
  __shared__ u32 s[1024];
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[tid()] = v;
    __syncthreads();
    v = mix(v, s[(tid() + i) % blockDim.x]);
    __syncthreads();
  });
}

// The first half of the block hands the second two words, and works on while they are read.
KERNEL(named_overlap) {
  __shared__ uint2 s[512];
  const u32 half = blockDim.x / 2;
  u32 v = tid();
  if (tid() < half)
    rolled(out, n, v, [&](u32 i) { s[tid()] = {v, i}, bar_arrive(1, 2 * half), v = mix(mix(v, i), i), bar_sync(2, 2 * half); });
  else
    rolled(out, n, v, [&](u32) {
      bar_sync(1, 2 * half);
      const uint2 got = s[tid() - half];
      v = mix(v ^ got.x, got.y);
      bar_arrive(2, 2 * half);
    });
}

KERNEL(mbarrier_mirror) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b[2];
  mbar_setup(b, 2, blockDim.x);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][tid()] = v;
    mbar_arrive(&b[i & 1]);
    mbar_wait(&b[i & 1], i / 2 & 1);
    v = mix(v, s[i & 1][blockDim.x - 1 - tid()]);
  });
}

// The second half of the block feeds the first through four slots.
KERNEL(float_ring) {
  __shared__ float s[4][512];
  __shared__ u64 full[4], empty[4];
  const u32 t = threadIdx.x, half = blockDim.x / 2;
  mbar_setup(full, 4, half), mbar_setup(empty, 4, half);
  float v = t;
  if (t < half) {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&full[i & 3], i >> 2 & 1);
      v = 0.5f * v + s[i & 3][t] * s[i & 3][t ^ 1];
      mbar_arrive(&empty[i & 3]);
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      if (i >= 4) mbar_wait(&empty[i & 3], ~i >> 2 & 1);
      s[i & 3][t - half] = v = 0.9f * v + 0.1f;
      mbar_arrive(&full[i & 3]);
    });
  }
}

// The last warp feeds all the others through one slot.
KERNEL(mailbox) {
  __shared__ u32 s[32];
  __shared__ u64 full, empty;
  const u32 readers = blockDim.x - 32;
  mbar_setup(&full, 1, 32), mbar_setup(&empty, 1, readers);
  u32 v = tid();
  rolled(out, n, v, [&](u32 i) {
    if (tid() < readers) {
      mbar_wait(&full, i & 1);
      v = mix(v, s[tid() % 32]);
      mbar_arrive(&empty);
    } else {
      s[tid() % 32] = v = mix(v, i);
      mbar_arrive(&full);
      mbar_wait(&empty, i & 1);
    }
  });
}

// A bulk copy brings two words for each thread, whose sum goes to a neighbour.
KERNEL(bulk_then_swap) {
  __shared__ alignas(16) uint2 tile[1024];
  __shared__ u32 s[1024];
  __shared__ u64 b;
  const u32 t = threadIdx.x;
  mbar_setup(&b, 1, 1);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    if (t == 0) mbar_arrive_expect(&b, 8 * blockDim.x), bulk_load(tile, out + 64, 8 * blockDim.x, &b);
    mbar_wait(&b, i & 1);
    s[t] = v + tile[t].x + tile[t].y;
    __syncthreads();
    v = mix(v, s[t ^ 32]);
    __syncthreads();
  });
}
