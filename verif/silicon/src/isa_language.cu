// What C++ compiles to: calls of every kind, the stack, module variables, jump tables and addresses.
// It is recorded twice, the second time compiled with -G.
#include <cuda_fp16.h>

#include <cassert>
#include <cstdlib>

#include "litmus.cuh"

struct Record {
  char tag[3];
  short count;
  double weight;
};

struct Shape {
  __device__ virtual u32 area(u32 v) const { return v + 1; }
};
struct Square : Shape {
  __device__ u32 area(u32 v) const override { return v * v; }
};

__device__ __noinline__ Record heavier(Record r, signed char by) {
  r.tag[by & 1] += by, r.count -= by, r.weight *= 1.5;
  return r;
}

__device__ u32 is_odd(u32 v);
__device__ __noinline__ u32 is_even(u32 v) { return v == 0 ? 1 : mix(is_odd(v - 1), v); }
__device__ __noinline__ u32 is_odd(u32 v) { return v == 0 ? 0 : v % 3 == 0 ? is_even(v - 1) + is_even(v / 2) : is_even(v - 1) * 3; }
__device__ __noinline__ u32 twice(u32 v) { return 2 * v; }

__device__ u32 table[5] = {3, 1, 4, 1, 5};
__device__ u32* inside = &table[2];
__device__ u32 (*functions[3])(u32) = {is_even, is_odd, twice};
__device__ const char* words[2] = {"barrier", "cluster"};
__constant__ short steps[2][3] = {{-1, 2}, {7, -8, 9}};

__device__ __noinline__ u32 on_the_stack(u32 count, u32 v) {
  u32* cells = static_cast<u32*>(alloca(4 * count));
  for (u32 i = 0; i < count; ++i) cells[i] = mix(v, i);
  return cells[v % count] + twice(cells[count - 1]);
}

__device__ __noinline__ u32 by_cases(u32 which, u32 v) {
  switch (which) {
    case 0: return v + 11;
    case 1: return dawdle(v, 1);
    case 2: v ^= 0x55;
    case 3: return v * 7;
    case 4: return __brev(v);
    case 5: return v / 13;
    case 6: return twice(v);
    case 7: return __popc(v);
    case 8: return v << 9;
    default: return 0;
  }
}

// Lanes give it addresses in different spaces.
__device__ __noinline__ u32 anywhere(const u32* p) { return *p * 16 + __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p); }

__constant__ u32 fixed = 77;

KERNEL(isa_language) {
  __shared__ u32 near[64];
  extern __shared__ u32 far[];
  const u32 t = tid();
  u32* mine = out + 16 * gid();
  near[t] = t + n, far[t] = t * n;
  __syncthreads();

  const Record r = heavier({{char(t), 2, 3}, short(n), t / 7.0}, t - 40);
  mine[0] = mix(mix(r.tag[0], r.tag[1]), r.count), mine[1] = __double2loint(r.weight);
  Shape shape;
  Square square;
  const Shape* volatile chosen = t % 3 == 0 ? &shape : &square;
  mine[2] = chosen->area(t);
  mine[3] = functions[t % 3](t % 13);
  mine[4] = inside[int(t % 5) - 2] + words[t % 2][t % 7] * steps[t % 2][t % 3];
  mine[5] = on_the_stack(1 + t % 9, t);
  mine[6] = by_cases(t % 11, mix(t, n));
  u32 own = t;
  const u32* places[5] = {&near[63 - t], &far[t ^ 1], &table[t % 5], &own, &fixed};
  mine[7] = anywhere(places[(t + n) % 5]);
  const unsigned __int128 wide = (unsigned __int128)(u64(mix(t, 5)) << 31 | n) * 0xFEDCBA9876543211ULL;
  mine[8] = u32(wide / (t + 3) >> 40);
  mine[9] = __half_as_ushort(__float2half(t * 0.37f) + __int2half_rn(n));
  u32* block = static_cast<u32*>(malloc(8 + t));
  assert(block != nullptr);
  block[1] = t, mine[10] = anywhere(block + 1);
  free(block);

  // Addresses in the cluster's shared memory.
  auto cluster = cg::this_cluster();
  const u32* peer = cluster.map_shared_rank(near, t % 2);
  cluster.sync();
  mine[11] = peer[t] + 256 * cluster.query_shared_rank(peer) + 512 * __isClusterShared(peer) + 1024 * __isCtaShared(peer) + 2048 * (peer == near);
  cluster.sync();
  mine[12] = smem(near), mine[13] = smem(far), mine[14] = in_block(smem(near), t % 2);
  u32 total, dynamic;
  asm("mov.u32 %0, %%total_smem_size; mov.u32 %1, %%dynamic_smem_size;" : "=r"(total), "=r"(dynamic));
  mine[15] = total << 16 | dynamic;
}

// Of the lanes that store to one address the lowest wins, and atomics take their turns in lane order. A shuffle from a
// lane that takes no part gives zero. PTX promises none of this, but kernels come to rely on it.
KERNEL(isa_lane_order) {
  __shared__ u32 s[2];
  const u32 t = tid();
  s[1] = 0;
  if (t >= n) *(volatile u32*)s = t, *(volatile u32*)out = t;
  __syncwarp();
  out[1] = s[0];
  out[32 + t] = atomicExch(&s[1], t + 1), out[64 + t] = atomicAdd(&out[2], t * t);
  if (t >= 20) return;
  out[96 + t] = __shfl_down_sync(~0U, mix(t, n), 8);
}
