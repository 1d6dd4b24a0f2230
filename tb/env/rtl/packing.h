// Moves the port types into and out of the packed structs of cbar_config.svh, which have the same fields in the same
// order, the first highest. A port of the top is an array of such structs, so each access names an element.
#pragma once

#include <verilated.h>

#include <algorithm>

#include "tb/env/rtl/port_layout.h"
#include "tb/env/rtl/rtl_build.h"

namespace cbar::packing {

inline constexpr unsigned kWarps = kBuiltSizes.warps;
inline constexpr unsigned kSlots = kBuiltSizes.slots;

template <class Record>
inline constexpr auto kWidths = field_widths<Record>(kBuiltSizes);
template <class Record>
inline constexpr unsigned kBits = record_width<Record>(kBuiltSizes);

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
