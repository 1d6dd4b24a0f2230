// libcuda.so.1: the driver's calls, with the names and the layouts of cuda.h. There is one device and one context.
#include <algorithm>
#include <cstdio>
#include <string>

#include "tb/harness/runtime/library/client.h"
#include "tb/harness/runtime/library/common_calls.h"
#include "tb/harness/runtime/library/error_texts.h"
#include "tb/harness/runtime/library/graph.h"
#include "tb/harness/runtime/library/lookup.h"
#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

using enum Error;

constexpr std::uint64_t kContext = 1;

// CUlaunchConfig
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;
  Stream stream{};
  const LaunchAttribute* attributes = nullptr;
  unsigned count = 0;

  Launch of(Kernel kernel) const {
    return with_attributes({kernel, stream, grid, block, shared_bytes}, {attributes, count});
  }
};

template <class Element>
Error fill_with(Address to, Element value, Size count, std::optional<Stream> stream = {}) {
  return fill({to}, bytes_of(value), {count * sizeof value}, stream);
}

Error give_text(const char** result, Error error, const char* ErrorText::*which) {
  const ErrorText* text = find_error(error);
  const bool known = text != nullptr && text->driver_name != nullptr;
  return give(result, known ? text->*which : nullptr) == kSuccess && known ? kSuccess : kInvalidValue;
}

}  // namespace

extern "C" {

// Calls that have nothing to do here: contexts, hints, and the end of what costs nothing to keep.
Error cuInit() { return kSuccess; }
[[gnu::alias("cuInit")]] Error cuCtxSetCurrent(), cuCtxPushCurrent_v2(), cuCtxDestroy_v2(),
    cuDevicePrimaryCtxRelease_v2(), cuDevicePrimaryCtxSetFlags_v2(), cuCtxSetLimit(), cuCtxSetCacheConfig(),
    cuFuncSetCacheConfig(), cuModuleUnload(), cuLibraryUnload(), cuStreamDestroy_v2(), cuEventDestroy_v2(),
    cuMemHostRegister_v2(), cuMemHostUnregister(), cuMemAdvise_v2(), cuMemPrefetchAsync_v2(), cuProfilerStart(),
    cuProfilerStop();

Error cuGetExportTable() {
  refuse(std::string(
             "the program has NVIDIA's own CUDA runtime, linked statically or through a library, which needs a GPU; ")
             .append(kHowToBuild));
}

Error cuDriverGetVersion(int* version) { return give(version, kVersion); }
Error cuGetErrorName(Error error, const char** name) { return give_text(name, error, &ErrorText::driver_name); }
Error cuGetErrorString(Error error, const char** text) { return give_text(text, error, &ErrorText::description); }
Error cuGetProcAddress(const char* name, void** function) { return find_driver_call(name, function, nullptr); }
Error cuGetProcAddress_v2(const char* name, void** function, int, std::uint64_t, int* status) {
  return find_driver_call(name, function, status);
}

// The device and its context.
Error cuDeviceGetCount(int* count) { return give(count, 1); }
Error cuDeviceGet(int* device, int number) { return number != 0 ? kInvalidDevice : give(device, 0); }
Error cuDeviceGetAttribute(int* value, int number, int device) {
  return device != 0 ? kInvalidDevice : give_value(value, call(GetAttribute{number}));
}
Error cuDeviceTotalMem_v2(Size* bytes) { return give_value(bytes, call(GetProperties{})); }
Error cuDeviceGetName(char* name, int room) {
  return require_that(name != nullptr && room > 0 &&
                      std::snprintf(name, room, "%s", call(GetProperties{}).data.c_str()) > 0);
}
Error cuDeviceComputeCapability(int* major, int* minor) { return std::max(give(major, 9), give(minor, 0)); }
Error cuCtxGetCurrent(std::uint64_t* context) { return give(context, kContext); }
[[gnu::alias("cuCtxGetCurrent")]] decltype(cuCtxGetCurrent) cuDevicePrimaryCtxRetain, cuCtxCreate, cuCtxCreate_v2,
    cuCtxCreate_v4;
Error cuCtxPopCurrent_v2(std::uint64_t* context) { return context != nullptr ? give(context, kContext) : kSuccess; }
Error cuCtxGetDevice(int* device) { return give(device, 0); }
Error cuCtxSynchronize() { return ask(Synchronize{}); }
[[gnu::alias("cuCtxSynchronize")]] Error cuCtxSynchronize_v2(), cuDevicePrimaryCtxReset_v2();
Error cuCtxGetLimit(Size* value, unsigned which) { return get_limit(value, which); }
Error cuCtxGetStreamPriorityRange(int* lowest, int* highest) { return get_priorities(lowest, highest); }

// Memory.
Error cuMemGetInfo_v2(Size* free, Size* total) { return get_memory(free, total); }
Error cuMemAlloc_v2(Address* address, Size bytes) { return allocate(address, bytes, MemoryKind::kDevice); }
[[gnu::alias("cuMemAlloc_v2")]] decltype(cuMemAlloc_v2) cuMemAllocAsync;
Error cuMemAllocPitch_v2(Address* address, Size* pitch, Size width, Size height) {
  return allocate_lines(address, pitch, {width, height});
}
Error cuMemAllocManaged(Address* address, Size bytes) { return allocate(address, bytes, MemoryKind::kManaged); }
Error cuMemHostAlloc(Address* address, Size bytes) { return allocate(address, bytes, MemoryKind::kPinned); }
[[gnu::alias("cuMemHostAlloc")]] decltype(cuMemHostAlloc) cuMemAllocHost_v2;
Error cuMemHostGetDevicePointer_v2(Address* address, Address host) { return find_mapped(address, host); }
Error cuMemFree_v2(Address address) { return release(address); }
[[gnu::alias("cuMemFree_v2")]] decltype(cuMemFree_v2) cuMemFreeHost;
Error cuMemFreeAsync(Address address, Stream stream) { return release(address, stream); }

Error cuMemGetAddressRange_v2(Address* start, Size* bytes, Address address) {
  const Reply found = call(FindAllocation{address});
  give_value(start, found);
  give_value(bytes, found, 1);
  return found.error;
}

Error cuPointerGetAttribute(void* result, int number, Address address) {
  enum { kOwner = 1, kType, kOnDevice, kOnHost, kIsManaged = 8, kDevice, kStart = 11, kBytes };
  const Reply found = call(FindAllocation{address});
  if (found.error != kSuccess) return found.error;
  const auto kind = static_cast<MemoryKind>(found.values[2]);
  auto* const wide = static_cast<std::uint64_t*>(result);
  auto* const narrow = static_cast<int*>(result);
  switch (number) {
    case kOwner:
      return give(wide, kContext);
    case kType:
      return give(narrow, static_cast<int>(std::min(kind, MemoryKind::kDevice)));
    case kOnDevice:
      return give(wide, address);
    case kOnHost:
      return kind == MemoryKind::kDevice ? kInvalidValue : give(wide, address);
    case kIsManaged:
      return give(narrow, kind == MemoryKind::kManaged ? 1 : 0);
    case kDevice:
      return give(narrow, 0);
    case kStart:
    case kBytes:
      return give_value(wide, found, number - kStart);
    default:
      refuse("cbar lacks the attribute " + std::to_string(number) + " of cuPointerGetAttribute");
  }
}

Error cuMemcpy(Address to, Address from, Size bytes) { return copy({to}, {from}, {bytes}); }
[[gnu::alias("cuMemcpy")]] decltype(cuMemcpy) cuMemcpyHtoD_v2, cuMemcpyDtoH_v2, cuMemcpyDtoD_v2;
Error cuMemcpyAsync(Address to, Address from, Size bytes, Stream stream) { return copy({to}, {from}, {bytes}, stream); }
[[gnu::alias("cuMemcpyAsync")]] decltype(cuMemcpyAsync) cuMemcpyHtoDAsync_v2, cuMemcpyDtoHAsync_v2,
    cuMemcpyDtoDAsync_v2;
Error cuMemsetD8_v2(Address to, std::uint8_t value, Size count) { return fill_with(to, value, count); }
Error cuMemsetD16_v2(Address to, std::uint16_t value, Size count) { return fill_with(to, value, count); }
Error cuMemsetD32_v2(Address to, std::uint32_t value, Size count) { return fill_with(to, value, count); }
Error cuMemsetD8Async(Address to, std::uint8_t value, Size count, Stream stream) {
  return fill_with(to, value, count, stream);
}
Error cuMemsetD16Async(Address to, std::uint16_t value, Size count, Stream stream) {
  return fill_with(to, value, count, stream);
}
Error cuMemsetD32Async(Address to, std::uint32_t value, Size count, Stream stream) {
  return fill_with(to, value, count, stream);
}

// Modules and kernels. A library is a module, and its kernels are functions.
Error cuModuleLoadData(Module* module, const void* image) { return load_module(module, image); }
[[gnu::alias("cuModuleLoadData")]] decltype(cuModuleLoadData) cuModuleLoadDataEx, cuModuleLoadFatBinary,
    cuLibraryLoadData;

Error cuModuleLoad(Module* module, const char* path) { return load_module_file(module, path); }
[[gnu::alias("cuModuleLoad")]] decltype(cuModuleLoad) cuLibraryLoadFromFile;

Error cuModuleGetFunction(Kernel* kernel, Module module, const char* name) { return find_kernel(kernel, module, name); }
[[gnu::alias("cuModuleGetFunction")]] decltype(cuModuleGetFunction) cuLibraryGetKernel;
Error cuKernelGetFunction(Kernel* function, Kernel kernel) { return give(function, kernel); }
Error cuLibraryGetModule(Module* module, Module library) { return give(module, library); }

Error cuModuleGetGlobal_v2(Address* address, Size* bytes, Module module, const char* name) {
  return find_variable(address, bytes, module, name);
}
[[gnu::alias("cuModuleGetGlobal_v2")]] decltype(cuModuleGetGlobal_v2) cuLibraryGetGlobal;

// A link is its one input.
Error cuLinkCreate_v2(unsigned, const int*, void**, std::string** link) { return give(link, new std::string); }
Error cuLinkAddData_v2(std::string* link, int, const char* data, Size bytes) {
  if (link == nullptr || data == nullptr) return kInvalidValue;
  if (!link->empty()) refuse("cbar cannot link several inputs; give cuLinkAddData one file of PTX");
  link->assign(data, bytes);
  return kSuccess;
}
Error cuLinkAddFile_v2(std::string* link, int type, const char* path) {
  std::string data;
  const Error error = read_file(data, path);
  return error != kSuccess ? error : cuLinkAddData_v2(link, type, data.data(), data.size());
}
Error cuLinkComplete(const std::string* link, const char** image, Size* bytes) {
  if (link == nullptr) return kInvalidHandle;
  give(bytes, link->size() + 1);
  return give(image, link->c_str());
}
Error cuLinkDestroy(const std::string* link) {
  delete link;
  return kSuccess;
}

Error cuFuncGetAttribute(int* value, unsigned number, Kernel kernel) {
  const Reply reply = number <= kClusterPolicy ? call(GetKernelAttributes{kernel}) : Reply{.error = kInvalidValue};
  return reply.error != kSuccess ? reply.error : give(value, value_in<KernelAttributes>(reply.data)[number]);
}
[[gnu::alias("cuFuncGetAttribute")]] decltype(cuFuncGetAttribute) cuKernelGetAttribute;
Error cuFuncSetAttribute(Kernel kernel, int number, int value) {
  return ask(SetKernelAttribute{kernel, number, value});
}
Error cuKernelSetAttribute(int number, int value, Kernel kernel) { return cuFuncSetAttribute(kernel, number, value); }

// Launches and occupancy.
Error cuLaunchKernel(Kernel kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                     unsigned shared, Stream stream, void** arguments, void** extra) {
  return launch({kernel, stream, {gx, gy, gz}, {bx, by, bz}, shared}, arguments, extra);
}

Error cuLaunchCooperativeKernel(Kernel kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                unsigned bz, unsigned shared, Stream stream, void** arguments) {
  return launch({kernel, stream, {gx, gy, gz}, {bx, by, bz}, shared, {}, true}, arguments);
}

Error cuLaunchKernelEx(const LaunchConfig* config, Kernel kernel, void** arguments, void** extra) {
  return config == nullptr ? kInvalidValue : launch(config->of(kernel), arguments, extra);
}
Error cuLaunchHostFunc(Stream stream, void (*function)(void*), void* argument) {
  return call_back(stream, function, argument);
}

Error cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, unsigned threads, Size shared) {
  return give_value(blocks, call(GetOccupancy{{.kernel = kernel, .block = {threads}, .shared_bytes = shared}}));
}
[[gnu::alias("cuOccupancyMaxActiveBlocksPerMultiprocessor")]] decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags;

Error cuOccupancyMaxActiveClusters(int* clusters, Kernel kernel, const LaunchConfig* config) {
  return config == nullptr ? kInvalidValue : give_value(clusters, call(GetOccupancy{config->of(kernel)}), 1);
}
Error cuOccupancyMaxPotentialClusterSize(int* blocks, Kernel kernel, const LaunchConfig* config) {
  return config == nullptr ? kInvalidValue : give_value(blocks, call(GetOccupancy{config->of(kernel)}), 2);
}

// The largest of the blocks that let most threads be resident.
Error cuOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel kernel, Size (*shared_for)(int), Size shared,
                                       int limit) {
  constexpr int kSms = 16;  // the attribute
  constexpr int kWarp = 32;
  int most = 0;
  int sms = 0;
  std::pair best(0, 0);
  Error error = std::max(cuFuncGetAttribute(&most, kMostThreads, kernel), cuDeviceGetAttribute(&sms, kSms, 0));
  for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0 && error == kSuccess;
       threads = (threads - 1) / kWarp * kWarp) {
    int blocks = 0;
    error = cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                        shared_for != nullptr ? shared_for(threads) : shared);
    if (blocks * threads > best.first * best.second) best = {blocks, threads};
  }
  return std::max({error, give(grid, best.first * sms), give(block, best.second)});
}

// Streams, events and graphs.
Error cuStreamCreate(Stream* stream, unsigned flags) { return create_stream(stream, flags, 0); }
Error cuStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return create_stream(stream, flags, priority);
}
Error cuStreamGetFlags(Stream stream, unsigned* flags) { return give_value(flags, call(DescribeStream{stream})); }
Error cuStreamGetPriority(Stream stream, int* priority) {
  return give_value(priority, call(DescribeStream{stream}), 1);
}
Error cuStreamGetCtx(Stream, std::uint64_t* context) { return give(context, kContext); }
Error cuStreamSynchronize(Stream stream) { return ask(Synchronize{stream}); }
Error cuStreamQuery(Stream stream) { return ask(Synchronize{stream, true}); }
Error cuStreamWaitEvent(Stream stream, Event event) { return ask(WaitForEvent{stream, event}); }
Error cuEventCreate(Event* event, unsigned flags) { return create_event(event, flags); }
Error cuEventRecord(Event event, Stream stream) { return ask(RecordEvent{stream, event}); }
[[gnu::alias("cuEventRecord")]] decltype(cuEventRecord) cuEventRecordWithFlags;
Error cuEventSynchronize(Event event) { return ask(Synchronize{event}); }
Error cuEventQuery(Event event) { return ask(Synchronize{event, true}); }
Error cuEventElapsedTime(float* milliseconds, Event start, Event end) { return measure(milliseconds, start, end); }
[[gnu::alias("cuEventElapsedTime")]] decltype(cuEventElapsedTime) cuEventElapsedTime_v2;
Error cuStreamBeginCapture_v2(Stream stream) { return ask(BeginCapture{stream}); }
Error cuStreamEndCapture(Stream stream, GraphNodes** graph) { return end_capture(stream, graph); }
Error cuStreamIsCapturing(Stream stream, int* status) { return give_value(status, call(DescribeStream{stream}), 2); }
Error cuGraphInstantiateWithFlags(GraphNodes** runnable, const GraphNodes* graph) {
  return copy_graph(runnable, graph);
}
Error cuGraphLaunch(const GraphNodes* graph, Stream stream) { return launch_graph(graph, stream); }
Error cuGraphDestroy(const GraphNodes* graph) {
  delete graph;
  return kSuccess;
}
[[gnu::alias("cuGraphDestroy")]] decltype(cuGraphDestroy) cuGraphExecDestroy;

}  // extern "C"

}  // namespace cbar::cuda
