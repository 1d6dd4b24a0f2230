// More of the runtime: printf, managed and constant variables in stream order, pitched and mapped memory, callbacks,
// events, captured graphs, attributes, occupancy, and the errors of each.
#include <cstring>

#include "hopper.cuh"

__managed__ u32 managed[2] = {7, 9};
__constant__ u32 factor = 3;
__device__ u32 table[4] = {1, 2, 3, 4};

__global__ void scale(u32* values, u32 addend) { values[threadIdx.x] = values[threadIdx.x] * factor + addend; }
__global__ void greet() { printf("the device sees %u and %u\n", managed[0]++, table[2]); }
__global__ void __launch_bounds__(128) bounded(u32* values) {
  __shared__ u32 mine[1000];
  mine[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = mine[blockDim.x - 1 - threadIdx.x];
}

void show(const char* what, cudaError_t error) {
  std::printf("%s: %s (%s)", what, cudaGetErrorName(error), cudaGetErrorString(error));
  std::printf(", then %d\n", int(cudaGetLastError()));
}

void variables(cudaStream_t stream, u32* values) {
  std::printf("the host sees %u\n", managed[1]);
  greet<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  std::printf("and then %u\n", managed[0]);
  const u32 five = 5;
  CHECK(cudaMemsetAsync(values, 1, 128, stream));
  scale<<<1, 32, 0, stream>>>(values, 1);
  CHECK(cudaMemcpyToSymbolAsync(factor, &five, 4, 0, cudaMemcpyHostToDevice, stream));
  scale<<<1, 16, 0, stream>>>(values, 2);
  std::printf("constants in stream order %08x\n", checksum(download(values, 32)));
  void* address;
  size_t size;
  CHECK(cudaGetSymbolAddress(&address, table));
  CHECK(cudaGetSymbolSize(&size, table));
  std::printf("a table of %zu bytes ends in %u\n", size, download(static_cast<u32*>(address), 4)[3]);
  show("past a symbol", cudaMemcpyToSymbol(table, &five, 4, 16));
  show("no symbol", cudaMemcpyToSymbol(static_cast<const void*>(&five), &five, 4));
}

void memory(cudaStream_t stream, u32* values) {
  std::vector<u32> host(60);
  for (u32 i = 0; i < 60; ++i) host[i] = i * i;
  u32 *pitched, *mapped, *alias, *pooled;
  size_t pitch;
  CHECK(cudaMallocPitch(&pitched, &pitch, 40, 6));
  CHECK(cudaMemset2D(pitched, pitch, 0x11, 40, 6));
  CHECK(cudaMemcpy2D(pitched, pitch, host.data(), 40, 24, 5, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy2D(host.data(), 40, pitched, pitch, 36, 6, cudaMemcpyDefault));
  std::printf("pitch %zu, %08x\n", pitch, checksum(host));
  CHECK(cudaHostAlloc(&mapped, 128, cudaHostAllocMapped));
  CHECK(cudaHostGetDevicePointer(&alias, mapped, 0));
  std::memcpy(mapped, host.data(), 128);
  CHECK(cudaMallocAsync(&pooled, 128, stream));
  scale<<<1, 32, 0, stream>>>(alias, 4);
  CHECK(cudaMemcpyAsync(pooled, mapped, 128, cudaMemcpyDefault, stream));
  CHECK(cudaMemcpyAsync(values, pooled, 128, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaFreeAsync(pooled, stream));
  CHECK(cudaLaunchHostFunc(stream, [](void* seen) { std::printf("a callback sees %u\n", static_cast<u32*>(seen)[3]); }, mapped));
  CHECK(cudaStreamSynchronize(stream));
  for (const void* pointer : {(void*)host.data(), (void*)(mapped + 1), (void*)(values + 1), (void*)managed}) {
    cudaPointerAttributes attributes;
    CHECK(cudaPointerGetAttributes(&attributes, pointer));
    std::printf("memory of type %d\n", int(attributes.type));
  }
  show("no bytes", cudaMalloc(&pooled, 0));
  show("too many bytes", cudaMalloc(&pooled, size_t(1) << 50));
  show("free of nothing", cudaFree(nullptr));
  show("free inside", cudaFree(values + 1));
  show("copy from nothing", cudaMemcpy(values, nullptr, 4, cudaMemcpyHostToDevice));
  show("narrow pitch", cudaMemcpy2D(pitched, pitch, host.data(), 8, 24, 5, cudaMemcpyHostToDevice));
  show("set on the host", cudaMemset(host.data(), 0, 4));
}

void events_and_graphs(cudaStream_t stream, u32* values) {
  cudaEvent_t start, stop, untimed;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float milliseconds;
  show("time of unrecorded events", cudaEventElapsedTime(&milliseconds, start, stop));
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStream_t side;
  CHECK(cudaStreamCreateWithPriority(&side, cudaStreamNonBlocking, -1));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  scale<<<1, 32, 0, stream>>>(values, 11);
  CHECK(cudaEventRecord(untimed, stream));
  CHECK(cudaStreamWaitEvent(side, untimed));
  bounded<<<1, 32, 0, side>>>(values);
  CHECK(cudaEventRecord(untimed, side));
  CHECK(cudaStreamWaitEvent(stream, untimed));
  CHECK(cudaMemsetAsync(values, 2, 8, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaEventRecord(start, side));
  for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(runnable, side));
  CHECK(cudaEventRecord(stop, side));
  CHECK(cudaEventRecord(untimed, side));
  while (cudaEventQuery(untimed) == cudaErrorNotReady) {
  }
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  std::printf("a graph, three times: %08x, and it took time: %d\n", checksum(download(values, 32)), milliseconds > 0);
  show("time of an untimed event", cudaEventElapsedTime(&milliseconds, start, untimed));
  show("an idle stream", cudaStreamQuery(side));
  CHECK(cudaGraphExecDestroy(runnable));
  CHECK(cudaStreamDestroy(side));
}

void launches(u32* values) {
  cudaFuncAttributes kernel;
  CHECK(cudaFuncGetAttributes(&kernel, bounded));
  std::printf("%zu bytes, %d more, %d threads, PTX %d\n", kernel.sharedSizeBytes, kernel.maxDynamicSharedSizeBytes,
              kernel.maxThreadsPerBlock, kernel.ptxVersion);
  for (const int threads : {32, 96, 128, 256})
    for (const int shared : {0, 20000, 60000}) {
      int blocks;
      CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, threads, shared));
      std::printf("%d threads and %d bytes: %d blocks\n", threads, shared, blocks);
    }
  for (const int blocks : {1, 4, 9}) {
    size_t bytes;
    CHECK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, bounded, blocks, 128));
    std::printf("%d blocks leave each %zu bytes\n", blocks, bytes);
  }
  int grid, block;
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, scale));
  std::printf("the best block has %d threads\n", block);
  scale<<<0, 32>>>(values, 0);
  show("no blocks", cudaPeekAtLastError());
  scale<<<1, 1025>>>(values, 0);
  show("1,025 threads", cudaPeekAtLastError());
  bounded<<<1, 129>>>(values);
  show("beyond the launch bounds", cudaPeekAtLastError());
  scale<<<1, 32, 49153>>>(values, 0);
  show("too much shared memory", cudaPeekAtLastError());
  show("no kernel", cudaLaunchKernel(reinterpret_cast<const void*>(show), 1, 1, nullptr, 0, nullptr));
  show("too much to ask for", cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  show("no such device", cudaSetDevice(99));
}

int main() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  std::printf("%zu, %zu and %zu bytes; %d and %d threads; %d registers; %d blocks; grids of %d\n",
              device.sharedMemPerBlock, device.sharedMemPerBlockOptin, device.sharedMemPerMultiprocessor,
              device.maxThreadsPerBlock, device.maxThreadsPerMultiProcessor, device.regsPerMultiprocessor,
              device.maxBlocksPerMultiProcessor, device.maxGridSize[1]);
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  u32* values = upload(std::vector<u32>(1024));
  variables(stream, values);
  memory(stream, values);
  events_and_graphs(stream, values);
  launches(values);
  CHECK(cudaDeviceReset());
}
