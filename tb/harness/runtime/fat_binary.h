// The container in which nvcc embeds a file's kernels, as PTX or machine code for several GPUs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cbar::cuda {

struct FatBinaryHeader {
  static constexpr std::uint32_t kMagic = 0xBA55ED50;

  std::uint32_t magic = 0;
  std::uint16_t version = 0;
  std::uint16_t header_bytes = 0;
  std::uint64_t entry_bytes = 0;
};

// The image itself if it is text, the PTX in a fat binary for the newest GPU up to an H100, or that which a cubin keeps
// for debuggers. Throws Unsupported if it is damaged.
std::optional<std::string> find_ptx(std::string_view image);

}  // namespace cbar::cuda
