#include "tb/apps/support/output_writer.h"

#include <fmt/core.h>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {

bool OutputWriter::write(const std::string& what, const std::string& path, const std::function<void()>& make_file) {
  if (path.empty()) return false;
  try {
    make_file();
    if (path != kStandardOutput) list(what, path);
    return true;
  } catch (const std::runtime_error& error) {
    errors_ += (errors_.empty() ? "" : "; ") + std::string(error.what());
    return false;
  }
}

void OutputWriter::write_report(const std::string& path, const std::function<std::string()>& text) {
  write("Report", path, [&] { path == kStandardOutput ? fmt::print("{}", text()) : write_file(path, text()); });
}

void OutputWriter::list(const std::string& what, const std::string& path) {
  listing_ += fmt::format("{}: {}\n", what, printable(path, FILENAME_MAX));
}

void OutputWriter::finish() const {
  if (!errors_.empty()) throw InputError(errors_);
}

}  // namespace cbar
