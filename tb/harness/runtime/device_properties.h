// What a program is told about its device: an H100 with the configuration's sizes.
#pragma once

#include <cstdint>
#include <string>

#include "tb/harness/gpu/config.h"

namespace cbar::cuda {

constexpr std::uint64_t kDeviceBytes = std::uint64_t{80} << 30;
constexpr unsigned kPlainSharedBytes = 48 << 10;  // that a block may have without asking

// By its number in cudaDeviceAttr. Zero for what cbar lacks, such as textures. Throws Refusal.
int device_attribute(const GpuConfig& config, int number);

// The bytes of a cudaDeviceProp.
std::string device_properties(const GpuConfig& config);

}  // namespace cbar::cuda
