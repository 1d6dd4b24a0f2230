#include "tb/apps/cosim/instruction.h"

namespace cbar {
namespace {

using Kind = DataAccess::Kind;

constexpr std::uint32_t signed_offset(std::uint32_t twelve_bits) { return (twelve_bits ^ 0x800) - 0x800; }

std::optional<DataAccess> compressed_access(Instruction in) {
  if (in.bits(14, 13) != 2) return std::nullopt;
  const Kind kind = in.bits(15, 15) != 0 ? Kind::kStore : Kind::kLoad;
  if (in.bits(1, 0) == 0) {
    return DataAccess{kind, 8 + in.bits(9, 7), in.bits(5, 5) << 6 | in.bits(12, 10) << 3 | in.bits(6, 6) << 2};
  }
  if (in.bits(1, 0) != 2) return std::nullopt;
  if (kind == Kind::kStore) return DataAccess{kind, kStackRegister, in.bits(8, 7) << 6 | in.bits(12, 9) << 2};
  return DataAccess{kind, kStackRegister, in.bits(3, 2) << 6 | in.bits(12, 12) << 5 | in.bits(6, 4) << 2};
}

std::optional<DataAccess> atomic_access(Instruction in) {
  const unsigned operation = in.bits(31, 27);
  if (in.funct3() != 2 || (operation > 4 && operation % 4 != 0)) return std::nullopt;
  if (operation != 2) return DataAccess{operation == 3 ? Kind::kStoreConditional : Kind::kAtomic, in.rs1()};
  return in.bits(24, 20) == 0 ? std::optional(DataAccess{Kind::kLoadReserved, in.rs1()}) : std::nullopt;
}

}  // namespace

std::optional<DataAccess> Instruction::data_access() const {
  if (bytes() == 2) return compressed_access(*this);
  if (is_atomic()) return atomic_access(*this);
  const unsigned size = 1U << funct3() % 4;
  if (opcode() == 0x03 && funct3() != 3 && funct3() < 6) {
    return DataAccess{Kind::kLoad, rs1(), signed_offset(bits(31, 20)), size};
  }
  if (opcode() == 0x23 && funct3() < 3) {
    return DataAccess{Kind::kStore, rs1(), signed_offset(bits(31, 25) << 5 | rd()), size};
  }
  return std::nullopt;
}

}  // namespace cbar
