// Prints any value that crosses a port: enumerators as words, masks in hexadecimal, records field by field.
#pragma once

#include <ostream>

#include "sc_models/ports/fields.h"
#include "sc_models/ports/names.h"

namespace cbar {

template <class Value>
void print_field(std::ostream& out, const Value& value) {
  if constexpr (PortRecord<Value>) {
    const char* separator = "";
    out << '{';
    for_each_field(
        [&](const char* field_name, const auto& field) {
          print_field(out << separator << field_name << '=', field);
          separator = " ";
        },
        value);
    out << '}';
  } else if constexpr (requires { value.has_value(); }) {
    if (value) return print_field(out, *value);
    out << "none";
  } else if constexpr (requires { value.begin(); }) {
    out << '[';
    for (std::size_t at = 0; at < value.size(); ++at) print_field(out << (at == 0 ? "" : " "), value[at]);
    out << ']';
  } else if constexpr (NamedEnum<Value>) {
    out << name(value);
  } else if constexpr (sizeof(Value) == sizeof(LaneMask)) {
    out << "0x" << std::hex << value << std::dec;
  } else {
    out << static_cast<unsigned>(value);
  }
}

}  // namespace cbar
