// Lets every port type be printed and traced, which sc_signal, sc_in and sc_out need of what they carry.
#pragma once

#include <string>
#include <systemc>

#include "sc_models/ports/bundles.h"
#include "sc_models/ports/field_printer.h"

namespace cbar {

// A record, an id or an enumerator.
template <class Value>
concept PortType = PortRecord<Value> ||(std::is_enum_v<Value> && !std::is_convertible_v<Value, int>);

template <PortType Value>
std::ostream& operator<<(std::ostream& out, const Value& value) {
  print_field(out, value);
  return out;
}

template <class Value>
std::ostream& operator<<(std::ostream& out, const std::optional<Value>& value) {
  print_field(out, value);
  return out;
}

template <class Value>
void sc_trace(sc_core::sc_trace_file* file, const std::optional<Value>& value, const std::string& name);

// A record is a scope with a signal for each field.
template <PortType Value>
void sc_trace(sc_core::sc_trace_file* file, const Value& value, const std::string& name) {
  if constexpr (std::is_enum_v<Value>) {
    sc_core::sc_trace(file, reinterpret_cast<const std::underlying_type_t<Value>&>(value), name);
  } else {
    const auto trace = [&](const char* field_name, const auto& field) {
      const std::string path = name + '.' + field_name;
      if constexpr (requires { field.size(); }) {
        for (std::size_t at = 0; at < field.size(); ++at) sc_trace(file, field[at], path + '_' + std::to_string(at));
      } else {
        sc_trace(file, field, path);
      }
    };
    for_each_field(trace, value);
  }
}

// An optional is NAME_valid and NAME. A trace file reads through addresses that it keeps, and an optional gives none
// for its flag. In libstdc++, libc++ and Microsoft's library, that follows the value.
template <class Value>
void sc_trace(sc_core::sc_trace_file* file, const std::optional<Value>& value, const std::string& name) {
  static_assert(sizeof value == sizeof(Value) + alignof(Value));
  sc_core::sc_trace(file, reinterpret_cast<const bool*>(&value)[sizeof(Value)], name + "_valid");
  sc_trace(file, reinterpret_cast<const Value&>(value), name);
}

}  // namespace cbar
