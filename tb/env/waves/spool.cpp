#include "tb/env/waves/spool.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::size_t kBufferBytes = 256 << 10;

// Beside the output there is room for it, unless it is a device or a pipe.
std::string scratch_pattern(const std::string& output) {
  const std::string pattern = ".cbar-waves-XXXXXX";
  if (!is_stream(output)) return beside(output, pattern);
  const char* folder = std::getenv("TMPDIR");
  return std::string(folder != nullptr ? folder : P_tmpdir) + '/' + pattern;
}

}  // namespace

void refuse_to_write(const std::string& output) {
  const std::string cause = std::strerror(errno);
  throw InputError("cannot write '" + printable(output) + "': " + cause);
}

ScratchFile::ScratchFile(const std::string& output) : path_(scratch_pattern(output)) {
  const int descriptor = mkstemp(path_.data());
  if (descriptor < 0) refuse_to_write(output);
  close(descriptor);
}

ScratchFile::~ScratchFile() { std::remove(path_.c_str()); }

// The file loses its name at once, so not even a killed run leaves it behind.
Spool::Spool(const std::string& output)
    : output_(output),
      file_(std::fopen(ScratchFile(output).path().c_str(), "w+b"), std::fclose),
      buffer_(kBufferBytes + kLongestEntry),
      next_(buffer_.data()),
      limit_(next_ + kBufferBytes) {
  if (!file_) refuse_to_write(output_);
}

void Spool::flush() {
  const std::size_t bytes = next_ - buffer_.data();
  next_ = buffer_.data();
  flushed_ = true;
  if (std::fwrite(next_, 1, bytes, file_.get()) != bytes) refuse_to_write(output_);
}

void Spool::rewind() {
  flush();
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0 || std::ferror(file_.get()) != 0) refuse_to_write(output_);
  limit_ = next_;
}

void Spool::refill() {
  const std::size_t left = limit_ - next_;
  std::memmove(buffer_.data(), next_, left);
  next_ = buffer_.data();
  limit_ = next_ + left + std::fread(next_ + left, 1, kBufferBytes - left, file_.get());
  if (std::ferror(file_.get()) != 0) refuse_to_write(output_);
}

}  // namespace cbar
