#include <lz4.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tb/env/files/files.h"
#include "tb/env/waves/fst_format.h"
#include "tb/env/waves/spool.h"
#include "tb/env/waves/wave_writer.h"

namespace cbar {
namespace {

constexpr std::size_t kLongestVarint = 10;

char* put_varint(char* out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

std::string varint(std::uint64_t number) {
  std::array<char, kLongestVarint> bytes{};
  return {bytes.data(), put_varint(bytes.data(), number)};
}

std::string signed_varint(std::int64_t number) {
  std::string bytes;
  for (; number < -64 || number >= 64; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number & 0x7f);
}

std::string fixed(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string section(fst::Section type, const std::string& body) {
  return static_cast<char>(type) + fixed(body.size() + 8) + body;
}

std::string with_lz4(std::string_view bytes) {
  const auto size = static_cast<int>(bytes.size());
  std::string packed(LZ4_compressBound(size), '\0');
  packed.resize(LZ4_compress_default(bytes.data(), packed.data(), size, static_cast<int>(packed.size())));
  return packed;
}

// Readers take bytes that have not shrunk as they are.
std::string with_zlib(const std::string& bytes) {
  uLongf size = bytes.size();
  std::string packed(size, '\0');
  const int status = compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                               reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED);
  return status == Z_OK && size < bytes.size() ? packed.substr(0, size) : bytes;
}

// The header counts the sections, so they wait in a scratch file.
class FstWriter final : public WaveWriter {
 public:
  explicit FstWriter(const std::string& path)
      : path_(path), sections_(std::fopen(ScratchFile(path).path().c_str(), "w+b"), std::fclose) {
    if (!sections_) refuse_to_write(path_);
  }

  void open_scope(const std::string& name) override {
    hierarchy_ += std::string{static_cast<char>(fst::kScope), '\0'} + name + '\0' + '\0';
    ++scopes_;
  }

  void close_scope() override { hierarchy_ += static_cast<char>(fst::kScopeEnd); }

  unsigned declare(const std::string& name, unsigned bits, std::optional<unsigned> same_as) override {
    hierarchy_ += std::string{static_cast<char>(bits == kText ? fst::kString : fst::kWire), '\0'};
    hierarchy_ += with_range(name, bits) + '\0' + varint(bits) + varint(same_as ? *same_as + 1 : 0);
    ++names_;
    if (same_as) return *same_as;
    variables_.push_back({.bits = bits, .first_digit = static_cast<std::uint32_t>(digits_.size())});
    digits_.append(bits, 'x');
    widths_ += varint(bits == kText ? UINT32_MAX : bits);
    return variables_.size() - 1;
  }

  void set_cycle(Cycle cycle) override {
    // Each section lists every variable, so it has to grow with their number.
    if (chain_bytes_ + times_.size() > (1 << 20) + 256 * variables_.size()) end_section();
    if (steps_ == 0) begin_section(cycle);
    times_ += varint(steps_++ == 0 ? cycle : cycle - now_);
    now_ = cycle;
  }

  void write_number(unsigned handle, std::uint64_t value) override {
    Variable& variable = variables_[handle];
    char* out = reserve(variable, sizeof value);
    variable.number = value;
    variable.is_number = true;
    if (variable.bits == 1) return end_change(variable, put_varint(out, steps_since(variable) << 2 | value << 1));
    out = put_varint(out, steps_since(variable) << 1);
    value = __builtin_bswap64(value << (64 - variable.bits));
    std::memcpy(out, &value, sizeof value);
    end_change(variable, out + (variable.bits + 7) / 8);
  }

  void write_bits(unsigned handle, std::string_view digits) override {
    Variable& variable = variables_[handle];
    if (variable.bits == 1) return write_number(handle, digits.back() == '1' ? 1 : 0);
    digits.remove_prefix(digits.size() - std::min<std::size_t>(digits.size(), variable.bits));
    char* const all = &digits_[variable.first_digit];
    std::copy(digits.begin(), digits.end(), std::fill_n(all, variable.bits - digits.size(), '0'));
    char* out = put_varint(reserve(variable, variable.bits), steps_since(variable) << 1 | 1);
    end_change(variable, std::copy_n(all, variable.bits, out));
  }

  void write_text(unsigned handle, std::string_view text) override {
    Variable& variable = variables_[handle];
    char* out = put_varint(reserve(variable, kLongestVarint + text.size()), steps_since(variable) << 1);
    end_change(variable, std::copy(text.begin(), text.end(), put_varint(out, text.size())));
  }

  void commit() override {
    end_section();
    if (std::fseek(sections_.get(), 0, SEEK_SET) != 0) refuse_to_write(path_);
    OutputFile file(path_);
    file.write(header());
    std::vector<char> chunk(256 << 10);
    while (const std::size_t bytes = std::fread(chunk.data(), 1, chunk.size(), sections_.get())) {
      file.write({chunk.data(), bytes});
    }
    if (std::ferror(sections_.get()) != 0) refuse_to_write(path_);
    file.write(section(fst::kWidths, fixed(widths_.size()) + fixed(variables_.size()) + with_zlib(widths_)));
    file.write(section(fst::kHierarchy, fixed(hierarchy_.size()) + with_lz4(hierarchy_)));
    file.commit();
  }

 private:
  struct alignas(64) Variable {
    std::vector<char> chain;
    std::uint32_t used = 0;  // Of the chain.
    std::uint32_t step = 0;  // Of its last change in this section.
    std::uint32_t bits = 0;
    std::uint32_t first_digit = 0;
    std::uint64_t number = 0;  // Its value, if `is_number`. Otherwise that is in `digits_`.
    bool is_number = false;
  };

  // Makes room for a change: its time, and `bytes` more.
  static char* reserve(Variable& variable, std::size_t bytes) {
    const std::size_t needed = variable.used + kLongestVarint + bytes;
    if (needed > variable.chain.size()) variable.chain.resize(2 * needed);
    return variable.chain.data() + variable.used;
  }

  std::uint64_t steps_since(Variable& variable) const { return steps_ - 1 - std::exchange(variable.step, steps_ - 1); }

  void end_change(Variable& variable, const char* end) {
    const std::uint32_t used = end - variable.chain.data();
    chain_bytes_ += used - std::exchange(variable.used, used);
  }

  void begin_section(std::uint64_t time) {
    if (section_count_++ == 0) start_ = time;
    section_start_ = time;
    for (Variable& variable : variables_) {
      if (!std::exchange(variable.is_number, false)) continue;
      std::array<char, 64> digits{};
      spell_in_binary(variable.number, variable.bits, digits.data());
      std::copy_n(digits.data(), variable.bits, &digits_[variable.first_digit]);
    }
    const std::string packed = with_zlib(digits_);
    first_values_ = varint(digits_.size()) + varint(packed.size()) + varint(variables_.size()) + packed;
  }

  // Variables that change alike, as those of the model and the RTL do, share a chain.
  std::string chains_and_positions() {
    std::string chains(1, fst::kPackedByLz4);
    std::string positions;
    std::unordered_map<std::string_view, std::int64_t> owners;
    std::size_t unchanged = 0;
    std::size_t last_position = 0;
    for (std::size_t handle = 0; handle < variables_.size(); ++handle) {
      Variable& variable = variables_[handle];
      const std::string_view chain(variable.chain.data(), std::exchange(variable.used, 0));
      variable.step = 0;
      if (chain.empty()) {
        ++unchanged;
        continue;
      }
      if (unchanged != 0) positions += varint(std::exchange(unchanged, 0) << 1);
      if (const auto [owner, is_new] = owners.try_emplace(chain, handle + 1); !is_new) {
        positions += signed_varint(1 - 2 * owner->second);
        continue;
      }
      const std::size_t distance = chains.size() - std::exchange(last_position, chains.size());
      positions += signed_varint(static_cast<std::int64_t>(distance << 1 | 1));
      const std::string packed = with_lz4(chain);
      const bool shrunk = packed.size() < chain.size();
      chains.append(varint(shrunk ? chain.size() : 0)).append(shrunk ? std::string_view(packed) : chain);
    }
    if (unchanged != 0) positions += varint(unchanged << 1);
    return chains + positions + fixed(positions.size());
  }

  void end_section() {
    const std::string times = with_zlib(times_);
    const std::string bytes =
        section(fst::kChanges, fixed(section_start_) + fixed(now_) + fixed(chain_bytes_) + first_values_ +
                                   varint(variables_.size()) + chains_and_positions() + times + fixed(times_.size()) +
                                   fixed(times.size()) + fixed(steps_));
    if (std::fwrite(bytes.data(), 1, bytes.size(), sections_.get()) != bytes.size()) refuse_to_write(path_);
    times_.clear();
    steps_ = 0;
    chain_bytes_ = 0;
  }

  // It has no date, so that the same run gives the same bytes.
  std::string header() const {
    constexpr std::size_t kDateTypeAndOffsetBytes = 128;
    const auto byte_order = std::bit_cast<std::array<char, 8>>(std::numbers::e);
    std::string version = "cbar";
    version.resize(fst::kVersionBytes + kDateTypeAndOffsetBytes);
    return section(fst::kHeader, fixed(start_) + fixed(now_) + std::string(byte_order.begin(), byte_order.end()) +
                                     fixed(0) + fixed(scopes_) + fixed(names_) + fixed(variables_.size()) +
                                     fixed(section_count_) + static_cast<char>(-9) + version);
  }

  std::string path_;
  OpenFile sections_;
  std::string hierarchy_;
  std::string widths_;
  std::vector<Variable> variables_;
  std::string digits_;  // Of all variables.
  std::uint64_t scopes_ = 0;
  std::uint64_t names_ = 0;
  std::uint64_t section_count_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t now_ = 0;

  // Of the section that is being filled.
  std::uint64_t section_start_ = 0;
  std::string first_values_;
  std::string times_;
  std::uint32_t steps_ = 0;
  std::size_t chain_bytes_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path) { return std::make_unique<FstWriter>(path); }

}  // namespace cbar
