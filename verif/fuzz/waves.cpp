// VCD and FST files, and the queries of `cbar waves`.
#include <cstdio>

#include "tb/apps/report/wave_queries.h"
#include "verif/fuzz/target.h"

namespace cbar {

void fuzz(const std::string& input) {
  static std::FILE* const out = std::fopen("/dev/null", "w");
  const std::string path = as_file(input);
  WaveFile file(path);
  if (input.size() % 3 == 0) return print_wave_state(file, {}, out);
  if (input.size() % 3 == 1) return print_wave_history(file, "sm0.slot0.warp0", {}, out);
  WaveFile other(path);
  print_wave_difference(file, other, {}, out);
}

}  // namespace cbar
