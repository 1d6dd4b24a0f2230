// Lanes with one call stack, somewhere in the future, and what is not known of their values.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/harness/ptx/isa/context.h"

namespace cbar {

// The lanes in which a value is not known, and why.
struct Doubt {
  // A count of rounds, the time, or anything else that may never repeat. Each other bit stands for some loads of this
  // round, whose results are all that the value depends on.
  static constexpr std::uint8_t kFree = 0x80;
  static constexpr unsigned kLoadCauses = 7;

  std::uint32_t lanes = 0;
  std::uint8_t causes = 0;

  static Doubt free(std::uint32_t lanes) { return {lanes, kFree}; }
  std::uint8_t causes_in(unsigned lane) const { return has_lane(lanes, lane) ? causes : 0; }

  Doubt& operator|=(Doubt other) {
    if (other.lanes != 0) *this = {lanes | other.lanes, static_cast<std::uint8_t>(causes | other.causes)};
    return *this;
  }
};

struct Path {
  Doubt doubt_in(PtxOperand operand) const;
  void set_results(const PtxOp& op, Doubt doubt);
  void set_frame_results(const PtxOp& op, Doubt doubt);

  // At the start of a loop: what is carried into the next round may pile up.
  void free_all_doubts();

  // Takes in what `other`, at the same place, holds, and gives it the doubts of both. False if that adds nothing.
  bool widen(Path& other);
  bool covers(const Path& other) const;

  const PtxCode* code = nullptr;
  ThreadState threads;
  std::vector<Doubt> doubts;  // for each register slot
  LocalMemory local_doubts;   // the causes, for each byte
  std::uint32_t pc = 0;
  std::uint32_t lanes = 0;
  std::uint16_t depth = 0;
  bool guessed = false;  // it has branched on an unknown value since it last passed the outer loop's start
};

}  // namespace cbar
