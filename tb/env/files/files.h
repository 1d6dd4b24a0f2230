// Reading the user's files, and writing results so that a failure loses nothing. Everything throws InputError.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace cbar {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Whether a path ends in `extension`, such as ".toml", in either case.
bool has_extension(std::string_view path, std::string_view extension);

// A path that `file` gives relative to its own folder.
std::string beside(const std::string& file, const std::string& path);

// Of a file that does not begin with `magic`, it gives only the beginning.
std::string read_file(const std::string& path, std::uint64_t limit, std::string_view magic = {});

// Gives UTF-8 with "\n" line ends, whichever line ends the file has. A byte-order mark tells another encoding.
std::string read_text_file(const std::string& path, std::uint64_t limit);

// The same, a line at a time and without its end, for a file of any length. A line may have `limit` bytes.
void read_text_lines(const std::string& path, std::uint64_t limit, const std::function<void(std::string_view)>& take);

// Whether a path leads to a device or a pipe, beside which no file can be put.
bool is_stream(const std::string& path);

[[noreturn]] void refuse_to_write(const std::string& path);  // With the cause in `errno`.

// Refuses a path that could not be written, and touches nothing.
void check_writable(const std::string& path);

// Whether two paths lead to one regular file, which need not exist yet.
bool same_file(const std::string& first, const std::string& second);

// Through an OutputFile.
void write_file(const std::string& path, std::string_view bytes);

// A file that takes the place of an earlier one only when it is whole. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_;
  std::string target_;  // With links followed.
  std::string draft_;   // Empty if there is nothing to rename.
  OpenFile file_;
};

}  // namespace cbar
