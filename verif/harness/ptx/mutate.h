// Small kernels that use every kind of statement, and changes to them that often leave them well formed.
#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace cbar {

std::string random_ptx(std::mt19937& random);

// Replaces, drops or repeats a few words.
std::string mutate_ptx(std::string text, std::mt19937& random);

}  // namespace cbar
