// Verilator's runtime is compiled with VL_PRINTF naming this function, which is how RtlContext learns the name of an
// assertion that has failed.
#pragma once

namespace cbar {

[[gnu::format(printf, 1, 2)]] void verilated_print(const char* format, ...);

}  // namespace cbar
