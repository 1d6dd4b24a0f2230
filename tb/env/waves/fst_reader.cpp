#include <lz4.h>
#include <zlib.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <utility>

#include "tb/env/waves/fst_format.h"
#include "tb/env/waves/wave_reader.h"
#include "tb/env/waves/wave_writer.h"

namespace cbar {
namespace {

// Unpacked. No section of ours comes near them.
constexpr std::uint64_t kLargestBlock = 256 << 20;
constexpr std::uint64_t kLongestTimeTable = 32 << 20;

void expect(bool holds) {
  if (!holds) throw InputError("it is a damaged FST file, or one that is cut short");
}

// Takes fields from the front of some bytes, or from their back.
class Fields {
 public:
  explicit Fields(std::string_view bytes = {}) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    expect(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  Fields take_last(std::uint64_t size) {
    expect(size <= rest_.size());
    const std::size_t kept = rest_.size() - size;
    return Fields(std::exchange(rest_, rest_.substr(0, kept)).substr(kept));
  }

  std::uint8_t byte() { return take(1).front(); }

  std::uint64_t fixed() {
    std::uint64_t number = 0;
    for (const unsigned char each : take(8)) number = number << 8 | each;
    return number;
  }

  std::uint64_t varint(bool is_signed = false) {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      expect(shift < 64);
      const std::uint64_t each = byte();
      number |= (each & 0x7f) << shift;
      if (each < 0x80) return is_signed && each >= 0x40 ? number | ~low_bits(shift + 7) : number;
    }
  }

  std::string text() {
    const std::string_view text = take(rest_.find('\0'));
    byte();
    return std::string(text);
  }

 private:
  std::string_view rest_;
};

std::string unpack_lz4(std::string_view packed, std::uint64_t size) {
  expect(size / 256 <= packed.size() && size <= kLargestBlock);
  std::string bytes(size, '\0');
  const auto wanted = static_cast<int>(size);
  expect(LZ4_decompress_safe(packed.data(), bytes.data(), static_cast<int>(packed.size()), wanted) == wanted);
  return bytes;
}

std::string unpack_zlib(std::string_view packed, uLongf size) {
  if (size == packed.size()) return std::string(packed);
  expect(size / 1100 <= packed.size() && size <= kLongestTimeTable);
  std::string bytes(size, '\0');
  expect(uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(packed.data()),
                    packed.size()) == Z_OK);
  return bytes;
}

// Every file of ours gives all values at its first time, so those at the start of a section are not needed.
class FstReader final : public WaveReader {
 public:
  explicit FstReader(const std::string& path) : file_(path, std::ios::binary | std::ios::ate) {
    const std::uint64_t size = file_.tellg();
    for (std::uint64_t at = 0; at < size;) {
      const std::string head = read({at, 9});
      const std::uint64_t length = Fields(std::string_view(head).substr(1)).fixed();
      expect(length >= 8 && length < size - at);
      const Place body{at + 9, length - 8};
      if (head[0] == fst::kHeader) read_header(read(body));
      if (head[0] == fst::kHierarchy || head[0] == fst::kHierarchyPackedTwice) {
        read_hierarchy(read(body), head[0] == fst::kHierarchyPackedTwice);
      }
      if (head[0] == fst::kChanges) sections_.push_back(body);
      at += 1 + length;
    }
    expect(!version.starts_with("cbar") || (!variables.empty() && !sections_.empty()));
    signals = widths_.size();
  }

  bool next(Change& change) override {
    while (step_ == due_.size() || due_[step_].empty()) {
      if (step_ < due_.size()) {
        ++step_;
      } else if (sections_.empty()) {
        time = end_;
        return false;
      } else {
        read_section();
      }
    }
    time = times_[step_];
    const auto [signal, head] = due_[step_].back();
    due_[step_].pop_back();
    change = {signal, read_value(signal, head)};
    schedule(signal);
    return true;
  }

 private:
  struct Place {
    std::uint64_t start;
    std::uint64_t size;
  };

  std::string read(Place place) {
    std::string bytes(place.size, '\0');
    file_.seekg(static_cast<std::streamoff>(place.start));
    expect(file_.read(bytes.data(), static_cast<std::streamsize>(bytes.size())).good());
    return bytes;
  }

  void read_header(const std::string& body) {
    Fields fields(body);
    fields.fixed();
    end_ = fields.fixed();
    fields.take(6 * 8 + 1);
    version = fields.text();
  }

  void read_hierarchy(const std::string& body, bool packed_twice) {
    Fields packed(body);
    const std::uint64_t size = packed.fixed();
    const std::uint64_t halfway = packed_twice ? packed.varint() : 0;
    const std::string entries =
        unpack_lz4(packed_twice ? unpack_lz4(packed.rest(), halfway) : std::string(packed.rest()), size);
    std::vector<std::string> scopes{""};
    for (Fields fields(entries); !fields.empty();) {
      const std::uint8_t kind = fields.byte();
      if (kind == fst::kScope) {
        fields.byte();
        scopes.push_back(counted(scopes.back() + fields.text() + '.'));
        fields.text();
        expect(scopes.size() <= kDeepestScope + 1);
      } else if (kind == fst::kScopeEnd) {
        expect(scopes.size() > 1);
        scopes.pop_back();
      } else if (kind == fst::kAttribute) {
        fields.take(2);
        fields.text();
        fields.varint();
      } else if (kind != fst::kAttributeEnd) {
        read_variable(fields, scopes.back(), kind == fst::kString);
      }
    }
  }

  void read_variable(Fields& fields, const std::string& scope, bool is_string) {
    fields.byte();
    const std::string name = fields.text();
    const auto bits = static_cast<unsigned>(fields.varint());
    std::uint64_t handle = fields.varint();
    if (handle == 0) widths_.push_back(is_string ? 0 : bits);
    if (handle == 0) handle = widths_.size();
    expect(handle <= widths_.size());
    variables.push_back({counted(scope + name.substr(0, name.find(' '))), bits, static_cast<unsigned>(handle - 1),
                         is_string ? Coding::kString : Coding::kNumber});
  }

  void read_section() {
    const std::string body = read(sections_.front());
    sections_.pop_front();
    Fields fields(body);
    Fields sizes = fields.take_last(3 * 8);
    const std::uint64_t time_bytes = sizes.fixed();
    const std::string times = unpack_zlib(fields.take_last(sizes.fixed()).rest(), time_bytes);
    times_.clear();
    for (Fields each(times); !each.empty();) times_.push_back((times_.empty() ? 0 : times_.back()) + each.varint());
    expect(!times_.empty() && times_.front() >= time && std::is_sorted(times_.begin(), times_.end()));
    const Fields positions = fields.take_last(fields.take_last(8).fixed());

    fields.take(3 * 8);
    fields.varint();
    const std::uint64_t first_value_bytes = fields.varint();
    fields.varint();
    fields.take(first_value_bytes);
    fields.varint();
    if (!fields.rest().starts_with(fst::kPackedByLz4)) throw InputError("it is packed in a way that cbar never writes");
    unpack_chains(fields.rest(), positions);

    due_.assign(times_.size(), {});
    step_ = 0;
    for (unsigned signal = 0; signal < chains_.size(); ++signal) schedule(signal);
  }

  // An odd number is the distance to a chain or, if negative, the handle whose chain is shared, or if zero, that of
  // the last time. An even number counts variables without a change.
  void unpack_chains(std::string_view chains, Fields positions) {
    std::vector<std::pair<std::size_t, std::uint64_t>> starts;
    std::vector<std::size_t> owners(widths_.size(), widths_.size());
    std::size_t shared = 0;
    for (std::size_t signal = 0; !positions.empty();) {
      if ((positions.rest().front() & 1) == 0) {
        signal += positions.varint() >> 1;
        continue;
      }
      const std::int64_t number = static_cast<std::int64_t>(positions.varint(true)) >> 1;
      if (number < 0) shared = -number - 1;
      if (number > 0) starts.emplace_back(signal, (starts.empty() ? 0 : starts.back().second) + number);
      expect(signal < owners.size() && shared < owners.size());
      owners[signal] = number > 0 ? signal : shared;
      ++signal;
    }
    unpacked_.assign(widths_.size() + 1, {});
    Fields rest(chains);
    for (; !starts.empty(); starts.pop_back()) {
      const auto [owner, start] = starts.back();
      Fields chain = rest.take_last(rest.rest().size() - start);
      const std::uint64_t size = chain.varint();
      unpacked_[owner] = size == 0 ? std::string(chain.rest()) : unpack_lz4(chain.rest(), size);
    }
    chains_.clear();
    for (const std::size_t owner : owners) chains_.emplace_back(unpacked_[owner]);
  }

  // A change begins with the steps since the last. Its low bit is set if the value is not binary.
  void schedule(unsigned signal) {
    if (chains_[signal].empty()) return;
    const std::uint64_t head = chains_[signal].varint();
    const std::uint64_t steps = head >> (widths_[signal] != 1 ? 1 : (head & 1) != 0 ? 4 : 2);
    expect(steps < due_.size() - step_);
    due_[step_ + steps].emplace_back(signal, head & 3);
  }

  std::string_view read_value(unsigned signal, unsigned head) {
    Fields& chain = chains_[signal];
    const unsigned bits = widths_[signal];
    if (bits == 0) return chain.take(chain.varint());
    if (bits == 1) return std::array{"0", "x", "1", "x"}[head];
    if ((head & 1) != 0) return chain.take(bits);
    const std::string_view bytes = chain.take((bits + std::uint64_t{7}) / 8);
    digits_.resize(8 * bytes.size());
    for (std::size_t at = 0; at < bytes.size(); ++at) spell_in_binary(bytes[at] & 0xff, 8, &digits_[8 * at]);
    return std::string_view(digits_).substr(0, bits);
  }

  std::ifstream file_;
  std::deque<Place> sections_;
  std::vector<unsigned> widths_;  // Zero for a string.
  std::uint64_t end_ = 0;

  // Of the section that is being read.
  std::vector<std::uint64_t> times_;
  std::vector<std::string> unpacked_;
  std::vector<Fields> chains_;
  std::vector<std::vector<std::pair<unsigned, unsigned>>> due_;  // For each time: signals, and their heads' low bits.
  std::size_t step_ = 0;
  std::string digits_;
};

}  // namespace

std::unique_ptr<WaveReader> read_fst(const std::string& path) { return std::make_unique<FstReader>(path); }

}  // namespace cbar
