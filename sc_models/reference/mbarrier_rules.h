// What one operation does to one mbarrier word.
#pragma once

#include <cstdint>
#include <optional>

#include "sc_models/ports/transactions.h"

namespace cbar {

struct MbarrierOutcome {
  std::optional<FaultKind> fault;  // Unless it is a warning, nothing else happens.
  std::optional<std::uint64_t> write;
  bool phase_ended = false;
  std::uint32_t result = 0;
};

MbarrierOutcome apply_to_mbarrier(const Operation& operation, std::uint64_t word);

// Whether the operation may name an object in another block.
bool may_be_remote(const Operation& operation);

}  // namespace cbar
