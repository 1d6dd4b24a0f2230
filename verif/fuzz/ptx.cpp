// The PTX parser, the linker and the executor.
#include <algorithm>
#include <cstdint>

#include "verif/fuzz/target.h"
#include "verif/harness/ptx/exercise.h"
#include "verif/harness/ptx/mutate.h"

void cbar::fuzz(const std::string& input) { exercise_ptx(input); }

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

// Few changes of bytes leave PTX that runs, so most changes are of words.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::mt19937 random(seed);
  const unsigned how = random() % 8;
  if (how < 2) return LLVMFuzzerMutate(data, size, most);
  const std::string text = how == 2 ? cbar::random_ptx(random) : cbar::mutate_ptx({data, data + size}, random);
  return std::copy_n(text.begin(), std::min(text.size(), most), data) - data;
}
