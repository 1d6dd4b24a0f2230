// What the fuzzer and the property test do with a text.
#pragma once

#include <string>

namespace cbar {

// Parses the text and briefly runs its first kernel. False if it was refused; any other way of failing is a bug.
bool exercise_ptx(const std::string& text);

}  // namespace cbar
