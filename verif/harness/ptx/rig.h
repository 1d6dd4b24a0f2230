// The least harness that can run a kernel: one cluster, warps in turn, and barriers that wait for every live thread.
// A test sees each step, and answers the other requests itself.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tb/harness/ptx/warp.h"

namespace cbar {

// A file with one kernel, `test(out, n)`. Its body may use %p<16>, %h<16>, %r<32>, %f<16>, %rd<16> and %fd<16>, and
// finds the thread's index in %t, `n` in %n, the buffer in %base, and the address of the thread's own word of it in
// %out.
std::string test_kernel(std::string_view body, std::string_view declarations = "");

struct RigShape {
  std::uint32_t threads = 32;
  std::uint32_t blocks = 1;
  std::uint32_t words = 256;
  std::uint32_t n = 0;
  std::uint32_t dynamic_shared_bytes = 0;
};

class Rig {
 public:
  Rig(const PtxModule& module, std::string_view kernel, RigShape shape);
  explicit Rig(const std::string& text, RigShape shape = {}) : Rig(PtxModule::parse(text, "test.ptx"), "", shape) {}
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  // Steps until every thread has ended, which gives true, or until a fault, a deadlock or the limit.
  bool run(std::uint64_t limit = 10'000'000);

  std::uint32_t word(std::size_t index) const;
  std::vector<std::uint32_t> words(std::size_t count) const;
  void set_word(std::size_t index, std::uint32_t value);

  struct Block {
    std::vector<std::uint8_t> shared;
    BlockEnvironment environment;
    std::vector<Warp> warps;
  };

  DeviceEnvironment device;
  GlobalBuffer buffer;
  KernelProgram program;
  std::vector<Block> blocks;
  std::uint64_t steps = 0;
  std::optional<ExecutionFault> fault;
  std::string printed;

  // Called after every step. What it returns is the result of a request that the rig does not handle.
  std::function<std::uint64_t(const WarpStep&)> observe;

 private:
  // The lanes of one warp that wait.
  struct Waiting {
    std::uint32_t at_barrier = 0;
    std::uint32_t at_cluster = 0;
    std::map<std::uint32_t, std::uint32_t> by_mask;
  };

  void serve(std::uint32_t rank, std::uint32_t index);
  bool release(std::uint32_t first_rank, std::uint32_t ranks, std::uint32_t Waiting::*lanes);
  bool release_barriers();

  KernelLaunch launch_;
  std::vector<BlockSharedMemory> cluster_;
  std::vector<std::vector<Waiting>> waiting_;
  WarpStep step_;
};

}  // namespace cbar
