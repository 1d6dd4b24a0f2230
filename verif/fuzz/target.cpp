#include "verif/fuzz/target.h"

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <fstream>

std::string cbar::as_file(const std::string& bytes, const std::string& path) {
  std::remove(path.c_str());  // A file system may write a truncated file through to its disk.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  // libFuzzer's own limit is of wall time. At SIGUSR1 it ends in good order.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cbar::try_to([&] { cbar::fuzz({data, data + size}); });
  return 0;
}
