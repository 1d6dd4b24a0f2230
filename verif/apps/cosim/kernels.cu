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
