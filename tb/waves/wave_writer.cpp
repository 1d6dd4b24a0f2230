#include "tb/waves/wave_writer.h"

#include <gtkwave/fstapi.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "tb/input/files.h"
#include "tb/waves/spool.h"

namespace cbar {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

std::string with_range(const std::string& name, unsigned bits) {
  return bits > 1 ? name + " [" + std::to_string(bits - 1) + ":0]" : name;
}

// Text signals are GTKWave's `string` variables.
class VcdWriter final : public WaveWriter {
 public:
  explicit VcdWriter(const std::string& path) : file_(path), buffer_(kChunkBytes) {
    put("$version cbar $end\n$timescale 1ns $end\n");
  }

  void open_scope(const std::string& name) override { put("$scope module " + name + " $end\n"); }
  void close_scope() override { put("$upscope $end\n"); }

  unsigned declare(const std::string& name, unsigned bits, std::optional<unsigned> same_as) override {
    const unsigned handle = same_as.value_or(variables_.size());
    if (!same_as) variables_.push_back(make_variable(handle, bits));
    const Variable& variable = variables_[handle];
    put(bits == kText ? "$var string 1 " : "$var wire " + std::to_string(bits) + ' ');
    put({variable.code.data(), variable.length});
    put(' ' + with_range(name, bits) + " $end\n");
    return handle;
  }

  void set_cycle(Cycle cycle) override {
    if (std::exchange(declaring_, false)) put("$enddefinitions $end\n");
    put('#' + std::to_string(cycle) + '\n');
  }

  void write_bits(unsigned handle, std::string_view digits) override {
    const Variable& variable = variables_[handle];
    char* out = reserve(digits.size() + kFrameBytes);
    if (!variable.scalar) *out++ = 'b';
    out = std::copy(digits.begin(), digits.end(), out);
    end_line(out, variable);
  }

  // Octal escapes keep any text one word of plain ASCII, which cannot be taken for a command.
  void write_text(unsigned handle, std::string_view text) override {
    char* out = reserve(4 * text.size() + kFrameBytes);
    *out++ = 's';
    for (const unsigned char letter : text) {
      if (letter > ' ' && letter <= '~' && letter != '\\' && letter != '$') {
        *out++ = static_cast<char>(letter);
        continue;
      }
      *out++ = '\\';
      for (const int shift : {6, 3, 0}) *out++ = static_cast<char>('0' + (letter >> shift & 7));
    }
    end_line(out, variables_[handle]);
  }

  void commit() override {
    flush();
    file_.commit();
  }

 private:
  struct Variable {
    std::array<char, 6> code{};
    std::uint8_t length = 0;
    bool scalar = false;
  };

  static constexpr std::size_t kFrameBytes = sizeof(Variable::code) + 3;  // What a line has besides its value.

  // Codes start above '$', so that none looks like a command or a time.
  static Variable make_variable(unsigned handle, unsigned bits) {
    constexpr unsigned kLetters = '~' - '%' + 1;
    Variable variable{.scalar = bits == 1};
    do {
      variable.code[variable.length++] = static_cast<char>('%' + handle % kLetters);
      handle /= kLetters;
    } while (handle != 0);
    return variable;
  }

  void end_line(char* out, const Variable& variable) {
    if (!variable.scalar) *out++ = ' ';
    std::memcpy(out, variable.code.data(), variable.code.size());
    out += variable.length;
    *out++ = '\n';
    used_ = out - buffer_.data();
  }

  char* reserve(std::size_t bytes) {
    if (used_ + bytes > buffer_.size()) flush();
    if (bytes > buffer_.size()) buffer_.resize(bytes);
    return buffer_.data() + used_;
  }

  void put(std::string_view text) {
    std::copy(text.begin(), text.end(), reserve(text.size()));
    used_ += text.size();
  }

  void flush() { file_.write({buffer_.data(), std::exchange(used_, 0)}); }

  OutputFile file_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::vector<Variable> variables_;
  bool declaring_ = true;
};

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
    if (pending_bytes_ > (1 << 20) + 64 * widths_.size()) {
      fstWriterFlushContext(fst_.get());
      pending_bytes_ = 0;
    }
    fstWriterEmitTimeChange(fst_.get(), cycle);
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

std::unique_ptr<WaveWriter> make_wave_writer(const std::string& path) {
  if (has_extension(path, ".fst")) return std::make_unique<FstWriter>(path);
  return std::make_unique<VcdWriter>(path);
}

}  // namespace cbar
