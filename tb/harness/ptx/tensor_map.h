// The 128 bytes that tell a tensor copy where a tensor is and which box of it to move. To a program they are opaque:
// the host's encoder and tensormap.replace write them. All zeros is a valid start for the latter.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cbar {

struct TensorMap {
  static constexpr unsigned kMostDimensions = 5;
  static constexpr std::uint32_t kAlignment = 64;
  static constexpr std::uint32_t kLargestBox = 256;
  static constexpr std::uint32_t kLargestStep = 8;

  // Numbered as in tensormap.replace, where each of f32 and tf32 is followed by its .ftz form.
  static constexpr std::array<std::string_view, 13> kElements = {"u8",  "u16", "u32", "s32",  "u64",  "s64", "f16",
                                                                 "f32", "f32", "f64", "bf16", "tf32", "tf32"};

  std::uint64_t address = 0;
  std::uint64_t ignored = 0;                                 // CUTLASS and Triton clear a bit here
  std::array<std::uint64_t, kMostDimensions - 1> strides{};  // in bytes, from dimension 1
  std::array<std::uint32_t, kMostDimensions> last_index{};   // one less than each size
  std::array<std::uint32_t, kMostDimensions> box{};
  std::array<std::uint32_t, kMostDimensions> steps{};
  std::uint32_t last_dimension = 0;
  std::uint32_t element = 0;
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;  // rows are 16 << swizzle bytes apart, unless it is zero
  std::uint32_t fills_with_nan = 0;
};
static_assert(sizeof(TensorMap) == 128);

// Tensor copies and wgmma move shared memory in chunks, which a swizzle permutes within each span of 32, 64 or 128
// bytes. A span of one chunk is no swizzle.
constexpr std::uint32_t kChunkBytes = 16;

constexpr std::uint32_t swizzled(std::uint32_t offset, std::uint32_t span, std::uint32_t first_line = 0) {
  constexpr std::uint32_t kLineBytes = 128;
  return offset ^ ((offset / kLineBytes - first_line) * kChunkBytes & (span - 1));
}

}  // namespace cbar
