// A value in a TOML file that knows its location, so that every complaint gives file, line and key.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tb/env/files/input_error.h"

namespace cbar {

// Cheap to copy. Asking for a type that the value does not have throws InputError.
class TomlValue {
 public:
  static constexpr std::uint64_t kFileBytes = 16U << 20;
  static constexpr unsigned kKeyParts = 64;
  static constexpr std::uint64_t kFormat = 1;

  // Gives the top table, once its `format` is known to be readable.
  static TomlValue load(const std::string& path);

  bool is_table() const;
  bool is_array() const;
  bool is_text() const;

  void allow_keys(const std::vector<std::string>& keys) const;
  std::optional<TomlValue> find(std::string_view key) const;
  TomlValue at(std::string_view key) const;

  std::vector<TomlValue> items() const;  // Anything but an array is its own only item.
  std::string text() const;
  std::string path() const;  // Text that names a file, relative to this one.
  std::string word() const;  // A string or a number, as it would be typed on the command line.
  bool flag() const;
  std::uint64_t count(std::uint64_t least, std::uint64_t most) const;

  std::string location() const;  // "file:line"
  [[noreturn]] void reject(std::string_view cause) const;

  // Runs `read`, and gives any InputError this value's location.
  template <class Read>
  auto checked(Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      reject(error.what());
    }
  }

 private:
  struct Node;
  explicit TomlValue(Node node);

  std::shared_ptr<const Node> node_;
};

}  // namespace cbar
