#include "tb/apps/cosim/demo.h"

asm(".pushsection .rodata\n"
    "cbar_demo_firmware: .incbin \"" CBAR_DEMO_FIRMWARE
    "\"\n"
    "cbar_demo_kernels: .incbin \"" CBAR_DEMO_KERNELS
    "\"\n"
    "cbar_demo_end:\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const char cbar_demo_firmware[], cbar_demo_kernels[], cbar_demo_end[];

namespace cbar {

std::string_view demo_firmware() { return {cbar_demo_firmware, cbar_demo_kernels}; }
std::string_view demo_kernels() { return {cbar_demo_kernels, cbar_demo_end}; }

}  // namespace cbar
