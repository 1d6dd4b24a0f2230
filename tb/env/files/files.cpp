#include "tb/env/files/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(std::string_view verb, const std::string& path, std::string_view cause) {
  throw InputError(fmt::format("cannot {} '{}': {}", verb, printable(path), cause));
}

fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

fs::path resolved(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : target;
}

// Characters outside the first plane matter to no format here, so they need not survive.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    const unsigned code = big_endian ? first << 8 | second : second << 8 | first;
    const auto part = [code](unsigned mark, unsigned shift) { return static_cast<char>(mark | (code >> shift & 63)); };
    if (code < 0x80) {
      text += static_cast<char>(code);
    } else if (code < 0x800) {
      text += {part(0xC0, 6), part(0x80, 0)};
    } else if (code >= 0xD800 && code < 0xE000) {
      text += '?';
    } else {
      text += {part(0xE0, 12), part(0x80, 6), part(0x80, 0)};
    }
  }
  return text;
}

}  // namespace

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         strncasecmp(path.data() + path.size() - extension.size(), extension.data(), extension.size()) == 0;
}

std::string beside(const std::string& file, const std::string& path) { return fs::path(file).parent_path() / path; }

std::string read_file(const std::string& path, std::uint64_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) refuse("read", path, std::strerror(errno));
  const auto check_size = [&](std::uint64_t size) {
    if (size > limit) refuse("read", path, fmt::format("it is larger than {} bytes", limit));
  };
  std::error_code no_size;
  if (const std::uint64_t size = fs::file_size(path, no_size); !no_size) check_size(size);

  std::string bytes;
  std::array<char, 1 << 16> piece;
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get())) {
    bytes.append(piece.data(), count);
    check_size(bytes.size());
  }
  if (std::ferror(file.get()) != 0) refuse("read", path, std::strerror(errno));
  return bytes;
}

std::string read_text_file(const std::string& path, std::uint64_t limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text, text[0] == '\xFE');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) refuse("read", path, "it holds binary data, or UTF-16 without its mark");

  const bool has_line_feeds = text.find('\n') != std::string::npos;
  if (has_line_feeds) std::erase(text, '\r');
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

// Renaming over /dev/stdout would detach the file that the shell has opened for it.
bool is_stream(const std::string& path) {
  return fs::is_other(status_of(path)) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

void check_writable(const std::string& path) {
  if (path.empty()) refuse("write", path, "the name is empty");
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::none) refuse("write", path, error.message());
  if (fs::is_directory(status) || path.ends_with('/')) refuse("write", path, "it is a folder; name a file");
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) refuse("write", path, std::strerror(errno));
  if (is_stream(path)) return;

  const fs::path folder = resolved(path).parent_path();
  if (!fs::is_directory(status_of(folder))) refuse("write", path, "its folder does not exist");
  // Permissions do not tell whether a file can be made: the file system may hold none.
  std::string probe = folder / ".cbar-XXXXXX";
  const int descriptor = mkstemp(probe.data());
  if (descriptor < 0) refuse("write", path, fmt::format("no file can be made in its folder: {}", std::strerror(errno)));
  close(descriptor);
  fs::remove(probe, error);
}

bool same_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  return !is_stream(first) && (resolved(first) == resolved(second) || fs::equivalent(first, second, ignored));
}

OutputFile::OutputFile(const std::string& path) : path_(path), target_(resolved(path)), file_(nullptr, std::fclose) {
  check_writable(path);
  if (is_stream(path)) {
    file_.reset(std::fopen(path.c_str(), "ab"));
  } else {
    const std::size_t name_hash = std::hash<std::string>()(target_);
    draft_ = beside(target_, fmt::format(".cbar-{}-{:x}", getpid(), name_hash));
    file_.reset(std::fopen(draft_.c_str(), "wbx"));
  }
  if (!file_) fail();
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) fail();
  if (draft_.empty()) return;
  std::error_code ignored;
  if (const auto old = status_of(target_); fs::exists(old)) fs::permissions(draft_, old.permissions(), ignored);
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const { refuse("write", path_, std::strerror(errno)); }

}  // namespace cbar
