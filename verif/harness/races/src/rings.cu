// Mistakes in the protocols of pipelines: phases, counts, barrier ids, and the ends of a block's life.
#include "copies.cuh"

__device__ inline void mbar_expect(u64* b, u32 bytes) {
  asm volatile("mbarrier.expect_tx.shared.b64 [%0], %1;" ::"r"(smem(b)), "r"(bytes) : "memory");
}

__device__ inline void relaxed_cluster_sync() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

enum RingBug { kWrongStage, kStuckParity, kEmptyCount, kEarlyRelease, kNoEmptyWait, kShortExpect, kExtraLoad };

// A producer thread fills two stages, each by two bulk copies. Two warps read them, and one lane of each says so.
template <RingBug kBug>
__device__ inline void ring(u32* out, u32 n) {
  __shared__ alignas(16) u32 stage[2][64];
  __shared__ u64 full[2], empty[2];
  const auto has = [n](RingBug bug) { return n && bug == kBug; };
  if (tid() < 2) mbar_init(&full[tid()], 1), mbar_init(&empty[tid()], has(kEmptyCount) ? 1 : 2);
  fill_input(out, 7 * 64);
  __syncthreads();
  if (tid() == 64) {
    for (u32 i = 0; i < 6 + has(kExtraLoad); ++i) {
      if (!has(kNoEmptyWait)) mbar_wait(&empty[i % 2], ~(i / 2) & 1);
      mbar_arrive_expect(&full[i % 2], has(kShortExpect) ? 128 : 256);
      bulk_load(stage[i % 2], out + 64 * i, 128, &full[i % 2]);
      bulk_load(stage[i % 2] + 32, out + 64 * i + 32, 128, &full[i % 2]);
    }
  } else if (tid() < 64) {
    u32 v = 0;
#pragma unroll 1
    for (u32 i = 0; i < 6; ++i) {
      mbar_wait(&full[has(kWrongStage) ? 0 : i % 2], has(kStuckParity) ? 0 : i / 2 & 1);
      if (has(kEarlyRelease) && tid() % 32 == 0) mbar_arrive(&empty[i % 2]);
      v = mix(v, stage[i % 2][63 - tid()]);
      __syncwarp();
      if (!has(kEarlyRelease) && tid() % 32 == 0) mbar_arrive(&empty[i % 2]);
    }
    out[7 * 64 + tid()] = v;
  }
}

KERNEL(wrong_stage) { ring<kWrongStage>(out, n); }
KERNEL(stuck_parity) { ring<kStuckParity>(out, n); }
KERNEL(empty_count_too_small) { ring<kEmptyCount>(out, n); }
KERNEL(release_before_read) { ring<kEarlyRelease>(out, n); }
KERNEL(no_wait_for_empty) { ring<kNoEmptyWait>(out, n); }
KERNEL(too_few_bytes_expected) { ring<kShortExpect>(out, n); }
KERNEL(exit_under_prefetch) { ring<kExtraLoad>(out, n); }

// A third warp waits for every phase, but the producer does not wait for it.
KERNEL(lapped_bystander) {
  __shared__ u64 full, seen;
  if (tid() == 0) mbar_init(&full, 32), mbar_init(&seen, n ? 32 : 64);
  __syncthreads();
  for (u32 round = 0; round < 4; ++round) {
    if (tid() < 32) {
      mbar_arrive(&full);
      mbar_wait(&seen, round & 1);
    } else {
      mbar_wait(&full, round & 1);
      if (!n || tid() < 64) mbar_arrive(&seen);
    }
  }
  out[tid()] = tid();
}

// One thread expects the bytes, and another makes the only arrival. Here the first is nearly always in time.
KERNEL(expect_in_another_warp) {
  __shared__ alignas(16) u32 s[64];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 1);
  fill_input(out, 64);
  __syncthreads();
  if (tid() == 0) mbar_expect(&full, 256), bulk_load(s, out, 256, &full);
  if (!n) __syncthreads();
  if (tid() == 32) __nanosleep(500), mbar_arrive(&full);
  mbar_wait(&full, 0);
  out[64 + tid()] = s[63 - tid()];
}

// The thread's arrival may end the phase before its copy is counted.
KERNEL(copy_counted_after_arrival) {
  __shared__ u32 s[64];
  __shared__ u64 full;
  if (tid() == 0) mbar_init(&full, 64);
  out[tid()] = mix(tid(), 3);
  __syncthreads();
  copy_word(&s[tid()], &out[tid()]);
  if (n) mbar_arrive(&full);
  asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(smem(&full)) : "memory");
  if (!n) mbar_arrive(&full);
  mbar_wait(&full, 0);
  out[64 + tid()] = s[63 - tid()];
}

// A relaxed arrival publishes an init only after the fence for it.
KERNEL(init_without_fence) {
  __shared__ u64 b;
  if (tid() == 0) {
    mbar_init(&b, 1);
    if (!n) mbar_publish();
  }
  relaxed_cluster_sync();
  if (tid() == 32) mbar_arrive_in(&b, rank() ^ 1);
  mbar_wait(&b, 0);
  out[gid()] = gid();
  cluster_sync();
}

// Only time lies between an init and another warp's arrival.
KERNEL(init_without_barrier) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 64);
  if (n) __nanosleep(1000);
  else __syncthreads();
  mbar_arrive(&b);
  mbar_wait(&b, 0);
  out[tid()] = tid();
}

// One thread ends an mbarrier on which another warp may still wait.
KERNEL(inval_under_waiter) {
  __shared__ u64 b;
  if (tid() == 0) mbar_init(&b, 64);
  __syncthreads();
  mbar_arrive(&b);
  mbar_wait(&b, 0);
  if (!n) __syncthreads();
  if (tid() == 0) __nanosleep(1000), mbar_inval(&b);
  out[tid()] = tid();
}

// A copy is 16 bytes longer than its buffer, and a live mbarrier comes next.
KERNEL(copy_over_mbarrier) {
  __shared__ struct { alignas(16) u32 tile[64]; u64 next[2], full; } s;
  if (tid() == 0) mbar_init(&s.next[0], 1), mbar_init(&s.full, 1);
  fill_input(out, 128);
  __syncthreads();
  if (tid() == 0) mbar_arrive_expect(&s.full, 256 + 16 * n), bulk_load(s.tile, out, 256 + 16 * n, &s.full);
  mbar_wait(&s.full, 0);
  out[128 + tid()] = s.tile[63 - tid()];
}

// Two producers hand over to their consumers through one id. The second pair is late, so the right warps meet.
KERNEL(two_hand_overs_one_id) {
  __shared__ u32 s[2][32];
  const u32 pair = tid() / 64, id = n ? 1 : 1 + pair;
  if (pair == 1) __nanosleep(2000);
  if (tid() % 64 < 32) s[pair][tid() % 32] = mix(tid(), 1), bar_arrive(id, 64);
  else bar_sync(id, 64), out[tid()] = s[pair][tid() % 32];
}

// A warp reads its share and returns. The others then overwrite it, after a barrier that only the exit completes.
KERNEL(reader_returns_early) {
  __shared__ u32 s[64];
  s[tid()] = mix(tid(), 1);
  __syncthreads();
  out[tid()] = s[63 - tid()];
  if (n && tid() >= 32) return;
  asm volatile("barrier.sync 0;" ::: "memory");
  s[tid()] = 0;
  __syncwarp();
  out[64 + tid()] = s[tid() ^ 1];
}

// A block writes its result and leaves, and its exit completes the cluster barrier.
KERNEL(block_skips_cluster_barrier) {
  if (rank() == 1) {
    out[tid()] = mix(tid(), 6);
    if (n) return;
  }
  cluster_sync();
  if (rank() == 0) out[32 + tid()] = out[31 - tid()];
}

// A block barrier says nothing of whether the peer has started.
KERNEL(exchange_with_unstarted_peer) {
  __shared__ u32 inbox;
  if (n) __syncthreads();
  else relaxed_cluster_sync();
  if (tid() == 0) atomicExch(in_peer(&inbox, rank() ^ 1), bid() + 5);
  cluster_sync();
  out[gid()] = inbox;
}

// The kernel ends without a cluster barrier. Here the owner happens to stay long enough.
KERNEL(exit_before_peer_reads) {
  __shared__ u32 s[32];
  s[tid()] = mix(gid(), 8);
  cluster_sync();
  if (rank() == 0) out[tid()] = in_peer(s, 1)[tid()];
  else __nanosleep(2000);
  if (!n) cluster_sync();
}

// The sender of a copy between blocks leaves, and only the receiver can know that it is done.
KERNEL(exit_under_peer_copy) {
  __shared__ alignas(16) u32 s[32];
  __shared__ u64 full;
  if (rank() == 0) s[tid()] = mix(tid(), 2), proxy_fence();
  else if (tid() == 0) mbar_init(&full, 1), mbar_arrive_expect(&full, 128);
  cluster_sync();
  if (gid() == 0) {
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"
                 ::"r"(in_block(smem(s), 1)), "r"(smem(s)), "r"(in_block(smem(&full), 1)) : "memory");
  }
  if (rank() == 1) mbar_wait(&full, 0), out[tid()] = s[tid()];
  if (!n) cluster_sync();
}

// Each block sends half of a tile to both. It hears from its own readers, and should from the peer's too.
// The arrivals and waits have the block's scope and there is no proxy fence, as in published libraries.
KERNEL(multicast_halves) {
  __shared__ alignas(16) u32 s[2][64];
  __shared__ u64 full[2], empty[2];
  const auto wait = [](u64* b, u32 parity) { while (!mbar_test_parity(b, parity)) {} };
  if (tid() < 2) mbar_init(&full[tid()], 1), mbar_init(&empty[tid()], n ? 2 : 4), mbar_publish();
  fill_input(out, 384);
  cluster_sync();
  u32 v = 0;
#pragma unroll 1
  for (u32 i = 0; i < 6; ++i) {
    if (tid() == 64) {
      wait(&empty[i % 2], ~(i / 2) & 1);
      mbar_arrive_expect(&full[i % 2], 256);
      bulk_multicast(s[i % 2] + 32 * rank(), out + 64 * i + 32 * rank(), 128, &full[i % 2], 3);
    } else if (tid() < 64) {
      wait(&full[i % 2], i / 2 & 1);
      v = mix(v, s[i % 2][tid()]);
      __syncwarp();
      if (tid() % 32 < 2 && (!n || tid() % 32 == rank())) {
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(smem(&empty[i % 2]), tid() % 32)) : "memory");
      }
    }
  }
  out[384 + gid()] = v;
  cluster_sync();
}

// A sum starts from what nobody has cleared.
KERNEL(sum_never_cleared) {
  __shared__ u32 sum;
  if (!n && tid() == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, tid());
  __syncthreads();
  out[tid()] = sum;
}

// A bulk store sends a tile of which the last words were never filled.
KERNEL(store_of_partial_tile) {
  __shared__ alignas(16) u32 s[64];
  if (tid() < 64 - 4 * n) s[tid()] = mix(tid(), 4);
  proxy_fence();
  __syncthreads();
  if (tid() == 0) bulk_store(out, s, 256), wait_until_stored();
}
