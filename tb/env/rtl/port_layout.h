// Where the fields of the port types lie in the RTL's packed structs, at any sizes. A struct has the fields of its
// record in the same order, the first highest.
#pragma once

#include <array>
#include <bit>
#include <numeric>

#include "sc_models/ports/bundles.h"

namespace cbar::packing {

template <std::size_t Fields>
constexpr unsigned total(const std::array<unsigned, Fields>& widths) {
  return std::accumulate(widths.begin(), widths.end(), 0U);
}

// The bits that number so many things.
constexpr unsigned index_width(unsigned count) { return std::bit_width(count - 1); }

template <class Record>
constexpr auto field_widths(const HardwareSizes& sizes) {
  const auto widths = [](auto... width) { return std::array{static_cast<unsigned>(width)...}; };
  const unsigned lanes = sizes.lanes;
  const unsigned warps = sizes.warps;
  const unsigned warp = index_width(warps);
  const unsigned slot = index_width(sizes.slots);
  const unsigned rank = index_width(kMaxRanks);
  const unsigned link = index_width(kMaxLinks);
  const unsigned blocks = index_width(kMaxRanks + 1);
  const unsigned tally = index_width(sizes.block_warps + 1);
  const auto place = widths(link + slot, rank, blocks, blocks, warps);
  const auto errand = widths(5, warp, kTagBits, kCountBits, kCountBits, kAddressBits, lanes);
  if constexpr (std::is_same_v<Record, Operation>) {
    return widths(5, slot, warp, kIdBits, kIdBits, 1, 1, 1, 1, kTagBits, kCountBits, kCountBits, kAddressBits, lanes,
                  lanes);
  } else if constexpr (std::is_same_v<Record, Wake>) {
    return widths(warps, lanes, 32);
  } else if constexpr (std::is_same_v<Record, BlockPlace>) {
    return place;
  } else if constexpr (std::is_same_v<Record, Command>) {
    return widths(3, slot, total(place), 4, warp, 6, 64);
  } else if constexpr (std::is_same_v<Record, SlotEvent>) {
    return widths(2, slot, 64);
  } else if constexpr (std::is_same_v<Record, Fault>) {
    return widths(4, slot, rank, warp, kTagBits, lanes);
  } else if constexpr (std::is_same_v<Record, WordRequest>) {
    return widths(1, slot, kAddressBits, 64);
  } else if constexpr (std::is_same_v<Record, Commit>) {
    return widths(3, slot, rank, 1);
  } else if constexpr (std::is_same_v<Record, Errand>) {
    return errand;
  } else if constexpr (std::is_same_v<Record, UpMessage>) {
    return widths(3, link + slot, rank, 1, 1, 1, 1, slot, blocks, blocks, rank, total(errand));
  } else if constexpr (std::is_same_v<Record, DownMessage>) {  // Its slots have a port of their own.
    return widths(3, 0, 1, kMaxRanks, rank, 32, total(errand));
  } else if constexpr (std::is_same_v<Record, BlockReply>) {
    return widths(1, 1, 1, 16, kNamedBarriers, total(place), warps, warps, warps, warps, warps, warps);
  } else if constexpr (std::is_same_v<Record, NamedReply>) {
    return widths(index_width(kNamedBarriers), tally, tally, warps);
  } else {
    static_assert(std::is_same_v<Record, ClusterReply>);
    return widths(1, 1, blocks, blocks, kMaxRanks, kMaxRanks, kMaxRanks, kMaxRanks, kMaxRanks, 32, kMaxRanks * link,
                  kMaxRanks * slot);
  }
}

template <class Record>
constexpr unsigned record_width(const HardwareSizes& sizes) {
  return total(field_widths<Record>(sizes));
}

// Verilator holds a port of up to 64 bits in an integer, and a wider one in 32-bit words.
template <class Port>
[[gnu::always_inline]] inline std::uint64_t get_bits(const Port& port, unsigned low, unsigned width) {
  if constexpr (std::is_integral_v<Port>) {
    return std::uint64_t{port} >> low & low_bits(width);
  } else {
    const unsigned word = low / 32;
    const unsigned shift = low % 32;
    std::uint64_t value = port[word] >> shift;
    if (shift + width > 32) value |= std::uint64_t{port[word + 1]} << (32 - shift);
    if (shift + width > 64) value |= std::uint64_t{port[word + 2]} << (64 - shift);
    return value & low_bits(width);
  }
}

template <class Port>
[[gnu::always_inline]] inline void set_bits(Port& port, unsigned low, unsigned width, std::uint64_t value) {
  const std::uint64_t mask = low_bits(width);
  if constexpr (std::is_integral_v<Port>) {
    port = static_cast<Port>((port & ~(mask << low)) | (value & mask) << low);
  } else {
    const unsigned word = low / 32;
    const unsigned shift = low % 32;
    const auto merge = [](std::uint32_t& bits, std::uint32_t changed, std::uint32_t to) {
      bits = (bits & ~changed) | (to & changed);
    };
    merge(port[word], mask << shift, value << shift);
    if (shift + width > 32) merge(port[word + 1], mask >> (32 - shift), value >> (32 - shift));
    if (shift + width > 64) merge(port[word + 2], mask >> (64 - shift), value >> (64 - shift));
  }
}

// Goes down a concatenation from the bit below `position`, and calls `visit(number, lowest bit, width)` for each number
// in what it is given. An optional is a valid bit and a payload; an array has its first element lowest.
template <class Visit>
struct BitCursor {
  const HardwareSizes& sizes;
  unsigned position;
  Visit visit;

  template <class Value>
  void operator()(Value& value, unsigned width = 1) {
    if constexpr (PortRecord<Value>) {
      const auto widths = field_widths<Value>(sizes);
      unsigned number = 0;
      for_each_field([&](const char* /*name*/, auto& field) { (*this)(field, widths[number++]); }, value);
    } else if constexpr (requires { value.has_value(); }) {
      bool valid = value.has_value();
      auto payload = value.value_or(typename Value::value_type{});
      (*this)(valid);
      (*this)(payload, width);
      value = valid ? Value(payload) : std::nullopt;
    } else if constexpr (requires { value.size(); }) {
      for (std::size_t at = value.size(); at-- > 0;) (*this)(value[at], width / value.size());
    } else {
      visit(value, position -= width, width);
    }
  }
};

// Cursors over a port of `width` bits.
template <class Port>
auto bit_reader(const HardwareSizes& sizes, const Port& port, unsigned width) {
  const auto read = [&port]<class Number>(Number& number, unsigned low, unsigned bits) {
    number = static_cast<Number>(get_bits(port, low, bits));
  };
  return BitCursor<decltype(read)>{sizes, width, read};
}

template <class Port>
auto bit_writer(const HardwareSizes& sizes, Port& port, unsigned width) {
  const auto write = [&port](auto number, unsigned low, unsigned bits) {
    set_bits(port, low, bits, static_cast<std::uint64_t>(number));
  };
  return BitCursor<decltype(write)>{sizes, width, write};
}

}  // namespace cbar::packing
