// Which machine instructions each PTX instruction becomes, before they are put in order.
#pragma once

#include <vector>

#include "tb/harness/gpu/config.h"
#include "tb/harness/gpu/machine_code.h"
#include "tb/harness/gpu/value_flow.h"

namespace cbar {

// What stands before a loop, and so runs each time that the loop is entered.
struct Preheader {
  unsigned instructions = 0;
  unsigned cycles = 0;
};

struct Selection {
  MachineOp op;
  IssuePipe pipe = IssuePipe::kNone;
  unsigned instructions = 1;  // A chain. None if it is part of the instructions that use its result.
  unsigned latency = 0;       // Of the whole chain.
  bool is_slow = false;       // The time of its result varies.
  unsigned steps = 0;         // A chain before it, which prepares the result of `prepared`.
  std::uint32_t prepared = kNoPc;
  std::uint32_t guard = kNoPc;  // The writer of a predicate that it needs before it issues.
  bool reads_window = false;    // It first reads where the block's shared memory lies from a special register.
  bool uses_window = false;
  bool compares = false;
  bool divides = false;      // Half of the chain finds the reciprocal.
  bool invalidates = false;  // A wait that acquires beyond its block, after which the warp drops its cached lines.
  bool starts_block = false;
  bool ends_block = false;
  bool diverges = false;     // A branch that lanes may take differently.
  bool reconverges = false;  // Such a branch leads here.
  Unrolled unrolled = Unrolled::kNo;
  Preheader preheader;  // Of the loop that starts here.
};

// By PC. A repeated instruction's input in `flow` becomes the one that it repeats.
std::vector<Selection> select_instructions(const PtxCode& code, std::vector<ValueFlow>& flow, const GpuConfig& config);

}  // namespace cbar
