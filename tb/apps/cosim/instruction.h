// What the processor has to know of an RV32IMAC instruction that the emulator executes.
#pragma once

#include <cstdint>
#include <optional>

namespace cbar {

// The numbers of ra and sp.
inline constexpr unsigned kReturnAddressRegister = 1, kStackRegister = 2;

struct DataAccess {
  enum class Kind : std::uint8_t { kLoad, kStore, kAtomic, kLoadReserved, kStoreConditional };

  Kind kind{};
  unsigned base = 0;  // The register with the address.
  std::uint32_t offset = 0;
  unsigned bytes = 4;

  bool reads() const { return kind != Kind::kStore && kind != Kind::kStoreConditional; }
  bool writes() const { return kind != Kind::kLoad && kind != Kind::kLoadReserved; }
  bool atomic() const { return kind >= Kind::kAtomic; }
};

struct Instruction {
  static constexpr std::uint32_t kEcall = 0x00000073;
  static constexpr std::uint32_t kEbreak = 0x00100073;
  static constexpr std::uint32_t kShortEbreak = 0x9002;
  static constexpr std::uint32_t kMret = 0x30200073;
  static constexpr std::uint32_t kWfi = 0x10500073;

  std::uint32_t word = 0;  // The upper half of a compressed one is zero.

  constexpr std::uint32_t bits(unsigned high, unsigned low) const { return word >> low & ((2U << (high - low)) - 1); }
  constexpr unsigned bytes() const { return bits(1, 0) == 3 ? 4 : 2; }
  constexpr unsigned opcode() const { return bits(6, 0); }
  constexpr unsigned rd() const { return bits(11, 7); }
  constexpr unsigned funct3() const { return bits(14, 12); }
  constexpr unsigned rs1() const { return bits(19, 15); }

  constexpr bool is_system() const { return opcode() == 0x73 || word == kShortEbreak; }
  constexpr bool is_csr() const { return opcode() == 0x73 && funct3() % 4 != 0; }
  constexpr bool is_atomic() const { return opcode() == 0x2f; }
  constexpr bool is_fence_i() const { return opcode() == 0x0f && funct3() == 1; }

  // Nothing unless it is a legal load, store or atomic.
  std::optional<DataAccess> data_access() const;
};

}  // namespace cbar
