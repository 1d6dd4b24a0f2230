// Moves the port types into and out of the packed structs of rtl/cbar_pkg.sv, which have the same fields in the same
// order, the first highest. A port of the top is an array of such structs, so each access names an element.
#pragma once

#include <verilated.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "sc_models/ports/fields.h"
#include "tb/env/rtl/rtl_build.h"

namespace cbar::packing {

inline constexpr unsigned kLanes = kBuiltSizes.lanes;
inline constexpr unsigned kWarps = kBuiltSizes.warps;
inline constexpr unsigned kSlots = kBuiltSizes.slots;
inline constexpr unsigned kWarpBits = std::bit_width(kWarps - 1);
inline constexpr unsigned kSlotBits = std::bit_width(kSlots - 1);
inline constexpr unsigned kRankBits = std::bit_width(kMaxRanks - 1);
inline constexpr unsigned kSizeBits = kRankBits + 1;
inline constexpr unsigned kClusterBits = std::bit_width(kMaxLinks - 1) + kSlotBits;

template <class... Width>
constexpr auto widths(Width... width) {
  return std::array{static_cast<unsigned>(width)...};
}

// The width of each field of a record.
template <class Record>
inline constexpr std::array<unsigned, 0> kWidths{};

template <class Record>
inline constexpr unsigned kBits = std::accumulate(kWidths<Record>.begin(), kWidths<Record>.end(), 0U);

template <>
inline constexpr auto kWidths<Operation> = widths(5, kSlotBits, kWarpBits, kIdBits, kIdBits, 1, 1, 1, 1, kTagBits,
                                                  kCountBits, kCountBits, kAddressBits, kLanes, kLanes);
template <>
inline constexpr auto kWidths<Wake> = widths(kWarps, kLanes, 32);
template <>
inline constexpr auto kWidths<BlockPlace> = widths(kClusterBits, kRankBits, kSizeBits, kSizeBits, kWarps);
template <>
inline constexpr auto kWidths<Command> = widths(3, kSlotBits, kBits<BlockPlace>, 4, kWarpBits, 6, 64);
template <>
inline constexpr auto kWidths<SlotEvent> = widths(2, kSlotBits, 64);
template <>
inline constexpr auto kWidths<Fault> = widths(4, kSlotBits, kRankBits, kWarpBits, kTagBits, kLanes);
template <>
inline constexpr auto kWidths<WordRequest> = widths(1, kSlotBits, kAddressBits, 64);
template <>
inline constexpr auto kWidths<Commit> = widths(3, kSlotBits, kRankBits, 1);
template <>
inline constexpr auto kWidths<Errand> = widths(5, kWarpBits, kTagBits, kCountBits, kCountBits, kAddressBits, kLanes);
template <>
inline constexpr auto kWidths<UpMessage> = widths(3, kClusterBits, kRankBits, 1, 1, 1, 1, kSlotBits, kSizeBits,
                                                  kSizeBits, kRankBits, kBits<Errand>);
// Its slots have a port of their own.
template <>
inline constexpr auto kWidths<DownMessage> = widths(3, 0, 1, kMaxRanks, kRankBits, 32, kBits<Errand>);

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
    const auto merge = [](EData& bits, EData changed, EData to) { bits = (bits & ~changed) | (to & changed); };
    merge(port[word], mask << shift, value << shift);
    if (shift + width > 32) merge(port[word + 1], mask >> (32 - shift), value >> (32 - shift));
    if (shift + width > 64) merge(port[word + 2], mask >> (64 - shift), value >> (64 - shift));
  }
}

// Calls `visit(field, lowest bit, width)` for each number in a record whose own lowest bit is `low`.
template <class Record, class Visit>
void for_each_number(Record& record, unsigned low, const Visit& visit) {
  using Plain = std::remove_const_t<Record>;
  static_assert(kWidths<Plain>.size() == std::tuple_size_v<decltype(kFields<Plain>)>);
  unsigned position = low + kBits<Plain>;
  unsigned number = 0;
  for_each_field(
      [&]<class Field>(const char*, Field& field) {
        const unsigned width = kWidths<Plain>[number++];
        position -= width;
        if constexpr (PortRecord<Field>) {
          for_each_number(field, position, visit);
        } else {
          visit(field, position, width);
        }
      },
      record);
}

// Flattening makes every position within an element a constant.
template <class Port, class Record>
[[gnu::flatten]] void pack(Port& port, unsigned element, const Record& record) {
  for_each_number(record, element * kBits<Record>, [&](auto field, unsigned low, unsigned width) {
    set_bits(port, low, width, static_cast<std::uint64_t>(field));
  });
}

template <class Port, class Record>
[[gnu::flatten]] void unpack(const Port& port, unsigned element, Record& record) {
  for_each_number(record, element * kBits<Record>, [&]<class Field>(Field& field, unsigned low, unsigned width) {
    field = static_cast<Field>(get_bits(port, low, width));
  });
}

}  // namespace cbar::packing
