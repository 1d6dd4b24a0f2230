#include "tb/env/waves/spool.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <filesystem>

#include "tb/env/files/input_error.h"

namespace cbar {

// The head is allocated before it is mapped, because a store that finds the disk full is a SIGBUS.
SpoolWriter::SpoolWriter(const std::string& path, std::string output)
    : output_(std::move(output)),
      file_(std::fopen(path.c_str(), "w+bxe"), std::fclose),
      head_(nullptr, [](SpoolHead* head) { munmap(head, sizeof(SpoolHead)); }) {
  if (!file_) refuse_to_write(output_);
  std::setbuf(file_.get(), nullptr);
  errno = posix_fallocate(fileno(file_.get()), 0, sizeof(SpoolHead));
  if (errno != 0 || std::fseek(file_.get(), sizeof(SpoolHead), SEEK_SET) != 0) refuse_to_write(output_);
  void* const mapped = mmap(nullptr, sizeof(SpoolHead), PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file_.get()), 0);
  if (mapped == MAP_FAILED) refuse_to_write(output_);
  head_.reset(static_cast<SpoolHead*>(mapped));
  head_->format = SpoolHead::kFormat;
  next_ = head_->buffer.data();
  limit_ = next_ + SpoolHead::kBufferBytes;
}

void SpoolWriter::flush() {
  const std::size_t bytes = next_ - head_->buffer.data();
  next_ = head_->buffer.data();
  if (std::fwrite(next_, 1, bytes, file_.get()) != bytes) {
    failed_ = true;
    refuse_to_write(output_);
  }
  head_->flushed += bytes;
}

SpoolReader::SpoolReader(const std::string& path)
    : file_(std::fopen(path.c_str(), "rb"), std::fclose),
      buffer_(2 * sizeof(SpoolHead)),
      next_(buffer_.data()),
      limit_(next_) {
  if (!file_) throw InputError("cannot read '" + printable(path) + "': " + std::strerror(errno));
  const auto head = std::make_unique<SpoolHead>();
  if (std::fread(head.get(), sizeof(SpoolHead), 1, file_.get()) != 1 || head->format[0] == 0) return;  // Just begun.
  if (head->format != SpoolHead::kFormat) throw InputError("'" + printable(path) + "' is not from this cbar");
  cycle_ = head->cycle;

  // The writer may have been killed in the middle of a flush.
  const std::uint64_t in_file = std::filesystem::file_size(path) - sizeof(SpoolHead);
  if (in_file < head->flushed || head->published > head->flushed + head->buffer.size()) {
    throw InputError("'" + printable(path) + "' is cut short");
  }
  if (head->published > in_file) unflushed_.assign(&head->buffer[in_file - head->flushed], head->published - in_file);
}

void SpoolReader::refill() {
  const std::size_t left = limit_ - next_;
  std::memmove(buffer_.data(), next_, left);
  next_ = buffer_.data();
  const std::size_t bytes = std::fread(next_ + left, 1, SpoolHead::kBufferBytes, file_.get());
  if (std::ferror(file_.get()) != 0) throw InputError(std::string("cannot read the journal: ") + std::strerror(errno));
  limit_ = next_ + left + bytes;
  if (bytes == SpoolHead::kBufferBytes) return;
  limit_ += unflushed_.copy(limit_, unflushed_.size());
  unflushed_.clear();
}

}  // namespace cbar
