// Something that the user gave cannot be used.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cbar {

// The text gives the location, the cause and, where there is one, the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs `read`, and puts a location in front of the InputError that it may throw.
template <class Read>
auto with_location(const std::string& location, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(location + ": " + error.what());
  }
}

// A user's text for a message: shortened, and with control characters and broken UTF-8 replaced.
std::string printable(std::string_view text, std::size_t limit = 200);

// What to say of a word that is none of `known`: "did you mean 'grid'?", or else "expected a, b or c".
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace cbar
