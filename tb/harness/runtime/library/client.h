// The program's side of the connection to cbar, and what the driver's calls and the runtime's have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

using Address = std::uint64_t;
using Size = std::size_t;

constexpr int kVersion = 13000;

// Any thread may call. If cbar has ended the simulation, the process ends here.
Reply call(const Request& request, std::string_view data = {});

// Has cbar end the program with a message.
[[noreturn]] void refuse(std::string_view message);

inline Error ask(const Request& request) { return call(request).error; }
inline Error require_that(bool condition, Error error = Error::kInvalidValue) {
  return condition ? Error::kSuccess : error;
}
inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <class T>
Error give(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
  return require_that(result != nullptr);
}

// Gives one of the values of a reply.
template <class T>
Error give_value(T* result, const Reply& reply, std::size_t which = 0) {
  return reply.error != Error::kSuccess ? reply.error : give(result, static_cast<T>(reply.values[which]));
}

// A program's pointers to pointers are taken as pointers to addresses.
Error allocate(std::uint64_t* address, std::size_t bytes, MemoryKind kind);
Error allocate_lines(std::uint64_t* address, std::size_t* pitch, Extent extent);
Error release(std::uint64_t address, std::optional<Stream> stream = {});
Error map_shared(std::uint64_t address, std::size_t bytes);
Error find_mapped(std::uint64_t* address, std::uint64_t host);

// Without a stream, these use the legacy stream and wait.
Error copy(Lines to, Lines from, Extent extent, std::optional<Stream> stream = {});
Error fill(Lines to, std::string_view pattern, Extent extent, std::optional<Stream> stream = {});

Error read_file(std::string& contents, const char* path);

// PTX, a cubin, a fat binary, or the wrapper that nvcc puts around one.
Error load_module(Module* module, const void* image);

// CUlaunchAttribute and cudaLaunchAttribute.
struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<char, 64> value{};
};
Launch with_attributes(Launch launch, std::span<const LaunchAttribute> attributes);

// `extra` is the driver's other way to give the parameters.
Error pack_parameters(std::string& parameters, Kernel kernel, void** arguments, void** extra);
Error launch(const Launch& launch, void** arguments, void** extra = nullptr);

}  // namespace cbar::cuda
