// The values that the 32 threads of a warp own: registers, local memory and call stacks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cbar {

constexpr unsigned kPtxLanes = 32;

// One 32-bit register of every lane, or 32 predicates. A wider register takes consecutive rows, low half first.
struct alignas(64) RegisterRow : std::array<std::uint32_t, kPtxLanes> {};

// Each lane's stack, at a stride that grows when a lane needs more.
class LocalMemory {
 public:
  void reset(std::uint32_t stride);
  void reserve(std::uint32_t bytes);

  std::uint32_t stride() const { return stride_; }
  std::uint8_t* at(unsigned lane, std::uint32_t address) { return bytes_.data() + lane * stride_ + address; }

 private:
  std::vector<std::uint8_t> bytes_;
  std::uint32_t stride_ = 0;
};

// What a return restores. It is kept out of local memory, where a kernel could overwrite it.
struct CallFrame {
  std::uint32_t call_pc = 0;
  std::uint32_t frame = 0;
  std::uint32_t stack = 0;
};

// A wgmma that a warp has started. It has yet to read shared memory and to write its accumulators.
struct PendingProduct {
  std::uint32_t pc = 0;
  bool accumulates = false;
  std::vector<std::uint64_t> a;       // its elements, if they were in registers
  std::vector<std::uint32_t> chunks;  // as in WarpStep: B's, then A's
};

struct WarpProducts {
  std::uint64_t finished = 0;
  std::vector<PendingProduct> pending;
  std::vector<std::uint64_t> written_by;  // for each row, how many products have to finish before it has its value
};

struct ThreadState {
  std::vector<RegisterRow> rows;
  std::uint32_t warp = 0;  // in its block
  LocalMemory local;
  std::vector<std::array<CallFrame, kPtxLanes>> calls;  // by the caller's depth
  WarpProducts products;
};

// The PCs of the calls that a lane is in, the outermost first.
inline std::vector<std::uint32_t> call_stack(const ThreadState& threads, unsigned lane, unsigned depth) {
  std::vector<std::uint32_t> sites(depth);
  for (unsigned level = 0; level < depth; ++level) sites[level] = threads.calls[level][lane].call_pc;
  return sites;
}

}  // namespace cbar
