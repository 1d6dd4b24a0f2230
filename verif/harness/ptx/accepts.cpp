// Prints those lines of the standard input that the front end accepts as the last instruction of a kernel.
// The argument is the kernel's text up to there.
#include <iostream>
#include <string>

#include "tb/harness/ptx/program.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: ptx_accepts HEAD < INSTRUCTIONS\n";
    return 2;
  }
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const auto module = cbar::PtxModule::parse(argv[1] + line + ";\n}", "form.ptx");
      cbar::GlobalMemory memory;
      const cbar::KernelProgram program(module, module.kernel(""), memory);
    } catch (const cbar::PtxError&) {
      continue;
    }
    std::cout << line << '\n';
  }
  return 0;
}
