// What C++ needs of a library. Debian has no libstdc++ for this processor. Firmware may replace any of these.
#include <assert.h>
#include <stdlib.h>

[[gnu::weak]] void* operator new(size_t bytes) {
  void* memory = malloc(bytes > 0 ? bytes : 1);
  assert(memory != nullptr && "the heap is full");
  return memory;
}

[[gnu::weak]] void* operator new[](size_t bytes) { return operator new(bytes); }
[[gnu::weak]] void operator delete(void* memory) noexcept { free(memory); }
[[gnu::weak]] void operator delete[](void* memory) noexcept { operator delete(memory); }
[[gnu::weak]] void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
[[gnu::weak]] void operator delete[](void* memory, size_t) noexcept { operator delete[](memory); }

extern "C" [[gnu::weak]] void __cxa_pure_virtual() { assert(!"a pure virtual function was called"); }
