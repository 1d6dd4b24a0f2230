// PTX's fundamental types and state spaces.
#pragma once

#include <cstdint>
#include <string_view>

namespace cbar {

// The fields of a binary floating-point number.
struct FloatFormat {
  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  bool has_infinity = true;

  constexpr unsigned bits() const { return 1U + exponent_bits + fraction_bits; }
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (bits() - 1); }
  constexpr bool operator==(const FloatFormat&) const = default;
};

constexpr FloatFormat kFloat16{5, 10};
constexpr FloatFormat kBrainFloat16{8, 7};
constexpr FloatFormat kTensorFloat32{8, 10};
constexpr FloatFormat kFloat32{8, 23};
constexpr FloatFormat kFloat64{11, 52};

struct PtxType {
  enum class Kind : std::uint8_t { kBits, kUnsigned, kSigned, kFloat, kPredicate };

  std::string_view name;
  Kind kind = Kind::kBits;
  std::uint8_t bits = 0;      // of the whole value
  std::uint8_t elements = 1;  // 2 for a packed pair
  FloatFormat format;

  constexpr bool is_signed() const { return kind == Kind::kSigned; }
  constexpr bool is_float() const { return kind == Kind::kFloat; }
  constexpr bool is_predicate() const { return kind == Kind::kPredicate; }
  constexpr unsigned bytes() const { return (bits + 7U) / 8; }
  constexpr unsigned element_bits() const { return bits / elements; }

  // How many 32-bit register rows hold a value. A predicate takes none: it is a mask of lanes.
  constexpr unsigned rows() const { return is_predicate() ? 0 : (bits + 31U) / 32; }
};

// Takes a name without its dot. Null if it is no type.
const PtxType* find_ptx_type(std::string_view name);

// For a name that is known to be a type.
inline const PtxType& ptx_type(std::string_view name) { return *find_ptx_type(name); }

enum class PtxSpace : std::uint8_t { kGeneric, kGlobal, kShared, kCluster, kLocal, kConstant, kParameter, kRegister };

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((std::uint64_t{1} << bits) - 1);
}

// The low `bits` (1 to 64) of a value, extended with zeros or with their sign.
constexpr std::uint64_t extend_bits(std::uint64_t value, unsigned bits, bool is_signed) {
  const unsigned spare = 64 - bits;
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare)
                   : value << spare >> spare;
}

constexpr std::uint64_t extend_bits(std::uint64_t value, const PtxType& type) {
  return extend_bits(value, type.element_bits(), type.is_signed());
}

constexpr std::uint64_t align_to(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace cbar
