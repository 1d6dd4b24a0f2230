// The libFuzzer target for the parser, the linker and the executor. It needs no corpus: it makes its own kernels.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "verif/harness/ptx/exercise.h"
#include "verif/harness/ptx/mutate.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::mt19937 random(seed);
  const unsigned how = random() % 8;
  if (how == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string text = how == 1 ? cbar::random_ptx(random) : cbar::mutate_ptx({data, data + size}, random);
  return std::copy_n(text.begin(), std::min(text.size(), most), data) - data;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cbar::exercise_ptx({data, data + size});
  return 0;
}
