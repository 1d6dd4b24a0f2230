#include <lz4.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <map>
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
constexpr int kLz4Acceleration = 8;

// May spoil the byte after it. Most numbers have one byte or two, with no pattern that a branch could learn.
char* put_varint(char* out, std::uint64_t number) {
  for (; number >= 1 << 14; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  const unsigned more = number >= 0x80 ? 1 : 0;
  out[0] = static_cast<char>(number | more << 7);
  out[1] = static_cast<char>(number >> 7);
  return out + 1 + more;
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

std::string section_head(fst::Section type, std::size_t body_bytes) {
  return static_cast<char>(type) + fixed(body_bytes + 8);
}
std::string section(fst::Section type, const std::string& body) { return section_head(type, body.size()) + body; }

// The result lies in `room`.
std::string_view with_lz4(std::string_view bytes, std::string& room) {
  const auto size = static_cast<int>(bytes.size());
  const int most = LZ4_compressBound(size);
  room.resize(std::max<std::size_t>(room.size(), most));
  return std::string_view(room).substr(0, LZ4_compress_fast(bytes.data(), room.data(), size, most, kLz4Acceleration));
}

// Readers take bytes that have not shrunk as they are.
std::string with_zlib(const std::string& bytes) {
  uLongf size = bytes.size();
  std::string packed(size, '\0');
  const int status = compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                               reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED);
  return status == Z_OK && size < bytes.size() ? packed.substr(0, size) : bytes;
}

// Long chains seldom differ only in the middle.
struct ChainHash {
  std::size_t operator()(std::string_view chain) const {
    const std::size_t some = std::min<std::size_t>(chain.size(), 128);
    const std::hash<std::string_view> hash;
    return 3 * hash(chain.substr(0, some)) + hash(chain.substr(chain.size() - some)) + chain.size();
  }
};

// The header counts the sections, so they wait in a scratch file.
class FstWriter final : public WaveWriter {
 public:
  FstWriter(std::string path, TimeScale scale, const std::string& scratch)
      : path_(std::move(path)), scale_(scale), sections_(std::fopen(scratch.c_str(), "w+b"), std::fclose) {
    if (!sections_) refuse_to_write(path_);
  }

  void open_scope(const std::string& name) override {
    hierarchy_ += std::string{static_cast<char>(fst::kScope), '\0'} + name + '\0' + '\0';
    ++scopes_;
  }

  void close_scope() override { hierarchy_ += static_cast<char>(fst::kScopeEnd); }

  void declare(unsigned signal, const std::string& name, unsigned bits, const Vocabulary* vocabulary) override {
    if (signal >= variables_.size()) {
      variables_.resize(signal + 1);
      details_.resize(signal + 1);
    }
    Details& details = details_[signal];
    hierarchy_ += std::string{static_cast<char>(vocabulary != nullptr ? fst::kString : fst::kWire), '\0'};
    hierarchy_ += with_range(name, bits) + '\0' + varint(bits) + varint(details.handle);
    ++names_;
    if (details.handle != 0) return;

    signals_.push_back(signal);
    details = {.handle = signals_.size(), .bits = bits, .first_digit = digits_.size()};
    digits_.append(bits, 'x');
    widths_ += varint(vocabulary != nullptr ? UINT32_MAX : bits);
    Variable& variable = variables_[signal];
    variable.is_scalar = bits == 1 ? 1 : 0;
    variable.bytes = bits == 1 ? 0 : (bits + 7) / 8;
    variable.unused_bits = -bits % 64;
    if (vocabulary == nullptr) return;
    const auto spell = [](const std::string& word, std::size_t /*number*/) { return varint(word.size()) + word; };
    variable.words =
        &spellings_.try_emplace(vocabulary, *vocabulary, spell("-", 0), spell("undefined", 0), spell).first->second;
  }

  void set_time(std::uint64_t time) override {
    // Each section lists every variable, so it has to grow with their number.
    if (changes_ + steps_ > (1 << 18) + 32 * variables_.size()) end_section();
    if (steps_ == 0) begin_section(time);
    times_ += varint(steps_++ == 0 ? time : time - now_);
    now_ = time;
  }

  void write(std::span<const WaveChange> changes) override {
    Variable* const variables = variables_.data();
    const std::uint32_t step = steps_ - 1;
    changes_ += changes.size();
    for (std::size_t at = 0; at < changes.size(); ++at) {
      const auto [signal, value] = changes[at];
      __builtin_prefetch(variables[changes[std::min(at + 8, changes.size() - 1)].signal].next, 1);
      Variable& variable = variables[signal];
      if (variable.next >= variable.limit) grow(signal);
      const std::uint64_t steps = step - std::exchange(variable.step, step);
      if (variable.words != nullptr) {
        variable.next = variable.words->copy(value, put_varint(variable.next, steps << 1));
        continue;
      }
      // A scalar has its value within its time.
      char* const out = put_varint(variable.next, (steps << variable.is_scalar | (value & variable.is_scalar)) << 1);
      const std::uint64_t bytes = __builtin_bswap64(value << variable.unused_bits);
      variable.number = value;
      variable.next = out + variable.bytes;
      std::memcpy(out, &bytes, sizeof bytes);
    }
  }

  void write_bits(unsigned signal, std::string_view digits) override {
    Details& details = details_[signal];
    if (details.bits == 1) return write(std::array{WaveChange{signal, digits.ends_with('1') ? 1U : 0U}});
    Variable& variable = variables_[signal];
    if (variable.next >= variable.limit) grow(signal);
    digits.remove_prefix(digits.size() - std::min<std::size_t>(digits.size(), details.bits));
    char* const all = &digits_[details.first_digit];
    std::copy(digits.begin(), digits.end(), std::fill_n(all, details.bits - digits.size(), '0'));
    const std::uint64_t steps = steps_ - 1 - std::exchange(variable.step, steps_ - 1);
    variable.next = std::copy_n(all, details.bits, put_varint(variable.next, steps << 1 | 1));
    details.has_digits = true;
    changes_ += 1 + details.bits / 8;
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
    file.write(section(fst::kHierarchy, fixed(hierarchy_.size()).append(with_lz4(hierarchy_, room_))));
    file.commit();
  }

 private:
  // What every change needs.
  struct Variable {
    char* next = nullptr;   // In its chain.
    char* limit = nullptr;  // Below it there is room for any change.
    const Spellings* words = nullptr;
    std::uint64_t number = 0;
    std::uint32_t step = 0;  // Of its last change in this section.
    std::uint8_t is_scalar = 0;
    std::uint8_t bytes = 0;
    std::uint8_t unused_bits = 0;
  };

  struct Details {
    std::size_t handle = 0;  // The file counts its variables from 1, in the order of their declarations.
    unsigned bits = 0;
    std::size_t first_digit = 0;
    bool has_digits = false;  // Its value is in `digits_`, and not in `number`.
    std::vector<char> chain;
  };

  [[gnu::noinline]] void grow(unsigned signal) {
    Variable& variable = variables_[signal];
    std::vector<char>& chain = details_[signal].chain;
    const std::size_t used = variable.next - chain.data();
    const std::size_t longest = variable.words != nullptr ? variable.words->longest() : details_[signal].bits;
    chain.resize(2 * used + 1 + kLongestVarint + longest + Spellings::kSlack);
    variable.next = &chain[used];
    variable.limit = &chain[2 * used + 1];
  }

  void begin_section(std::uint64_t time) {
    if (section_count_++ == 0) start_ = time;
    section_start_ = time;
    const std::string packed = with_zlib(digits_);
    first_values_ = varint(digits_.size()) + varint(packed.size()) + varint(variables_.size()) + packed;
  }

  // Empties a chain, and notes the value that the next section begins with.
  std::string_view take_chain(unsigned signal) {
    Variable& variable = variables_[signal];
    Details& details = details_[signal];
    const std::string_view chain(details.chain.data(), std::exchange(variable.next, details.chain.data()));
    variable.step = 0;
    if (!chain.empty() && variable.words == nullptr && !details.has_digits) {
      std::array<char, 64> digits{};
      spell_in_binary(variable.number, details.bits, digits.data());
      std::copy_n(digits.data(), details.bits, &digits_[details.first_digit]);
    }
    return chain;
  }

  // Variables that change alike, as those of the model and the RTL do, share a chain.
  // Gives their size before they were packed.
  std::size_t pack_chains() {
    chains_.assign(1, fst::kPackedByLz4);
    std::size_t unpacked_bytes = 0;
    std::string positions;
    std::unordered_map<std::string_view, std::int64_t, ChainHash> owners;
    std::size_t unchanged = 0;
    std::size_t last_position = 0;
    for (const unsigned signal : signals_) {
      const std::string_view chain = take_chain(signal);
      unpacked_bytes += chain.size();
      if (chain.empty()) {
        ++unchanged;
        continue;
      }
      if (unchanged != 0) positions += varint(std::exchange(unchanged, 0) << 1);
      if (const auto [owner, is_new] = owners.try_emplace(chain, details_[signal].handle); !is_new) {
        positions += signed_varint(1 - 2 * owner->second);
        continue;
      }
      const std::size_t distance = chains_.size() - std::exchange(last_position, chains_.size());
      positions += signed_varint(static_cast<std::int64_t>(distance << 1 | 1));
      const std::string_view packed = chain.size() > 64 ? with_lz4(chain, room_) : chain;
      const bool shrunk = packed.size() < chain.size();
      chains_.append(varint(shrunk ? chain.size() : 0)).append(shrunk ? packed : chain);
    }
    if (unchanged != 0) positions += varint(unchanged << 1);
    chains_.append(positions).append(fixed(positions.size()));
    return unpacked_bytes;
  }

  void end_section() {
    const std::string times = with_zlib(times_);
    const std::string before =
        fixed(section_start_) + fixed(now_) + fixed(pack_chains()) + first_values_ + varint(variables_.size());
    const std::string after = times + fixed(times_.size()) + fixed(times.size()) + fixed(steps_);
    const std::string head = section_head(fst::kChanges, before.size() + chains_.size() + after.size());
    for (const std::string_view part : std::initializer_list<std::string_view>{head, before, chains_, after}) {
      if (std::fwrite(part.data(), 1, part.size(), sections_.get()) != part.size()) refuse_to_write(path_);
    }
    times_.clear();
    steps_ = 0;
    changes_ = 0;
  }

  // It has no date, so that the same run gives the same bytes.
  std::string header() const {
    constexpr std::size_t kDateTypeAndOffsetBytes = 128;
    const auto byte_order = std::bit_cast<std::array<char, 8>>(std::numbers::e);
    std::string version = scale_.version();
    version.resize(fst::kVersionBytes + kDateTypeAndOffsetBytes);
    return section(fst::kHeader, fixed(start_) + fixed(now_) + std::string(byte_order.begin(), byte_order.end()) +
                                     fixed(0) + fixed(scopes_) + fixed(names_) + fixed(variables_.size()) +
                                     fixed(section_count_) + static_cast<char>(scale_.exponent) + version);
  }

  std::string path_;
  TimeScale scale_;
  OpenFile sections_;
  std::string hierarchy_;
  std::string widths_;
  std::vector<Variable> variables_;  // By signal.
  std::vector<Details> details_;
  std::vector<unsigned> signals_;  // In the order of their handles.
  std::map<const Vocabulary*, Spellings> spellings_;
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
  std::size_t changes_ = 0;
  std::string chains_;  // Packed, with their positions.
  std::string room_;
};

}  // namespace

std::unique_ptr<WaveWriter> make_fst_writer(const std::string& path, TimeScale scale, const std::string& scratch) {
  return std::make_unique<FstWriter>(path, scale, scratch);
}

}  // namespace cbar
