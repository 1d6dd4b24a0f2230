#include "tb/harness/runtime/library/lookup.h"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "tb/harness/runtime/library/client.h"

namespace cbar::cuda {
namespace {

// A program may look up every call that CUDA has, and use few.
constexpr std::size_t kStandIns = 1024;

std::vector<std::string>& lacking_names() {
  static std::vector<std::string> names;
  return names;
}

[[noreturn, gnu::noinline]] void refuse_call(std::size_t number) {
  refuse("the program calls " + lacking_names()[number] + ", which cbar lacks; docs/programs.md lists what it has");
}

template <std::size_t Number>
void stand_in() {
  refuse_call(Number);
}

template <std::size_t... Number>
constexpr auto make_stand_ins(std::index_sequence<Number...> /*numbers*/) {
  return std::array<void (*)(), sizeof...(Number)>{stand_in<Number>...};
}

void* stand_in_for(const char* name) {
  static constexpr auto kFunctions = make_stand_ins(std::make_index_sequence<kStandIns>());
  static std::mutex turn;
  const std::lock_guard lock(turn);
  std::vector<std::string>& names = lacking_names();
  const std::size_t number = std::ranges::find(names, name) - names.begin();
  if (number == kStandIns) return nullptr;
  if (number == names.size()) names.emplace_back(name);
  return reinterpret_cast<void*>(kFunctions[number]);
}

}  // namespace

Error find_driver_call(const char* name, void** function, int* status) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (name == nullptr) return Error::kInvalidValue;
  void* found = dlsym(driver, (std::string(name) + "_v2").c_str());
  if (found == nullptr) found = dlsym(driver, name);
  if (found == nullptr) found = stand_in_for(name);
  give(status, found != nullptr ? 0 : 1);
  return give(function, found);
}

}  // namespace cbar::cuda
