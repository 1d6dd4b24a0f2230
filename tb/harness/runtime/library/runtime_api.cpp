// libcudart.so.13: the runtime's calls, with the names and the layouts of cuda_runtime_api.h.
#include <algorithm>
#include <utility>
#include <vector>

#include "tb/harness/runtime/library/common_calls.h"
#include "tb/harness/runtime/library/error_texts.h"
#include "tb/harness/runtime/library/graph.h"
#include "tb/harness/runtime/library/lookup.h"
#include "tb/harness/runtime/library/registry.h"

namespace cbar::cuda {
namespace {

using enum Error;

thread_local Error last_error = kSuccess;
thread_local std::vector<Launch> configurations;  // of <<<...>>>, whose arguments may themselves launch

// A kernel's fault cannot be cleared.
bool is_sticky(Error error) { return error >= kIllegalAddress && error <= kLaunchFailure; }

// cudaLaunchConfig_t
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  Size shared_bytes = 0;
  Stream stream{};
  const LaunchAttribute* attributes = nullptr;
  unsigned count = 0;

  Launch of(const void* stub) const {
    return with_attributes({registered_kernel(stub), stream, grid, block, shared_bytes}, {attributes, count});
  }
};

// cudaFuncAttributes
struct FunctionAttributes {
  std::array<Size, 3> bytes{};
  int most_threads = 0;
  std::array<int, kClusterZ + 1 - kRegisters> from_registers{};
  int cluster_policy = 0;
  int allows_large_clusters = 0;
  std::array<int, 16> reserved{};
};

// cudaPointerAttributes
struct PointerAttributes {
  MemoryKind kind = MemoryKind::kPageable;
  int device = 0;
  Address on_device = 0;
  Address on_host = 0;
};

Error allocate_any(Address* address, Size bytes, MemoryKind kind) {
  return noted(bytes == 0 ? give(address, 0) : allocate(address, bytes, kind));
}

// Addresses tell the direction.
Error copy_any(Lines to, Lines from, Extent extent, unsigned direction, std::optional<Stream> stream = {}) {
  constexpr unsigned kLastDirection = 4;
  if (direction > kLastDirection) return noted(kInvalidDirection);
  return noted(extent.width > std::min(to.pitch, from.pitch) ? kInvalidPitch : copy(to, from, extent, stream));
}

Error copy_symbol(const void* symbol, Address other, Size bytes, Size offset, bool writes,
                  std::optional<Stream> stream = {}) {
  const Reply found = registered_variable(symbol);
  if (found.error != kSuccess) return noted(found.error);
  if (offset > found.values[1] || bytes > found.values[1] - offset) return noted(kInvalidValue);
  const Lines variable{found.values[0] + offset};
  return noted(writes ? copy(variable, {other}, {bytes}, stream) : copy({other}, variable, {bytes}, stream));
}

Error set_bytes(Lines to, int value, Extent extent, std::optional<Stream> stream = {}) {
  return noted(extent.width > to.pitch ? kInvalidValue : fill(to, bytes_of(static_cast<char>(value)), extent, stream));
}

const char* error_text(Error error, const char* ErrorText::*which) {
  const ErrorText* text = find_error(error);
  return text != nullptr ? text->*which : "unrecognized error code";
}

Error require_device(int device) { return noted(require_that(device == 0, kInvalidDevice)); }

}  // namespace

Error noted(Error error) {
  if (error != kSuccess && error != kNotReady) last_error = error;
  return error;
}

extern "C" {

// Calls that have nothing to do here: hints, and the end of what costs nothing to keep.
Error cudaProfilerStart() { return kSuccess; }
[[gnu::alias("cudaProfilerStart")]] Error cudaProfilerStop(), cudaSetDeviceFlags(), cudaDeviceSetLimit(),
    cudaDeviceSetCacheConfig(), cudaDeviceSetSharedMemConfig(), cudaFuncSetCacheConfig(), cudaFuncSetSharedMemConfig(),
    cudaCtxResetPersistingL2Cache(), cudaStreamSetAttribute(), cudaMemAdvise(), cudaMemPrefetchAsync(),
    cudaStreamAttachMemAsync(), cudaHostRegister(), cudaHostUnregister(), cudaMemPoolSetAttribute(),
    cudaMemPoolTrimTo(), cudaStreamDestroy(), cudaEventDestroy(), cudaGraphUpload(), cudaLibraryUnload();

// Errors, versions and the device.
Error cudaGetLastError() { return is_sticky(last_error) ? last_error : std::exchange(last_error, kSuccess); }
Error cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(Error error) { return error_text(error, &ErrorText::runtime_name); }
const char* cudaGetErrorString(Error error) { return error_text(error, &ErrorText::description); }
Error cudaDriverGetVersion(int* version) { return noted(give(version, kVersion)); }
Error cudaRuntimeGetVersion(int* version) { return noted(give(version, kVersion)); }
Error cudaGetDriverEntryPoint(const char* name, void** function, std::uint64_t, int* status) {
  return noted(find_driver_call(name, function, status));
}
Error cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, std::uint64_t, int* status) {
  return noted(find_driver_call(name, function, status));
}
Error cudaGetDeviceCount(int* count) { return noted(give(count, 1)); }
Error cudaGetDevice(int* device) { return noted(give(device, 0)); }
Error cudaSetDevice(int device) { return require_device(device); }
Error cudaInitDevice(int device) { return require_device(device); }
Error cudaDeviceCanAccessPeer(int* can) { return noted(give(can, 0)); }
Error cudaDeviceGetLimit(Size* value, unsigned which) { return noted(get_limit(value, which)); }
Error cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) { return get_priorities(lowest, highest); }
Error cudaDeviceGetDefaultMemPool(std::uint64_t* pool) { return noted(give(pool, 1)); }
Error cudaDeviceSynchronize() { return noted(ask(Synchronize{})); }
Error cudaDeviceReset() { return cudaDeviceSynchronize(); }
Error cudaDeviceGetAttribute(int* value, int number, int device) {
  return noted(device != 0 ? kInvalidDevice : give_value(value, call(GetAttribute{number})));
}

Error cudaGetDeviceProperties(char* properties, int device) {
  if (device != 0 || properties == nullptr) return noted(device != 0 ? kInvalidDevice : kInvalidValue);
  const Reply reply = call(GetProperties{});
  std::ranges::copy(reply.data, properties);
  return noted(reply.error);
}

// Memory.
Error cudaMemGetInfo(Size* free, Size* total) { return noted(get_memory(free, total)); }
Error cudaMalloc(Address* address, Size bytes) { return allocate_any(address, bytes, MemoryKind::kDevice); }
Error cudaMallocAsync(Address* address, Size bytes) { return cudaMalloc(address, bytes); }
Error cudaMallocManaged(Address* address, Size bytes) { return allocate_any(address, bytes, MemoryKind::kManaged); }
Error cudaMallocHost(Address* address, Size bytes) { return allocate_any(address, bytes, MemoryKind::kPinned); }
Error cudaHostAlloc(Address* address, Size bytes) { return cudaMallocHost(address, bytes); }
Error cudaMallocPitch(Address* address, Size* pitch, Size width, Size height) {
  return noted(allocate_lines(address, pitch, {width, height}));
}
Error cudaHostGetDevicePointer(Address* address, Address host) { return noted(find_mapped(address, host)); }
Error cudaFree(Address address) { return noted(release(address)); }
Error cudaFreeHost(Address address) { return cudaFree(address); }
Error cudaFreeAsync(Address address, Stream stream) { return noted(release(address, stream)); }
Error cudaGetSymbolAddress(Address* address, const void* symbol) {
  return noted(give_value(address, registered_variable(symbol)));
}
Error cudaGetSymbolSize(Size* bytes, const void* symbol) {
  return noted(give_value(bytes, registered_variable(symbol), 1));
}

Error cudaPointerGetAttributes(PointerAttributes* attributes, Address address) {
  constexpr int kNoDevice = -2;
  const auto kind = static_cast<MemoryKind>(call(FindAllocation{address}).values[2]);
  if (kind == MemoryKind::kPageable) return noted(give(attributes, {kind, kNoDevice, 0, address}));
  return noted(give(attributes, {kind, 0, address, kind == MemoryKind::kDevice ? 0 : address}));
}

Error cudaMemcpy(Address to, Address from, Size bytes, unsigned direction) {
  return copy_any({to, bytes}, {from, bytes}, {bytes}, direction);
}
Error cudaMemcpyAsync(Address to, Address from, Size bytes, unsigned direction, Stream stream) {
  return copy_any({to, bytes}, {from, bytes}, {bytes}, direction, stream);
}
Error cudaMemcpyPeer(Address to, int to_device, Address from, int from_device, Size bytes) {
  return noted(to_device != 0 || from_device != 0 ? kInvalidDevice : copy({to}, {from}, {bytes}));
}
Error cudaMemcpy2D(Address to, Size to_pitch, Address from, Size from_pitch, Size width, Size height,
                   unsigned direction) {
  return copy_any({to, to_pitch}, {from, from_pitch}, {width, height}, direction);
}
Error cudaMemcpy2DAsync(Address to, Size to_pitch, Address from, Size from_pitch, Size width, Size height,
                        unsigned direction, Stream stream) {
  return copy_any({to, to_pitch}, {from, from_pitch}, {width, height}, direction, stream);
}
Error cudaMemcpyToSymbol(const void* symbol, Address from, Size bytes, Size offset) {
  return copy_symbol(symbol, from, bytes, offset, true);
}
Error cudaMemcpyFromSymbol(Address to, const void* symbol, Size bytes, Size offset) {
  return copy_symbol(symbol, to, bytes, offset, false);
}
Error cudaMemcpyToSymbolAsync(const void* symbol, Address from, Size bytes, Size offset, unsigned, Stream stream) {
  return copy_symbol(symbol, from, bytes, offset, true, stream);
}
Error cudaMemcpyFromSymbolAsync(Address to, const void* symbol, Size bytes, Size offset, unsigned, Stream stream) {
  return copy_symbol(symbol, to, bytes, offset, false, stream);
}
Error cudaMemset(Address to, int value, Size bytes) { return set_bytes({to, bytes}, value, {bytes}); }
Error cudaMemsetAsync(Address to, int value, Size bytes, Stream stream) {
  return set_bytes({to, bytes}, value, {bytes}, stream);
}
Error cudaMemset2D(Address to, Size pitch, int value, Size width, Size height) {
  return set_bytes({to, pitch}, value, {width, height});
}
Error cudaMemset2DAsync(Address to, Size pitch, int value, Size width, Size height, Stream stream) {
  return set_bytes({to, pitch}, value, {width, height}, stream);
}

// Kernels. A cudaKernel_t is the address of the kernel's stub, or else a library's handle.
Error cudaLibraryLoadData(Module* library, const void* image) { return noted(load_module(library, image)); }
Error cudaLibraryLoadFromFile(Module* library, const char* path) { return noted(load_module_file(library, path)); }
Error cudaLibraryGetKernel(Kernel* kernel, Module library, const char* name) {
  return noted(find_kernel(kernel, library, name));
}
Error cudaLibraryGetGlobal(Address* address, Size* bytes, Module library, const char* name) {
  return noted(find_variable(address, bytes, library, name));
}
Error __cudaGetKernel(const void** kernel, const void* stub) { return give(kernel, stub); }
Error cudaGetKernel(const void** kernel, const void* stub) { return noted(give(kernel, stub)); }
Error cudaGetFuncBySymbol(Kernel* kernel, const void* stub) { return noted(give(kernel, registered_kernel(stub))); }
Error cudaFuncSetAttribute(const void* stub, int number, int value) {
  return noted(ask(SetKernelAttribute{registered_kernel(stub), number, value}));
}

Error cudaFuncGetAttributes(FunctionAttributes* result, const void* stub) {
  const Reply reply = call(GetKernelAttributes{registered_kernel(stub)});
  const auto all = value_in<KernelAttributes>(reply.data);
  FunctionAttributes attributes{.most_threads = all[kMostThreads],
                                .cluster_policy = all[kClusterPolicy],
                                .allows_large_clusters = all[kAllowsLargeClusters]};
  std::copy_n(&all[kStaticShared], attributes.bytes.size(), attributes.bytes.begin());
  std::copy_n(&all[kRegisters], attributes.from_registers.size(), attributes.from_registers.begin());
  return noted(reply.error != kSuccess ? reply.error : give(result, attributes));
}

Error __cudaPushCallConfiguration(Dim3 grid, Dim3 block, Size shared, Stream stream) {
  configurations.push_back({{}, stream, grid, block, shared});
  return kSuccess;
}

Error __cudaPopCallConfiguration(Dim3* grid, Dim3* block, Size* shared, Stream* stream) {
  if (configurations.empty()) return noted(kInvalidValue);
  const Launch pushed = configurations.back();
  configurations.pop_back();
  return std::max({give(grid, pushed.grid), give(block, pushed.block), give(shared, pushed.shared_bytes),
                   give(stream, pushed.stream)});
}

Error cudaLaunchKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return noted(launch({registered_kernel(stub), stream, grid, block, shared}, arguments));
}

Error cudaLaunchCooperativeKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, Size shared,
                                  Stream stream) {
  return noted(launch({registered_kernel(stub), stream, grid, block, shared, {}, true}, arguments));
}

Error cudaLaunchKernelExC(const LaunchConfig* config, const void* stub, void** arguments) {
  return noted(config == nullptr ? kInvalidValue : launch(config->of(stub), arguments));
}
Error cudaLaunchHostFunc(Stream stream, void (*function)(void*), void* argument) {
  return noted(call_back(stream, function, argument));
}

Error cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, unsigned threads, Size shared) {
  return noted(give_value(
      blocks, call(GetOccupancy{{.kernel = registered_kernel(stub), .block = {threads}, .shared_bytes = shared}})));
}

// As NVIDIA's does, it forgets the memory that is reserved for each block.
Error cudaOccupancyAvailableDynamicSMemPerBlock(Size* shared, const void* stub, int blocks, unsigned threads) {
  constexpr int kSharedBytesOfSm = 81;  // the attribute
  constexpr int kGrain = 128;
  int most = 0;
  int bytes = 0;
  const Error error = std::max(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, stub, threads, 0),
                               cudaDeviceGetAttribute(&bytes, kSharedBytesOfSm, 0));
  if (error != kSuccess || blocks < 1 || blocks > most) return noted(std::max(error, kInvalidValue));
  const auto kernel = value_in<KernelAttributes>(call(GetKernelAttributes{registered_kernel(stub)}).data);
  return noted(
      give(shared, std::min(bytes / blocks / kGrain * kGrain - kernel[kStaticShared], kernel[kDynamicShared])));
}

Error cudaOccupancyMaxActiveClusters(int* clusters, const void* stub, const LaunchConfig* config) {
  return noted(config == nullptr ? kInvalidValue : give_value(clusters, call(GetOccupancy{config->of(stub)}), 1));
}
Error cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* stub, const LaunchConfig* config) {
  return noted(config == nullptr ? kInvalidValue : give_value(blocks, call(GetOccupancy{config->of(stub)}), 2));
}

// Streams and events.
Error cudaStreamCreate(Stream* stream) { return noted(create_stream(stream, 0, 0)); }
Error cudaStreamCreateWithFlags(Stream* stream, unsigned flags) { return noted(create_stream(stream, flags, 0)); }
Error cudaStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return noted(create_stream(stream, flags, priority));
}
Error cudaStreamGetFlags(Stream stream, unsigned* flags) {
  return noted(give_value(flags, call(DescribeStream{stream})));
}
Error cudaStreamGetPriority(Stream stream, int* priority) {
  return noted(give_value(priority, call(DescribeStream{stream}), 1));
}
Error cudaStreamIsCapturing(Stream stream, int* status) {
  return noted(give_value(status, call(DescribeStream{stream}), 2));
}
Error cudaStreamGetDevice(Stream, int* device) { return cudaGetDevice(device); }
Error cudaStreamSynchronize(Stream stream) { return noted(ask(Synchronize{stream})); }
Error cudaStreamQuery(Stream stream) { return noted(ask(Synchronize{stream, true})); }
Error cudaStreamWaitEvent(Stream stream, Event event) { return noted(ask(WaitForEvent{stream, event})); }

Error cudaStreamAddCallback(Stream stream, void (*function)(Stream, Error, void*), void* argument) {
  const Error state = cudaStreamSynchronize(stream);
  if (state != kSuccess && !is_sticky(state)) return state;
  function(stream, state, argument);
  return kSuccess;
}

Error cudaEventCreate(Event* event) { return noted(create_event(event, 0)); }
Error cudaEventCreateWithFlags(Event* event, unsigned flags) { return noted(create_event(event, flags)); }
Error cudaEventRecord(Event event, Stream stream) { return noted(ask(RecordEvent{stream, event})); }
Error cudaEventSynchronize(Event event) { return noted(ask(Synchronize{event})); }
Error cudaEventQuery(Event event) { return noted(ask(Synchronize{event, true})); }
Error cudaEventElapsedTime(float* milliseconds, Event start, Event end) {
  return noted(measure(milliseconds, start, end));
}

// Other names for these, with flags that change nothing here.
[[gnu::alias("cudaLaunchKernel")]] decltype(cudaLaunchKernel) __cudaLaunchKernel;
[[gnu::alias("cudaEventRecord")]] decltype(cudaEventRecord) cudaEventRecordWithFlags;
[[gnu::alias("cudaOccupancyMaxActiveBlocksPerMultiprocessor")]] decltype(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags;

}  // extern "C"

}  // namespace cbar::cuda
