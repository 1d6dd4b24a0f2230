#include <gtkwave/fstapi.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "tb/env/files/files.h"
#include "tb/env/waves/spool.h"
#include "tb/env/waves/wave_writer.h"

namespace cbar {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

// GTKWave's library wants a file that it can seek in and reports no errors, so it fills a scratch file, which is
// checked and then copied.
class FstWriter final : public WaveWriter {
 public:
  explicit FstWriter(const std::string& path)
      : path_(path), scratch_(path), fst_(fstWriterCreate(scratch_.path().c_str(), 1), fstWriterClose) {
    if (!fst_) refuse_to_write(path_);
    fstWriterSetPackType(fst_.get(), FST_WR_PT_LZ4);
    fstWriterSetTimescaleFromString(fst_.get(), "1ns");
    fstWriterSetVersion(fst_.get(), "cbar");
    fstWriterSetDate(fst_.get(), "");  // The same run gives the same bytes.
  }

  void open_scope(const std::string& name) override {
    fstWriterSetScope(fst_.get(), FST_ST_VCD_MODULE, name.c_str(), nullptr);
  }

  void close_scope() override { fstWriterSetUpscope(fst_.get()); }

  unsigned declare(const std::string& name, unsigned bits, std::optional<unsigned> same_as) override {
    const unsigned handle =
        fstWriterCreateVar(fst_.get(), bits == kText ? FST_VT_GEN_STRING : FST_VT_VCD_WIRE, FST_VD_IMPLICIT, bits,
                           with_range(name, bits).c_str(), same_as.value_or(0));
    if (handle >= widths_.size()) widths_.resize(handle + 1, bits);
    return handle;
  }

  void set_cycle(Cycle cycle) override {
    // The library's own blocks are 128 MiB. It sorts one much faster if it fits the cache, but each lists all signals.
    if (pending_bytes_ > (1 << 21) + 64 * widths_.size()) {
      fstWriterFlushContext(fst_.get());
      pending_bytes_ = 0;
    }
    fstWriterEmitTimeChange(fst_.get(), cycle);
  }

  void write_number(unsigned handle, std::uint64_t value) override {
    std::array<char, 64> digits;
    spell_in_binary(value, widths_[handle], digits.data());
    fstWriterEmitValueChange(fst_.get(), handle, digits.data());
    pending_bytes_ += widths_[handle] + kRecordBytes;
  }

  void write_bits(unsigned handle, std::string_view digits) override {
    padded_.assign(widths_[handle] - std::min<std::size_t>(digits.size(), widths_[handle]), '0').append(digits);
    fstWriterEmitValueChange(fst_.get(), handle, padded_.data());
    pending_bytes_ += padded_.size() + kRecordBytes;
  }

  void write_text(unsigned handle, std::string_view text) override {
    fstWriterEmitVariableLengthValueChange(fst_.get(), handle, text.data(), text.size());
    pending_bytes_ += text.size() + kRecordBytes;
  }

  void commit() override {
    errno = 0;
    fst_.reset();
    if (errno == 0) errno = EIO;
    if (!FstHandle(fstReaderOpen(scratch_.path().c_str()), fstReaderClose)) refuse_to_write(path_);

    const OpenFile whole(std::fopen(scratch_.path().c_str(), "rb"), std::fclose);
    if (!whole) refuse_to_write(path_);
    OutputFile file(path_);
    std::vector<char> chunk(kChunkBytes);
    while (const std::size_t bytes = std::fread(chunk.data(), 1, chunk.size(), whole.get())) {
      file.write({chunk.data(), bytes});
    }
    if (std::ferror(whole.get()) != 0) refuse_to_write(path_);
    file.commit();
  }

 private:
  using FstHandle = std::unique_ptr<void, void (*)(void*)>;

  static constexpr std::size_t kRecordBytes = 6;  // What the library keeps with each value.

  std::string path_;
  ScratchFile scratch_;
  FstHandle fst_;
  std::vector<unsigned> widths_;
  std::string padded_;
  std::size_t pending_bytes_ = 0;
};

}  // namespace

WaveWriterFactory fst_writer_factory() {
  return [](const std::string& path) -> std::unique_ptr<WaveWriter> { return std::make_unique<FstWriter>(path); };
}

}  // namespace cbar
