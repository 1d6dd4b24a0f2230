#include "tb/harness/runtime/library/registry.h"

#include <list>
#include <map>
#include <mutex>

namespace cbar::cuda {
namespace {

struct Image {
  const void* wrapper = nullptr;
  Module module{};

  Module loaded() {
    if (module == Module{}) load_module(&module, wrapper);
    return module;
  }
};

struct Symbol {
  Image* image = nullptr;
  const char* name = nullptr;
  Kernel kernel{};
};

struct Registry {
  std::mutex turn;
  std::list<Image> images;
  std::map<const void*, Symbol> symbols;
};

// It is never destroyed, because a program's static destructors may still launch kernels.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

void announce(const void* address, Image* image, const char* name) {
  const std::lock_guard lock(registry().turn);
  registry().symbols[address] = {image, name};
}

}  // namespace

Kernel registered_kernel(const void* stub) {
  const std::lock_guard lock(registry().turn);
  const auto found = registry().symbols.find(stub);
  if (found == registry().symbols.end()) return Kernel{address_of(stub)};  // It may be a library's.
  Symbol& symbol = found->second;
  if (symbol.kernel == Kernel{}) give_value(&symbol.kernel, call(FindKernel{symbol.image->loaded()}, symbol.name));
  return symbol.kernel;
}

Reply registered_variable(const void* shadow) {
  const std::lock_guard lock(registry().turn);
  const auto found = registry().symbols.find(shadow);
  Reply reply{.error = Error::kNotFound};
  if (found != registry().symbols.end()) reply = call(FindVariable{found->second.image->loaded()}, found->second.name);
  if (reply.error == Error::kNotFound) reply.error = Error::kInvalidSymbol;
  return reply;
}

extern "C" {

Image* __cudaRegisterFatBinary(const void* wrapper) {
  const std::lock_guard lock(registry().turn);
  return &registry().images.emplace_back(Image{wrapper});
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
bool __cudaInitModule() { return true; }
void __cudaRegisterFunction(Image* image, const void* stub, const char*, const char* name) {
  announce(stub, image, name);
}
void __cudaRegisterVar(Image* image, const void* shadow, const char*, const char* name) {
  announce(shadow, image, name);
}

// The host reaches a managed variable through a pointer.
void __cudaRegisterManagedVar(Image* image, void** pointer, const char*, const char* name) {
  const Reply found = call(FindVariable{image->loaded(), true}, name);
  if (found.error != Error::kSuccess || map_shared(found.values[0], found.values[1]) != Error::kSuccess) {
    refuse(std::string("cannot share the managed variable ") + name);
  }
  std::memcpy(pointer, found.values.data(), sizeof *pointer);
  announce(*pointer, image, name);
}

}  // extern "C"

}  // namespace cbar::cuda
