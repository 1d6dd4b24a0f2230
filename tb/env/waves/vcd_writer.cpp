#include <bit>
#include <map>
#include <utility>

#include "tb/env/files/files.h"
#include "tb/env/waves/wave_writer.h"

namespace cbar {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

std::string binary(std::uint64_t value, unsigned bits) {
  std::array<char, 64> digits{};
  spell_in_binary(value, bits, digits.data());
  return {digits.data(), bits};
}

// Octal escapes keep any text one word of plain ASCII, which cannot be taken for a command.
std::string escaped(const std::string& text) {
  std::string word;
  for (const unsigned char letter : text) {
    if (letter > ' ' && letter <= '~' && letter != '\\' && letter != '$') {
      word += static_cast<char>(letter);
      continue;
    }
    word += '\\';
    for (const int shift : {6, 3, 0}) word += static_cast<char>('0' + (letter >> shift & 7));
  }
  return word;
}

// By IEEE 1364, a fixed word is its number, any other text a vector of its letters, and none is z. A comment before
// the variable says which, and lists the words at their first use. With strings, all are GTKWave's `string` variables.
class VcdWriter final : public WaveWriter {
 public:
  VcdWriter(const std::string& path, TimeScale scale, bool with_strings)
      : file_(path), buffer_(kChunkBytes), with_strings_(with_strings) {
    constexpr std::array kUnits = {"fs", "ps", "ns", "us", "ms"};
    const int digits = scale.exponent + 15;
    put("$version " + scale.version() + " $end\n");
    put("$timescale 1" + std::string(digits % 3, '0') + kUnits.at(digits / 3) + " $end\n");
  }

  void open_scope(const std::string& name) override { put("$scope module " + name + " $end\n"); }
  void close_scope() override { put("$upscope $end\n"); }

  void declare(unsigned signal, const std::string& name, unsigned bits, const Vocabulary* vocabulary) override {
    if (signal >= variables_.size()) variables_.resize(signal + 1);
    Variable& variable = variables_[signal] = make_variable(signal);
    if (vocabulary != nullptr) {
      variable.words = &explain(*vocabulary);
      bits = with_strings_ ? 0 : vocabulary->bits();
    }
    variable.scalar = bits == 1;
    put(bits == 0 ? "$var string 1 " : "$var wire " + std::to_string(bits) + ' ');
    put({variable.code.data(), variable.length});
    put(' ' + with_range(name, bits) + " $end\n");
  }

  void set_time(std::uint64_t time) override {
    if (times_ < 2) put(times_ == 0 ? "$enddefinitions $end\n" : "$end\n");
    put('#' + std::to_string(time) + '\n');
    if (times_++ == 0) put("$dumpvars\n");
  }

  void write(std::span<const WaveChange> changes) override {
    for (const auto [signal, value] : changes) {
      const Variable& variable = variables_[signal];
      char* out = reserve(longest_ + kFrameBytes);
      if (variable.words != nullptr) {
        end_line(variable.words->copy(value, out), variable);
        continue;
      }
      const unsigned bits = std::bit_width(value | 1);
      *out = 'b';
      out += variable.scalar ? 0 : 1;
      spell_in_binary(value, bits, out);
      end_line(out + bits, variable);
    }
  }

  void write_bits(unsigned signal, std::string_view digits) override {
    const Variable& variable = variables_[signal];
    char* out = reserve(digits.size() + kFrameBytes);
    if (!variable.scalar) *out++ = 'b';
    end_line(std::copy(digits.begin(), digits.end(), out), variable);
  }

  void commit() override {
    flush();
    file_.commit();
  }

 private:
  struct Variable {
    const Spellings* words = nullptr;
    std::array<char, 6> code{};
    std::uint8_t length = 0;
    bool scalar = false;
  };

  static constexpr std::size_t kFrameBytes = sizeof(Variable::code) + 3;  // What a line has besides its value.

  // Codes start above '$', so that none looks like a command or a time.
  static Variable make_variable(unsigned signal) {
    constexpr unsigned kLetters = '~' - '%' + 1;
    Variable variable;
    do {
      variable.code[variable.length++] = static_cast<char>('%' + signal % kLetters);
      signal /= kLetters;
    } while (signal != 0);
    return variable;
  }

  Spellings spell(const Vocabulary& vocabulary) const {
    if (with_strings_) return {vocabulary, "s-", "sundefined", [](auto& word, auto) { return 's' + escaped(word); }};
    return {vocabulary, "bz", "bx", [&](const std::string& word, std::size_t number) {
              if (vocabulary.is_fixed) return 'b' + binary(number, std::bit_width(number | 1));
              std::string digits = word.empty() ? "bz" : "b";
              for (const unsigned char letter : word) digits += binary(letter, 8);
              return digits;
            }};
  }

  const Spellings& explain(const Vocabulary& vocabulary) {
    const bool is_new = !spellings_.contains(&vocabulary);
    if (is_new)
      longest_ = std::max(longest_, spellings_.emplace(&vocabulary, spell(vocabulary)).first->second.longest());
    if (!with_strings_) {
      put(vocabulary.is_fixed ? "$comment words " + vocabulary.name : "$comment ascii");
      for (const std::string& word : vocabulary.words) put(vocabulary.is_fixed && is_new ? ' ' + escaped(word) : "");
      put(" $end\n");
    }
    return spellings_.at(&vocabulary);
  }

  void end_line(char* out, const Variable& variable) {
    *out = ' ';
    out += variable.scalar ? 0 : 1;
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
  bool with_strings_;
  std::size_t used_ = 0;
  std::vector<Variable> variables_;
  std::map<const Vocabulary*, Spellings> spellings_;
  std::size_t longest_ = 64;  // Of any value.
  std::uint64_t times_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> make_vcd_writer(const std::string& path, TimeScale scale, bool with_strings) {
  return std::make_unique<VcdWriter>(path, scale, with_strings);
}

}  // namespace cbar
