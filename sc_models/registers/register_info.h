// The terms in which the generated register map is written.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "sc_models/ports/ids.h"

namespace cbar {

inline constexpr std::uint32_t kRegisterBlockBytes = 0x1000;
inline constexpr std::uint32_t kRegisterBytes = 4;

enum class RegisterAccess : std::uint8_t { kReadOnly, kReadWrite, kWriteOnly, kWriteOneToClear };

// Some bits of a register, or all of them. A field of more than 32 bits goes on in the next word.
struct RegisterField {
  std::uint32_t offset = 0;
  unsigned low = 0;
  unsigned width = 0;

  constexpr std::uint32_t bytes() const { return width > 32 ? 2 * kRegisterBytes : kRegisterBytes; }

  // The same field in another element of an array.
  constexpr RegisterField operator[](unsigned element) const { return {offset + element * bytes(), low, width}; }

  // From the register's value to the field's, and back.
  constexpr std::uint64_t extract(std::uint64_t word) const { return word >> low & low_bits(width); }
  constexpr std::uint64_t place(std::uint64_t value) const { return (value & low_bits(width)) << low; }
  constexpr std::uint64_t mask() const { return low_bits(width) << low; }
};

struct FieldInfo {
  const char* name;
  unsigned low;
  unsigned width;
  std::span<const char* const> values;  // Their names, if they have any.
};

// A register, or an array of them.
struct RegisterInfo {
  const char* name;
  std::uint32_t offset;
  unsigned count;
  RegisterAccess access;
  std::uint64_t mask;
  std::uint64_t reset;
  std::span<const FieldInfo> fields;

  constexpr std::uint32_t stride() const { return mask >> 32 != 0 ? 2 * kRegisterBytes : kRegisterBytes; }
};

using RegisterTable = std::span<const RegisterInfo>;

// The whole blocks of kRegisterBlockBytes that hold the registers.
std::uint32_t table_bytes(RegisterTable table);

// The register with a word at this offset, or null.
const RegisterInfo* find_register(RegisterTable table, std::uint64_t offset);

// "INTR_STATE", "NAMED_WAITERS[3].hi", or the number if no register is there.
std::string register_name(RegisterTable table, std::uint64_t offset);

// "job=3 action=launch", with the flags that are set; empty for a register without fields.
std::string describe_fields(const RegisterInfo& info, std::uint32_t value);

}  // namespace cbar
