// Engine::inspect for one Verilated unit, through the cbar_inspector that is bound into it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "sc_models/ports/block_state.h"

class VerilatedContext;

namespace cbar {

class UnitInspector {
 public:
  // The function that the model exports.
  using Export = void (*)(int question, int row, int item, unsigned long long* answer);

  // `unit` is the hierarchical name of a cbar_unit.
  UnitInspector(const VerilatedContext& context, const std::string& unit, Export function);

  void inspect(SlotId slot, Cycle now, SlotState& state) const;

 private:
  enum class Question : std::uint8_t { kSlot, kRound, kWarp, kSyncMask };
  using Answer = std::array<unsigned long long, 20>;

  Answer ask(Question question, unsigned row, unsigned item = 0) const;
  void inspect_lanes(unsigned warp, Cycle now, WarpState& state) const;

  const void* scope_;
  Export function_;
};

}  // namespace cbar
