// How much of the banks of shared memory, or of the network between SMs, one access of a warp takes.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/ports/sizes.h"
#include "tb/harness/gpu/machine_code.h"
#include "tb/harness/ptx/thread_state.h"

namespace cbar {

struct WarpAccess {
  RegisterRow addresses;  // In the cluster's shared memory.
  std::uint32_t lanes = 0;
  std::uint32_t bytes = 0;  // For each lane.
  bool merges = true;       // Lanes that name one word are served together.
  bool swaps = false;       // As in MachineOp.
};

struct PtxOp;

// Of an instruction that has yet to run, and so without its lanes.
WarpAccess access_of(const PtxOp& op, const MachineOp& machine, const ThreadState& threads);

// Whether each lane's address and that at the distance `partner` have the same places in an aligned piece of `bytes`.
bool shares_piece(const WarpAccess& access, int partner, std::uint32_t bytes);

// The passes through 32 banks of 4 bytes, each of which gives one word a pass.
unsigned bank_passes(const WarpAccess& access);

unsigned lanes_on_busiest_word(const WarpAccess& access);

// The bytes that go to or come from each rank, in whole sectors of 32.
std::array<std::uint32_t, kMaxRanks> bytes_by_rank(const WarpAccess& access);

}  // namespace cbar
