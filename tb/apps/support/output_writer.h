// Writes the outputs of a command, so that one that fails does not cost the others.
#pragma once

#include <functional>
#include <string>

namespace cbar {

inline constexpr const char* kStandardOutput = "-";  // As the path of a report.

// An empty path stands for an output that is not wanted. Both ways of writing tell whether they have made a file.
class OutputWriter {
 public:
  bool write(const std::string& path, const std::function<void()>& make_file);
  bool write_report(const std::string& path, const std::function<std::string()>& text);

  // Throws InputError if any has failed.
  void finish() const;

 private:
  std::string errors_;
};

}  // namespace cbar
