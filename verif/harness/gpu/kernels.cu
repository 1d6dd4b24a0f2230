// Kernels for the harness's tests. Each takes a zeroed buffer and one number.
// nvcc -std=c++17 -arch=sm_90a -ptx kernels.cu
#include <cstdio>

#include "../../silicon/src/litmus.cuh"

extern "C" __device__ unsigned cbar_cluster_status();
extern "C" __device__ void cbar_group_sync();

__device__ inline void delay(u32 cycles) {
  for (u32 start = clock(); u32(clock()) - start < cycles;) {}
}

__device__ inline bool try_wait(u64* b, u32 nanoseconds) {
  u32 done;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(done) : "r"(smem(b)), "r"(nanoseconds) : "memory");
  return done;
}

// Each block sleeps for n nanoseconds between two barriers, and writes 1 more than its SM's number.
KERNEL(nap) {
  u32 sm;
  __syncthreads();
  __nanosleep(n);
  __syncthreads();
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  out[bid()] = sm + 1;
}

// Writes the cycles that a sleep of n nanoseconds took.
KERNEL(timed_nap) {
  u32 start = clock();
  __nanosleep(n);
  out[0] = u32(clock()) - start;
}

KERNEL(busy_for) { delay(n), out[0] = 1; }

KERNEL(compute) {
  u32 v = 1;
  for (u32 i = 0; i < n; ++i) v = mix(v, i);
  out[0] = v | 1;
}

KERNEL(chase) {
  u32 at = 0;
  for (u32 i = 0; i < n; ++i) at = static_cast<volatile u32*>(out)[at];
}

// Warps take numbers in the order in which they come.
KERNEL(take_numbers) {
  if (tid() % 32 == 0) out[1 + atomicAdd(out, 1)] = tid() / 32;
}

// The last warp ends the spinning of all others.
KERNEL(youngest_releases) {
  __shared__ volatile u32 go;
  if (tid() == block_size() - 1) delay(n), go = 1;
  while (tid() < block_size() - 32 && !go) {}
  out[0] = 1;
}

// These wait for out[0], or for an mbarrier or a status that never changes.
KERNEL(poll_flag) {
  while (!*static_cast<volatile u32*>(out)) {}
  out[1] = 1;
}
KERNEL(poll_and_sleep) {
  while (!*static_cast<volatile u32*>(out)) __nanosleep(n);
}
KERNEL(poll_and_count) {
  while (!*static_cast<volatile u32*>(out)) atomicAdd(out + 1, 1);
}
KERNEL(poll_together) {
  while (!__syncthreads_or(*static_cast<volatile u32*>(out))) {}
}
KERNEL(poll_mbarrier) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 1);
  __syncthreads();
  mbar_wait(&b, 0);
}
KERNEL(poll_mbarrier_and_count) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 1);
  __syncthreads();
  if (tid() < 32) mbar_wait(&b, 0);
  while (!mbar_test_parity(&b, 0)) atomicAdd(out, 1);
}
KERNEL(poll_in_turn) {
  for (u32 i = 0; !static_cast<volatile u32*>(out)[i]; i = (i + 1) % 4) {}
}
KERNEL(poll_status) {
  while (cbar_cluster_status() == 0) {}
}

// A counter would end this loop, but only after 2^32 polls.
KERNEL(poll_almost_forever) {
  for (u32 i = 1; i != n && !*static_cast<volatile u32*>(out); ++i) {}
}

// One warp waits for the polls of the other to reach n.
KERNEL(poll_a_counter) {
  volatile u32* words = out;
  if (tid() == 0) {
    while (!words[0]) atomicAdd(out + 1, 1);
  } else if (tid() == 32) {
    while (words[1] < n) {}
    words[0] = 1;
  }
}

// Reads the destination of two groups of copies before and after each wait.
KERNEL(read_early) {
  __shared__ volatile u32 s[2];
  auto copy = [&](u32 i) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;"
                 ::"r"(smem(const_cast<u32*>(&s[i]))), "l"(__cvta_generic_to_global(out)) : "memory");
  };
  out[0] = n;
  copy(0);
  out[1] = s[0];
  delay(100);
  copy(1);
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  out[2] = s[0], out[3] = s[1];
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  out[4] = s[1];
}

// Rank 0 sends with st.async, and only the cluster barrier tells rank 1.
KERNEL(store_then_sync) {
  __shared__ u64 b;
  __shared__ u32 inbox[32];
  if (tid() == 0) mbar_init(&b, 1), mbar_publish(), mbar_arrive_expect(&b, sizeof inbox);
  cg::this_cluster().sync();
  if (bid() == 0) store_async(&inbox[tid()], n, &b, 1);
  cg::this_cluster().sync();
  if (gid() == 32) out[0] = inbox[31], out[1] = mbar_test_parity(&b, 0);
}

KERNEL(store_and_exit) {
  __shared__ alignas(16) u32 s[4];
  s[0] = n;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;"
               ::"l"(__cvta_generic_to_global(out)), "r"(smem(s)) : "memory");
}

KERNEL(overrun) {
  if (gid() == n) out[1 << 20] = 1;
}

// The halves of a warp take different ways, so the one that runs first waits n cycles for the other.
template <class Meet>
__device__ inline void in_halves(u32 n, Meet meet) {
  if (tid() % 32 < 16) {
    asm volatile("// lower");
    delay(n), meet();
    asm volatile("// lower");
  } else {
    asm volatile("// upper");
    delay(n), meet();
    asm volatile("// upper");
  }
}

// Keeps each kind of barrier state in being for n cycles. Launch one cluster of two blocks of 96 threads as one group.
KERNEL(wait_everywhere) {
  __shared__ u64 b;
  u32 warp = tid() / 32;
  bool late = gid() / 32 == 5;
  if (tid() == 0) mbar_init(&b, 1);

  if (warp == 0) bar_arrive(1, 96), delay(n), bar_arrive(1, 96);
  if (warp == 1) bar_sync(1, 96);
  __syncthreads();

  in_halves(n, [&] {
    u32 votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 2, p; }" : "=r"(votes) : "r"(tid() % 2) : "memory");
    if (gid() == 0) out[0] = votes;
  });
  if (warp == 2) delay(n);
  u32 votes = __syncthreads_count(1);
  if (gid() == 0) out[1] = votes;

  volatile u32* seen = out + 8;
  in_halves(n, [&] {
    atomicAdd(out + 8 + gid() / 32, 1);
    __syncwarp();
    if (seen[gid() / 32] % 32 != 0) out[2] = 1;
    __syncwarp();
  });

  cg::this_cluster().sync();
  if (late) delay(n), out[3] = 1;
  cluster_arrive();
  if (warp == 1) delay(2 * n);
  cluster_wait();
  if (gid() == 0) out[4] = out[3];

  if (late) delay(n), out[5] = 1;
  cbar_group_sync();
  if (gid() == 0) {
    out[6] = out[5];
    u32 start = clock();
    bool passed = try_wait(&b, n);
    u32 cycles = u32(clock()) - start;
    // The time-out is 1.755 n cycles. Each move takes a few of them that the clock does not count.
    out[7] = !passed && cycles > n * 5 / 4 && cycles < n * 2;
  }
}

// No hang: a client makes n requests, each of which keeps a server busy, so the flag is nearly always set.
KERNEL(serve_requests) {
  __shared__ volatile u32 full, done;
  if (tid() == 0) {
    for (u32 i = 0; i < n; ++i) {
      for (full = 1; full;) {}
    }
    done = 1;
  }
  while (tid() == 32 && !done) {
    if (!full) continue;
    u32 v = out[0];
#pragma unroll 1
    for (u32 k = 0; k < 500; ++k) v = mix(v, k);
    out[0] = v;
    full = 0;
  }
}

// Polls that have side effects, and that nothing will satisfy.
__device__ inline volatile u32& word(u32* out, u32 index) { return out[index]; }

KERNEL(poll_semaphore) {
  while (tid() == 0 && static_cast<int>(atomicSub(out, 1)) <= 0) atomicAdd(out, 1);
  __syncthreads();
}
KERNEL(poll_and_tell_the_block) {
  __shared__ int permits;
  do {
    __syncthreads();
    if (tid() == 0 && (permits = atomicSub(out, 1)) <= 0) atomicAdd(out, 1);
    __syncthreads();
  } while (permits <= 0);
}
KERNEL(probe_a_full_table) {
  for (u32 i = 0; i < n; ++i) out[i] = 1;
  for (u32 slot = tid() % n; atomicCAS(out + slot, 0, 2) != 0;) slot = (slot + 1) % n;
}
KERNEL(poll_under_a_lock) {
  for (u32 ready = tid(); !ready; atomicExch(out, 0)) {
    while (atomicCAS(out, 0, 1)) {}
    ready = word(out, 1);
  }
}
KERNEL(poll_with_the_grid) {
  while (!word(out, 0)) cg::this_grid().sync();
}
KERNEL(poll_between_phases) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, block_size());
  __syncthreads();
  for (u32 phase = 0; !word(out, 0); phase ^= 1) mbar_arrive(&b), mbar_wait(&b, phase);
}
KERNEL(poll_and_log) {
  for (u32 i = 0; !word(out, 0); ++i) word(out, 1 + i % 64) = i;
}
KERNEL(poll_and_log_locally) {
  u32 log[16];
  for (u32 i = 0; !word(out, 0); ++i) log[i % 16] = i;
  out[1] = log[n % 16];
}
KERNEL(poll_by_remainder) {
  for (u32 i = tid(); !word(out, i % n); ++i) {}
}
KERNEL(poll_and_complain) {
  for (u32 i = 1; !word(out, 0); ++i) {
    if (i == n) word(out, 1) = 1;
  }
}
KERNEL(poll_and_print) {
  for (u32 i = 1; !word(out, 0); ++i) {
    if (i % 1000 == 0) printf("waiting\n");
  }
}

// No hangs, though each looks like one of those above for a time that grows with n.
KERNEL(share_a_semaphore) {
  if (tid() != 0) return;
  if (bid() == 0) atomicAdd(out, 1);
  for (u32 i = 0; i < 200; ++i) {
    while (static_cast<int>(atomicSub(out, 1)) <= 0) atomicAdd(out, 1), __nanosleep(500 + 300 * bid());
    delay(n), atomicAdd(out, 1);
  }
}
KERNEL(retry_a_semaphore) {
  for (u32 i = 0; i < n && static_cast<int>(atomicSub(out, 1)) <= 0; ++i) atomicAdd(out, 1);
}
KERNEL(count_rarely) {
  for (u32 i = 1; tid() == 0 && word(out, 0) < 8; ++i) {
    if (i % n == 0) atomicAdd(out, 1);
  }
}
KERNEL(add_up_a_toggle) {
  for (u32 sum = 0; tid() == 0 && sum < n;) sum += atomicXor(out, 1);
}
KERNEL(scan_slowly) {
  word(out, 4) = 1;
  for (u32 i = 0; !word(out, i / n); ++i) {}
}
KERNEL(signal_late) {
  for (u32 i = 1; tid() == 0 && !word(out, 0); ++i) {
    if (i == n) word(out, 1) = 1;
  }
  while (tid() == 32 && !word(out, 0)) word(out, 0) = word(out, 1);
}
KERNEL(arrive_slowly) {
  if (tid() < 32) {
    do {
      delay(20 * n), bar_sync(1, 64), bar_sync(2, 64);
    } while (!word(out, 0));
  } else {
    for (u32 i = 0; i < 4; ++i) bar_sync(1, 64), word(out, 0) = i / 3, bar_sync(2, 64);
  }
}
KERNEL(vote_while_working) {
  u32 v = tid();
  for (bool more = true, first = true; __any_sync(~0U, more); first = false) {
#pragma unroll 1
    for (u32 k = 0; more && k < n; ++k) v = mix(v, k);
    more = first && out[tid()] == 0;
  }
  out[64 + tid()] = v;
}
KERNEL(use_a_counter_twice) {
  if (tid() != 0) return;
  while (atomicAdd(out, 1) < n) {}
  atomicExch(out, 0);
  while (atomicAdd(out, 1) < n) {}
}
KERNEL(search_for_a_triple) {
  if (tid() != 0) return;
  for (u32 i = 0; i < 256; ++i) word(out, i) = i;
  u32 random = 1;
  const auto draw = [&] { return random = random * 1664525 + 1013904223, word(out, random >> 24); };
  for (bool found = false; !found;) {
    u32 a = draw(), b = draw(), c = draw();
    found = ((a ^ b) | (b ^ c)) == 0;
  }
}

KERNEL(read_only) {
  u32 v = 0;
  for (u32 i = 0; i < n; ++i) v = mix(v, out[i % 64]);
  out[0] = v | 1;
}
