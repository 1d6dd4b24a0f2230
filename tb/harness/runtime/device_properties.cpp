#include "tb/harness/runtime/device_properties.h"

#include <algorithm>
#include <climits>
#include <vector>

#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

constexpr int kLastAttribute = 147;
constexpr std::size_t kPropertyBytes = 1008;
constexpr std::size_t kDeviceBytesOffset = 288;

struct Attribute {
  int number = 0;
  std::size_t offset = 0;  // in cudaDeviceProp, unless it is zero
  unsigned value = 0;
};

std::vector<Attribute> attributes(const GpuConfig& c) {
  return {
      {1, 320, c.block_threads},  // threads in a block, and in each of its dimensions
      {2, 324, c.block_threads},
      {3, 328, c.block_threads},
      {4, 332, 64},
      {5, 336, INT_MAX},  // the grid's dimensions
      {6, 340, 65535},
      {7, 344, 65535},
      {8, 296, std::min(kPlainSharedBytes, c.block_shared_bytes)},
      {9, 352, PtxLimits::kConstantBytes},
      {10, 308, 32},       // lanes
      {11, 312, INT_MAX},  // pitch
      {12, 304, c.block_registers},
      {13, 0, c.clock_mhz * 1000},
      {14, 368, 512},  // alignment
      {15, 0, 1},      // copies overlap kernels
      {16, 384, c.sms},
      {19, 392, 1},      // maps host memory
      {31, 560, 1},      // concurrent kernels
      {36, 0, 2619000},  // the memory's clock, its bus and L2, which only size programs' buffers and figures
      {37, 592, 5120},
      {38, 596, 50 << 20},
      {39, 604, c.sm_threads},
      {40, 584, 3},  // copy engines
      {41, 588, 1},  // unified addresses
      {75, 360, 9},  // compute capability 9.0
      {78, 608, 1},  // stream priorities
      {81, 624, c.sm_shared_bytes},
      {82, 632, c.sm_registers},
      {83, 636, 1},  // managed memory
      {87, 0, 2},    // the ratio of single to double precision
      {89, 656, 1},  // concurrent access to managed memory
      {90, 660, 1},  // preemption
      {95, 668, 1},  // cooperative launches
      {97, 672, c.block_shared_bytes},
      {106, 688, c.sm_blocks},
      {111, 696, c.reserved_shared_bytes},
      {115, 720, 1},  // cudaMallocAsync
      {120, 748, 1},  // clusters
      {127, 0, 1},    // tensor maps
  };
}

}  // namespace

int device_attribute(const GpuConfig& config, int number) {
  require(number > 0 && number <= kLastAttribute);
  const std::vector<Attribute> all = attributes(config);
  const auto found = std::ranges::find(all, number, &Attribute::number);
  return found == all.end() ? 0 : static_cast<int>(found->value);
}

std::string device_properties(const GpuConfig& config) {
  std::string bytes = "cbar";
  bytes.resize(kPropertyBytes);
  bytes.replace(kDeviceBytesOffset, sizeof kDeviceBytes, bytes_of(kDeviceBytes));
  for (const auto& [number, offset, value] : attributes(config)) {
    if (offset != 0) bytes.replace(offset, sizeof value, bytes_of(value));
  }
  return bytes;
}

}  // namespace cbar::cuda
