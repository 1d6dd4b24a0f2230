// What a CUDA program, through our libcuda and libcudart, asks of the process that simulates its device. Both ends come
// from one build, so a message is the bytes of a structure and then some data.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "tb/harness/ptx/global_memory.h"
#include "tb/harness/ptx/module.h"

namespace cbar::cuda {

// The environment of the program names the socket, and a file that holds pinned and managed memory at its own
// addresses.
constexpr const char* kSocketVariable = "CBAR_DEVICE_SOCKET";
constexpr const char* kMemoryVariable = "CBAR_DEVICE_MEMORY";

// Linux puts nothing of a program's own between these addresses.
constexpr std::uint64_t kLastAddress = std::uint64_t{1} << 46;
constexpr bool is_device_address(std::uint64_t address) {
  return address >= GlobalMemory::kFirstAddress && address < kLastAddress;
}

// The runtime and the driver number these alike.
enum class Error : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidPitch = 12,
  kInvalidSymbol = 13,
  kInvalidDirection = 21,
  kInvalidDevice = 101,
  kFileNotFound = 301,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kAssert = 710,
  kMisalignedAddress = 716,
  kLaunchFailure = 719,
  kCooperativeLaunchTooLarge = 720,
  kCaptureUnsupported = 900,
  kInvalidClusterSize = 912,
};

// To a program, each of these is a pointer. Streams 0 and 1 are the legacy stream.
enum class Module : std::uint64_t {};
enum class Kernel : std::uint64_t {};
enum class Stream : std::uint64_t {};
enum class Event : std::uint64_t {};
enum class Graph : std::uint64_t {};

constexpr int kHighestPriority = -5;  // of a stream; the lowest is zero

enum class MemoryKind : int { kPageable, kPinned, kDevice, kManaged };

// Numbered as CUfunction_attribute. Those from kDynamicShared on can be set.
enum KernelAttribute : std::uint8_t {
  kMostThreads,
  kStaticShared,
  kConstantBytes,
  kLocalBytes,
  kRegisters,
  kPtxVersion,
  kBinaryVersion,
  kCachesGlobals,
  kDynamicShared,
  kCarveOut,
  kNeedsCluster,
  kClusterX,
  kClusterY,
  kClusterZ,
  kAllowsLargeClusters,
  kClusterPolicy,
};
using KernelAttributes = std::array<int, kClusterPolicy + 1>;

struct ParameterSlot {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

// Memory as lines, which are `pitch` bytes apart.
struct Lines {
  std::uint64_t address = 0;
  std::uint64_t pitch = 0;
};
struct Extent {
  std::uint64_t width = 0;  // in bytes
  std::uint64_t height = 1;
};

// The requests. After a colon are the values and the data of the reply.
struct GetAttribute {  // : its value
  int number = 0;
};
struct GetProperties {};  // : total and free bytes; a cudaDeviceProp
struct Refuse {};         // The data says what the program lacks. There is no reply.

struct Allocate {  // : its address
  std::uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
};
struct Free {  // Waits for the stream, or else for the device. : its size and kind
  std::uint64_t address = 0;
  std::optional<Stream> stream;
};
struct FindAllocation {  // : its address, size and kind
  std::uint64_t address = 0;
};
struct Copy {  // From the data, if `from` has no address.
  Stream stream{};
  Lines to;
  Lines from;
  Extent extent;
};
struct Fill {  // With the data, repeated.
  Stream stream{};
  Lines to;
  Extent extent;
};
struct Read {  // : the lines, once the stream is idle
  Stream stream{};
  Lines from;
  Extent extent;
};

struct LoadModule {};  // The data is PTX or a fat binary. : its handle
struct FindKernel {    // The data is its name. : its handle
  Module module{};
};
struct FindVariable {  // The data is its name. : its address and size
  Module module{};
  bool managed = false;
};
struct GetParameters {  // : their size; a ParameterSlot for each
  Kernel kernel{};
};
struct GetKernelAttributes {  // : KernelAttributes
  Kernel kernel{};
};
struct SetKernelAttribute {
  Kernel kernel{};
  int number = 0;
  int value = 0;
};
struct Launch {  // The data is the parameters.
  Kernel kernel{};
  Stream stream{};
  Dim3 grid;
  Dim3 block;
  std::uint64_t shared_bytes = 0;
  std::optional<Dim3> cluster;
  bool cooperative = false;
  std::optional<int> priority;
};
struct GetOccupancy {  // : blocks in an SM, clusters in the device, and the largest cluster
  Launch launch;
};

struct CreateStream {  // : its handle
  bool blocking = true;
  int priority = 0;
};
struct DescribeStream {  // : whether it is non-blocking, its priority, and whether it is being captured
  Stream stream{};
};
struct CreateEvent {  // : its handle
  bool timed = true;
};
struct RecordEvent {
  Stream stream{};
  Event event{};
};
struct WaitForEvent {
  Stream stream{};
  Event event{};
};
struct MeasureEvents {  // : the cycles between them, and the clock in MHz
  Event start{};
  Event end{};
};
struct Synchronize {  // With the device, if nothing is named.
  std::variant<std::monostate, Stream, Event> target;
  bool queries = false;
};
struct BeginCapture {
  Stream stream{};
};
struct CaptureEmptyNode {  // : its graph and its number
  Stream stream{};
};
struct EndCapture {  // : a graph, and how many nodes it has
  Stream stream{};
};
struct LaunchNode {
  Stream stream{};
  Graph graph{};
  std::uint64_t node = 0;
};

using Request =
    std::variant<GetAttribute, GetProperties, Refuse, Allocate, Free, FindAllocation, Copy, Fill, Read, LoadModule,
                 FindKernel, FindVariable, GetParameters, GetKernelAttributes, SetKernelAttribute, Launch, GetOccupancy,
                 CreateStream, DescribeStream, CreateEvent, RecordEvent, WaitForEvent, MeasureEvents, Synchronize,
                 BeginCapture, CaptureEmptyNode, EndCapture, LaunchNode>;
static_assert(std::is_trivially_copyable_v<Request>);

struct Reply {
  std::array<std::uint64_t, 3> values{};
  std::string data;
  Error error = Error::kSuccess;
  std::string printed;  // by kernels since the last reply
};

// These give false or nothing once the other end has gone.
bool send_request(int socket, const Request& request, std::string_view data);
std::optional<Request> receive_request(int socket, std::string& data);
bool send_reply(int socket, const Reply& reply);
std::optional<Reply> receive_reply(int socket);

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The value at an offset, with zeros for what is past the end.
template <class T>
T value_in(std::string_view bytes, std::size_t offset = 0) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

}  // namespace cbar::cuda
