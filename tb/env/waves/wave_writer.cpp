#include "tb/env/waves/wave_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "tb/env/files/files.h"

namespace cbar {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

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

  void write_number(unsigned handle, std::uint64_t value) override {
    const Variable& variable = variables_[handle];
    const unsigned bits = std::bit_width(value | 1);
    char* out = reserve(64 + kFrameBytes);
    if (!variable.scalar) *out++ = 'b';
    spell_in_binary(value, bits, out);
    end_line(out + bits, variable);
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
    if (used_ + bytes > buffer_.size()) {
      flush();
      buffer_.resize(std::max(bytes, buffer_.size()));
    }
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

}  // namespace

std::string with_range(const std::string& name, unsigned bits) {
  return bits > 1 ? name + " [" + std::to_string(bits - 1) + ":0]" : name;
}

std::unique_ptr<WaveWriter> make_wave_writer(const std::string& path) {
  return has_extension(path, ".fst") ? make_fst_writer(path) : std::make_unique<VcdWriter>(path);
}

}  // namespace cbar
