// Turns any port record into signals, one for each field. A record within a record becomes a scope. An optional one
// also has `valid`, and its fields are zero or blank while that is low.
#pragma once

#include <type_traits>

#include "sc_models/ports/fields.h"
#include "sc_models/ports/names.h"
#include "tb/env/waves/signal_store.h"

namespace cbar {

template <class Value>
concept OptionalField = requires(Value value) {
  value.has_value();
};

// The number of signals. An SM's id has none, because it names their scope.
template <class Value>
constexpr unsigned signal_count() {
  unsigned count = 0;
  if constexpr (OptionalField<Value>) {
    count = 1 + signal_count<typename Value::value_type>();
  } else if constexpr (PortRecord<Value>) {
    const Value record{};
    for_each_field([&]<class Field>(const char*, const Field&) { count += signal_count<Field>(); }, record);
  } else {
    count = std::is_same_v<Value, SmId> ? 0 : 1;
  }
  return count;
}

// Adds a number or a word that belongs to a port.
void add_port_signal(SignalStore& store, const WaveScope& scope, const char* name, unsigned bits,
                     std::span<const char* const> words = {});

template <class Value>
void declare_port(SignalStore& store, const WaveScope& scope, const char* name);

template <PortRecord Record>
void declare_fields(SignalStore& store, const WaveScope& scope) {
  const Record record{};
  for_each_field([&]<class Field>(const char* name, const Field&) { declare_port<Field>(store, scope, name); }, record);
}

template <class Value>
void declare_port(SignalStore& store, const WaveScope& scope, const char* name) {
  if constexpr (OptionalField<Value>) {
    using Payload = typename Value::value_type;
    add_port_signal(store, scope.child(name), "valid", 1);
    declare_port<Payload>(store, PortRecord<Payload> ? scope : scope.child(name), PortRecord<Payload> ? name : "value");
  } else if constexpr (PortRecord<Value>) {
    declare_fields<Value>(store, scope.child(name));
  } else if constexpr (NamedEnum<Value>) {
    add_port_signal(store, scope, name, 0, kNames<Value>);
  } else if constexpr (signal_count<Value>() != 0) {
    add_port_signal(store, scope, name, std::is_same_v<Value, bool> ? 1 : 8 * sizeof(Value));
  }
}

// Sets the signals from `first` on, which were declared for the same type.
template <class Value>
void record_port(SignalStore& store, unsigned first, const Value& value) {
  constexpr unsigned kCount = signal_count<Value>();
  if constexpr (OptionalField<Value>) {
    if (value) {
      store.set(first, 1);
      record_port(store, first + 1, *value);
    } else if (store.value(first) != 0) {
      for (unsigned signal = first; signal < first + kCount; ++signal) store.set(signal, 0);
    }
  } else if constexpr (PortRecord<Value>) {
    const auto record_field = [&]<class Field>(const char*, const Field& field) {
      constexpr unsigned kFieldCount = signal_count<Field>();
      record_port(store, first, field);
      first += kFieldCount;
    };
    for_each_field(record_field, value);
  } else if constexpr (kCount != 0) {
    store.set(first, static_cast<std::uint64_t>(value) + (NamedEnum<Value> ? 1 : 0));
  }
}

}  // namespace cbar
