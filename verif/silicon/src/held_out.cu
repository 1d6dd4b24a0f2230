// Barriers inside ordinary work. No setting and no mechanism of the preset h100 was chosen by the times of these.
#include "pattern.cuh"

KERNEL(tree_xor_tail) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v + i;
    __syncthreads();
    for (u32 half = blockDim.x / 2; half >= 32; half /= 2) {
      if (t < half) s[t] ^= s[t + half];
      __syncthreads();
    }
    v = mix(v, __reduce_xor_sync(~0u, s[t % 32]));
    __syncthreads();
  });
}

KERNEL(suffix_maximum) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    v = mix(v, i);
    for (u32 reach = 1; reach < blockDim.x; reach *= 2) {
      s[t] = v;
      __syncthreads();
      if (t + reach < blockDim.x) v = max(v, s[t + reach]);
      __syncthreads();
    }
  });
}

KERNEL(five_taps) {
  __shared__ float s[2][1028];
  const u32 t = threadIdx.x;
  float v = t;
  if (t < 2) s[t][0] = s[t][1] = s[t][blockDim.x + 2] = s[t][blockDim.x + 3] = 0;
  rolled(out, n, v, [&](u32 i) {
    float* row = s[i & 1] + t;
    row[2] = v;
    __syncthreads();
    v = 0.4f * v + 0.2f * (row[1] + row[3]) + 0.1f * (row[0] + row[4]);
  });
}

KERNEL(wave_on_a_ring) {
  __shared__ float s[1024];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  float v = t, speed = 0;
  unrolled(out, n, v, [&](u32) {
    s[t] = v;
    __syncthreads();
    speed += 0.1f * (s[(t + 1) & last] + s[(t - 1) & last] - 2 * v);
    v += speed;
    __syncthreads();
  });
}

KERNEL(life_row) {
  __shared__ u32 s[1024];
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[t] = v;
    __syncthreads();
    const u32 next = s[(t - 1) & last] ^ (v | s[(t + 1) & last]);
    v = next + __syncthreads_count(next != v) + i;
  });
}

// The odd warps feed the even ones through two buffers, with a pair of named barriers for each.
KERNEL(named_buffers) {
  __shared__ u32 s[2][512];
  const u32 t = threadIdx.x, all = blockDim.x, at = t / 64 * 32 + t % 32;
  u32 v = t;
  if (t & 32) {
    rolled(out, n, v, [&](u32 i) {
      bar_sync(3 + (i & 1), all);
      s[i & 1][at] = v = mix(v, i);
      bar_arrive(1 + (i & 1), all);
    });
    bar_sync(3, all), bar_sync(4, all);
  } else {
    bar_arrive(3, all), bar_arrive(4, all);
    rolled(out, n, v, [&](u32 i) {
      bar_sync(1 + (i & 1), all);
      v = mix(v, s[i & 1][at]);
      bar_arrive(3 + (i & 1), all);
    });
  }
}

// Work on its own word lies between a thread's arrival and its wait.
KERNEL(split_smoothing) {
  __shared__ u32 s[2][1024];
  __shared__ u64 b;
  const u32 t = threadIdx.x, last = blockDim.x - 1;
  mbar_setup(&b, 1, blockDim.x);
  u32 v = t;
  rolled(out, n, v, [&](u32 i) {
    s[i & 1][t] = v;
    mbar_arrive(&b);
    v = mix(mix(v, i), t);
    mbar_await(&b, i & 1);
    v += s[i & 1][(t + 32) & last] >> 1;
  });
}

// The first warp feeds the others through eight slots, and one lane of each warp hands a slot back.
KERNEL(broadcast_ring) {
  __shared__ u32 s[8][32];
  __shared__ u64 full[8], empty[8];
  const u32 t = threadIdx.x;
  mbar_setup(full, 8, 32), mbar_setup(empty, 8, blockDim.x / 32 - 1);
  u32 v = t;
  if (t < 32) {
    rolled(out, n, v, [&](u32 i) {
      mbar_await(&empty[i & 7], ~i >> 3 & 1);
      s[i & 7][t] = v = mix(v, i);
      mbar_arrive(&full[i & 7]);
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      mbar_await(&full[i & 7], i >> 3 & 1);
      v = mix(v, s[i & 7][t % 32]);
      __syncwarp();
      if (t % 32 == 0) mbar_arrive(&empty[i & 7]);
    });
  }
}

// The halves of the block pass a row back and forth.
KERNEL(question_and_answer) {
  __shared__ u32 s[512];
  __shared__ u64 asked, answered;
  const u32 t = threadIdx.x, half = blockDim.x / 2;
  mbar_setup(&asked, 1, half), mbar_setup(&answered, 1, half);
  u32 v = t;
  if (t < half) {
    rolled(out, n, v, [&](u32 i) {
      s[t] = v + i;
      mbar_arrive(&asked);
      mbar_wait(&answered, i & 1);
      v ^= s[t];
    });
  } else {
    rolled(out, n, v, [&](u32 i) {
      mbar_wait(&asked, i & 1);
      s[t - half] = v = mix(v, s[t - half]);
      mbar_arrive(&answered);
    });
  }
}

// The next row is on its way while the block sums neighbours of this one.
KERNEL(bulk_ahead) {
  __shared__ alignas(16) u32 row[2][1024];
  __shared__ u64 b[2];
  const u32 t = threadIdx.x, bytes = 4 * blockDim.x;
  auto fetch = [&](u32 side) { mbar_arrive_expect(&b[side], bytes), bulk_load(row[side], out + 64, bytes, &b[side]); };
  mbar_setup(b, 2, 1);
  u32 v = t;
  if (t == 0) fetch(0);
  rolled(out, n, v, [&](u32 i) {
    if (t == 0) fetch(~i & 1);
    mbar_await(&b[i & 1], i / 2 & 1);
    v = mix(v, row[i & 1][t] + row[i & 1][t ^ 1]);
    __syncthreads();
  });
  mbar_await(&b[0], 0);
}
