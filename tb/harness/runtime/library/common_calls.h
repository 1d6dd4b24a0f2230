// Small calls that the driver and the runtime both have, under different names.
#pragma once

#include <algorithm>

#include "tb/harness/runtime/library/client.h"

namespace cbar::cuda {

inline Error get_memory(std::size_t* free, std::size_t* total) {
  const Reply reply = call(GetProperties{});
  return std::max(give_value(total, reply), give_value(free, reply, 1));
}

// The stack, the buffer of printf and the heap. They cannot be changed, and need not be.
inline Error get_limit(std::size_t* value, unsigned which) {
  constexpr std::array<std::size_t, 3> kLimits = {PtxLimits::kStackBytes, 1 << 30, PtxLimits::kHeapBytes};
  return give(value, which < kLimits.size() ? kLimits[which] : 0);
}

inline Error load_module_file(Module* module, const char* path) {
  std::string image;
  const Error error = read_file(image, path);
  return error != Error::kSuccess ? error : give_value(module, call(LoadModule{}, image));
}

inline Error find_kernel(Kernel* kernel, Module module, const char* name) {
  return name == nullptr ? Error::kInvalidValue : give_value(kernel, call(FindKernel{module}, name));
}

inline Error find_variable(std::uint64_t* address, std::size_t* bytes, Module module, const char* name) {
  const Reply found = name != nullptr ? call(FindVariable{module}, name) : Reply{.error = Error::kInvalidValue};
  give_value(address, found);
  give_value(bytes, found, 1);
  return found.error;
}

inline Error get_priorities(int* lowest, int* highest) {
  give(lowest, 0);
  give(highest, kHighestPriority);
  return Error::kSuccess;
}

inline Error create_stream(Stream* stream, unsigned flags, int priority) {
  constexpr unsigned kNonBlocking = 1;
  return give_value(stream, call(CreateStream{(flags & kNonBlocking) == 0, std::clamp(priority, kHighestPriority, 0)}));
}

inline Error create_event(Event* event, unsigned flags) {
  constexpr unsigned kUntimed = 2;
  return give_value(event, call(CreateEvent{(flags & kUntimed) == 0}));
}

inline Error measure(float* milliseconds, Event start, Event end) {
  const Reply reply = call(MeasureEvents{start, end});
  const auto cycles = static_cast<float>(static_cast<std::int64_t>(reply.values[0]));
  return reply.error != Error::kSuccess ? reply.error
                                        : give(milliseconds, cycles / static_cast<float>(reply.values[1] * 1000));
}

}  // namespace cbar::cuda
