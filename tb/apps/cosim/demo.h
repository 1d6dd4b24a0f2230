// The demonstration, which is part of the program so that it runs wherever that is installed.
#pragma once

#include <string_view>

namespace cbar {

std::string_view demo_firmware();
std::string_view demo_kernels();

}  // namespace cbar
