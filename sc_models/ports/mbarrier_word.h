// The layout of an mbarrier in shared memory.
#pragma once

#include <cstdint>

#include "sc_models/ports/ids.h"

namespace cbar {

struct MbarrierWord {
  static constexpr std::int32_t kLimit = (1 << 20) - 1;
  static constexpr std::uint64_t kSetUp = 0b10;

  bool phase = false;
  std::int32_t pending = 0;
  std::int32_t expected = 0;
  std::int32_t tx = 0;

  static constexpr bool is_set_up(std::uint64_t word) { return word >> 62 == kSetUp; }

  static constexpr MbarrierWord decode(std::uint64_t word) {
    return {.phase = (word & 1) != 0,
            .pending = static_cast<std::int32_t>(word >> 1 & kLimit),
            .expected = static_cast<std::int32_t>(word >> 21 & kLimit),
            .tx = static_cast<std::int32_t>(static_cast<std::int64_t>(word << 2) >> 43)};
  }

  constexpr std::uint64_t encode() const {
    return kSetUp << 62 | (static_cast<std::uint64_t>(tx) & low_bits(21)) << 41 |
           static_cast<std::uint64_t>(expected) << 21 | token();
  }

  // What an arrival returns: the phase and the pending count that it found.
  constexpr std::uint32_t token() const { return static_cast<std::uint32_t>(pending) << 1 | (phase ? 1U : 0U); }

  constexpr bool operator==(const MbarrierWord&) const = default;
};

}  // namespace cbar
