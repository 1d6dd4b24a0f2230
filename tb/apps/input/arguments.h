// Turns the words that a user gives for a launch into its shape and its parameters. Errors are InputErrors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tb/harness/ptx/global_memory.h"
#include "tb/harness/ptx/module.h"

namespace cbar {

// Takes X, X,Y or X,Y,Z.
Dim3 parse_shape(std::string_view text);

// Each word is a buffer's name or a number. For a structure it lists the members: "out,u32:4,f32:0.5".
std::vector<std::uint8_t> pack_arguments(const KernelInfo& kernel, const std::vector<std::string>& words,
                                         const std::vector<GlobalBuffer>& buffers);

}  // namespace cbar
