// Kernels for the scenarios of scenarios.c.
// kernels.ptx comes from: nvcc -std=c++17 -arch=sm_90a -ptx kernels.cu

struct Triple {
  unsigned a, b, c;
};

extern "C" __global__ void add_up(unsigned* sum, unsigned char small, Triple triple, unsigned long long large) {
  atomicAdd(sum, small + triple.a + triple.b + triple.c + static_cast<unsigned>(large >> 32));
}

// Warp 1 of block 1 uses an id that does not exist.
extern "C" __global__ void bad_id(unsigned id) {
  asm volatile("barrier.sync %0;" : : "r"(blockIdx.x == 1 && threadIdx.x >= 32 ? id : 0));
}

extern "C" __global__ void store(unsigned* to) { *to = 1; }

extern "C" __global__ void wait_for_nobody() { asm volatile("barrier.sync 1, 1024;"); }

extern "C" __global__ void poll(const volatile unsigned* flag) {
  while (!*flag) {
  }
}

// Warp 1 stores to nowhere, once warp 0 waits for it.
extern "C" __global__ void fault_late() {
  if (threadIdx.x == 32) __nanosleep(300), *static_cast<volatile unsigned*>(nullptr) = 0;
  __syncthreads();
}

__device__ void wait_for_phase(unsigned object, unsigned parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               : : "r"(object), "r"(parity) : "memory");
}

// Warp 1 waits for an arrival that never comes.
extern "C" __global__ void wait_for_mbarrier() {
  __shared__ unsigned long long word;
  const unsigned object = __cvta_generic_to_shared(&word);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" : : "r"(object));
  __syncthreads();
  if (threadIdx.x >= 32) wait_for_phase(object, 0);
}

// Goes through every kind of barrier with threads that lag, and adds 64 + 1 for each thread and round to `sum`.
extern "C" __global__ void mixed(unsigned* sum, unsigned rounds) {
  __shared__ unsigned long long word;
  const unsigned object = __cvta_generic_to_shared(&word);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" : : "r"(object));
  __syncthreads();
  unsigned own = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const auto lag = [&](unsigned step) { if (threadIdx.x == (round * 7 + step + blockIdx.x) % 64) __nanosleep(200); };
    lag(0);
    own += __shfl_xor_sync(~0u, 1, 1);
    lag(1);
    unsigned votes;
    asm volatile("{ .reg .pred p; setp.eq.u32 p, 0, 0; barrier.red.popc.u32 %0, 2, p; }" : "=r"(votes));
    own += votes;
    lag(2);
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" : : "r"(object));
    wait_for_phase(object, round % 2);
    lag(3);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
  }
  atomicAdd(sum, own);
}
