// How the parts of the device turn a request down.
#pragma once

#include <stdexcept>
#include <string>

#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

// What a GPU would refuse too. The program gets the error and goes on.
struct Refusal {
  Error error = Error::kInvalidValue;
  std::string note;  // for the user, who may not check for errors
};

inline void require(bool condition, Error error = Error::kInvalidValue) {
  if (!condition) throw Refusal{error};
}

// What a GPU would do and cbar cannot. It ends the program.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr std::string_view kHowToBuild =
    "build with CUDA 13's nvcc -cudart shared -gencode arch=compute_90a,code=compute_90a";

// Handles count from `first`.
template <class Items, class Handle>
auto& item_of(Items& items, Handle handle, std::uint64_t first = 1) {
  const std::uint64_t number = static_cast<std::uint64_t>(handle) - first;
  require(number < items.size(), Error::kInvalidHandle);
  return items[number];
}

}  // namespace cbar::cuda
