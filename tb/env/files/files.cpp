#include "tb/env/files/files.h"

#include <fmt/core.h>
#include <unicode/errorcode.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>

#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceBytes = 1 << 16;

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

// Stops as soon as the file is known to be too large, or `take` gives false. The last piece is empty.
void read_pieces(const std::string& path, std::uint64_t limit, const std::function<bool(std::string_view)>& take) {
  const OpenFile file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) refuse("read", path, std::strerror(errno));
  const auto check_size = [&](std::uint64_t size) {
    if (size > limit) refuse("read", path, fmt::format("it is larger than {} bytes", limit));
  };
  std::error_code no_size;
  if (const std::uint64_t size = fs::file_size(path, no_size); !no_size) check_size(size);

  std::array<char, kPieceBytes> piece;
  for (std::uint64_t size = 0, count = 1; count != 0;) {
    count = std::fread(piece.data(), 1, piece.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse("read", path, std::strerror(errno));
    check_size(size += count);
    if (!take({piece.data(), count})) return;
  }
}

// Appends a piece with "\n" for each line end: LF, CR LF, a lone CR, or the CR CR LF of a file that was converted
// twice. `returns` counts the CRs that wait for the next letter.
void append_lines(std::string& text, std::string_view piece, unsigned& returns) {
  for (const char letter : piece) {
    if (letter == '\r' && ++returns <= 2) continue;
    if (returns != 0 && letter != '\n') text.append(letter == '\r' ? 1 : returns, '\n');
    returns = letter == '\r' ? 2 : 0;
    if (letter != '\r') text += letter;
  }
}

// Appends each piece to `text` as UTF-8, and then calls `grown`.
void decode_pieces(const std::string& path, std::uint64_t limit, std::string& text,
                   const std::function<void()>& grown) {
  icu::LocalUConverterPointer decoder;
  std::vector<UChar> units(2 * kPieceBytes);
  unsigned returns = 0;
  read_pieces(path, limit, [&](std::string_view piece) {
    icu::ErrorCode status;
    const char* next = piece.data();
    int mark = 0;
    if (decoder.isNull())
      decoder.adoptInstead(ucnv_open(ucnv_detectUnicodeSignature(next, piece.size(), &mark, status), status));
    UChar* end = units.data();
    ucnv_toUnicode(decoder.getAlias(), &end, &units.back(), &(next += mark), piece.end(), nullptr, piece.empty(),
                   status);
    if (status.isFailure()) refuse("read", path, status.errorName());
    const icu::UnicodeString decoded(false, units.data(), end - units.data());
    if (decoded.indexOf(u'\0') >= 0) refuse("read", path, "it holds binary data, or UTF-16 without its mark");
    std::string letters;
    append_lines(text, decoded.toUTF8String(letters), returns);
    if (piece.empty()) text.append(returns, '\n');
    grown();
    return true;
  });
}

}  // namespace

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         strncasecmp(path.data() + path.size() - extension.size(), extension.data(), extension.size()) == 0;
}

std::string beside(const std::string& file, const std::string& path) { return fs::path(file).parent_path() / path; }

std::string read_file(const std::string& path, std::uint64_t limit, std::string_view magic) {
  std::string bytes;
  read_pieces(path, limit, [&](std::string_view piece) { return bytes.append(piece).starts_with(magic); });
  return bytes;
}

void read_text_lines(const std::string& path, std::uint64_t limit, const std::function<void(std::string_view)>& take) {
  std::string text;
  decode_pieces(path, UINT64_MAX, text, [&] {
    std::size_t begin = 0;
    for (std::size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1) {
      take(std::string_view(text).substr(begin, end - begin));
    }
    if (text.erase(0, begin).size() > limit) refuse("read", path, fmt::format("a line is longer than {} bytes", limit));
  });
  if (!text.empty()) take(text);
}

std::string read_text_file(const std::string& path, std::uint64_t limit) {
  std::string text;
  decode_pieces(path, limit, text, [] {});
  return text;
}

void refuse_to_write(const std::string& path) { refuse("write", path, std::strerror(errno)); }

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
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) refuse_to_write(path);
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
  if (!file_) refuse_to_write(path_);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) refuse_to_write(path_);
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) refuse_to_write(path_);
  if (draft_.empty()) return;
  std::error_code ignored;
  if (const auto old = status_of(target_); fs::exists(old)) fs::permissions(draft_, old.permissions(), ignored);
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) refuse_to_write(path_);
  draft_.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace cbar
