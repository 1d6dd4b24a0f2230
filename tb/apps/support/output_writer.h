// Writes the outputs of a command, so that one that fails does not cost the others.
#pragma once

#include <functional>
#include <string>

namespace cbar {

inline constexpr const char* kStandardOutput = "-";  // As the path of a report.

// An empty path stands for an output that is not wanted.
class OutputWriter {
 public:
  // Tells whether it has made the file.
  bool write(const std::string& what, const std::string& path, const std::function<void()>& make_file);
  void write_report(const std::string& path, const std::function<std::string()>& text);

  // A line for each file that has been made, such as "Waveform: run.vcd", and for each that was listed.
  void list(const std::string& what, const std::string& path);
  const std::string& listing() const { return listing_; }

  // Throws InputError if any has failed.
  void finish() const;

 private:
  std::string listing_;
  std::string errors_;
};

}  // namespace cbar
